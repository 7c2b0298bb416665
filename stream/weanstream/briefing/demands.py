"""What people ask for: a refund, an apology, an inquiry. vocabulary.toml has the wordings."""

import polars as pl

from weanstream.briefing import vocabulary
from weanstream.briefing.findings import Demand, first_rows
from weanstream.briefing.speech import quote

_FEWEST_POSTS = 3
_LEAST_SHARE = 0.002
_WAIVED = (
    "(?:不[用必该要是]|无需|不需要|没必要|不应该?|别|凭什么|凭啥|为什么要|为啥要)[^,。!?]{0,4}?"
)


def find_demands(posts: pl.DataFrame) -> list[Demand]:
    """From posts with `speech`, `copies` and `clarity`. The most made come first."""
    # Jokes and thanks use the same words.
    earnest = posts.filter(pl.col("love") + pl.col("joy") < 0.5)
    found = []
    for kind, wording in vocabulary.DEMANDS.items():
        asking = earnest.filter(pl.col("speech").str.contains(wording))
        meant = pl.col("speech").str.replace_all(
            f"{_WAIVED}(?:{wording})|(?:{wording})个?[屁毛鬼]", " "
        )
        asking = asking.with_columns(asked=meant.str.extract(wording, 0)).drop_nulls("asked")
        count = float(asking["weight"].sum())
        if len(asking) < _FEWEST_POSTS or count < _LEAST_SHARE * float(posts["weight"].sum()):
            continue
        # The shorter the match, the plainer the demand.
        merit = (
            pl.col("clarity") * (1.2 - pl.col("neutral")) / pl.col("asked").str.len_chars().clip(4)
        )
        asking = asking.sort(-merit * (0.5 + pl.col("anger")), "row")
        best = asking.select("row", "text", "asked").head(3).iter_rows()
        quotes = [quote(row, text, [asked]) for row, text, asked in best]
        found.append(Demand(kind, count, quotes, first_rows(asking)))
    return sorted(found, key=lambda demand: -demand.posts)
