"""Tables that put a comment and a reply to it in one row."""

from collections.abc import Mapping

import polars as pl

from weanstream.files.account import Chunk
from weanstream.posts.ids import digest

NO_POST = "the row has no text, id or time"

_SHARED = ("event", "category", "platform", "format", "crawled", "original_id", "id_prefix")
_BLANKS = ["", "无", "-", "nan", "None", "null"]


def with_replies(chunk: Chunk, columns: Mapping[str, pl.Series]) -> Chunk:
    """Each reply as a row of its own. Beside later replies, the comment repeats or is blank."""
    comments, replies = (
        pl.DataFrame(dict(each)).with_row_index("row") for each in (chunk.columns, columns)
    )
    broken = pl.col("row").is_in([at for at, why in chunk.reasons.items() if why != NO_POST])
    answered = replies.select(~pl.col("text").str.strip_chars().is_in(_BLANKS) & ~broken)["text"]
    continued = answered & (comments["text"].str.strip_chars() == "")

    # A comment needs an id for its replies to point at, and for its repeats to count once.
    telling = [
        role for role in ("text", "time", "day", "author", "original_id") if role in comments
    ]
    contents = comments.select(pl.concat_str(telling, separator="\x1f").cast(pl.Binary)).to_series()
    ids = pl.Series("id", list(map(digest, contents)), pl.String)
    if "id" in comments:
        ids = comments["id"].replace("", None).fill_null(ids)
    comments = comments.with_columns(ids)

    shared = pl.col(role for role in ("id", *_SHARED) if role in comments)
    above = comments.select(pl.when(~continued).then(shared).forward_fill())
    if "original_id" not in above:
        above = above.with_columns(original_id="id")
    replies = replies.with_columns(above.rename({"id": "parent_id"}))
    both = pl.concat([comments.filter(~continued), replies.filter(answered)], how="diagonal")
    both = both.sort("row", maintain_order=True)
    rows: list[int] = both["row"].to_list()
    refused = {at: why for at, why in chunk.reasons.items() if not continued[at]}
    return Chunk(
        columns=both.drop("row").to_dict(),
        lines=[chunk.lines[row] for row in rows],
        reasons={at: refused[row] for at, row in enumerate(rows) if row in refused},
        raw=lambda at: chunk.raw(rows[at]),
        table=lambda size: chunk.table(size)[rows[:size]],
    )
