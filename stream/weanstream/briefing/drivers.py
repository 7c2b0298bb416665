"""The posts that carried an event furthest, from reply ids, counts of reposts and `//@` chains."""

import polars as pl

from weanstream.briefing.findings import Driver, Mix, first_rows
from weanstream.briefing.speech import EMOTICON, quote
from weanstream.text.markup import CHAIN, SOMEONE, WHOLE_CHAIN

MOST_DRIVERS = 5

_CANDIDATES, _LEAST_REACH = 15, 3
_KEY_LENGTH, _SHORTEST_KEY = 20, 4


def _key(text: pl.Expr) -> pl.Expr:
    """What a post and a quotation of it share, though a chain cuts the end off."""
    return text.str.replace_all(rf"{EMOTICON}|\W+", "").str.head(_KEY_LENGTH)


def _answers(posts: pl.DataFrame) -> pl.DataFrame:
    """row, and the `source` row of its parent and of its root, where those are here."""
    ids = posts.select(target="id", source="row")
    links = pl.concat(posts.select("row", target=column) for column in ("parent_id", "root_id"))
    return links.drop_nulls().join(ids, on="target").select("row", "source")


def _quotations(posts: pl.DataFrame) -> pl.DataFrame:
    """row, then the name, words and key of each link in its chain, and their `source` if here."""
    chained = posts.filter(pl.col("text").str.contains(CHAIN))
    links = (
        pl.col("text").str.replace_all("// @", "//@", literal=True).str.split("//@").list.slice(1)
    )
    parts = pl.col("link").str.extract_groups(r"(?s)^(?<name>[^:：\s]{0,30}) ?[:：](?<words>.*)")
    quoted = chained.select("row", link=links).explode("link").select("row", parts.struct.unnest())
    quoted = quoted.with_columns(pl.col("name").replace(SOMEONE, ""), key=_key(pl.col("words")))
    quoted = quoted.filter(
        pl.col("key").str.len_chars() >= _SHORTEST_KEY, pl.col("key") != "转发微博"
    )
    if quoted.is_empty():
        return quoted.with_columns(source=pl.lit(None, pl.UInt32))
    own = pl.col("text").str.head(200).str.replace(WHOLE_CHAIN, "")
    originals = posts.select("author_name", source="row", key=_key(own))
    # Anyone may have written a short phrase, so without a name only a long one finds its post.
    same = (pl.col("author_name") == pl.col("name")).fill_null(
        pl.col("key").str.len_chars() >= _KEY_LENGTH // 2
    )
    matched = quoted.unique(["name", "key"]).join(originals, on="key").filter(same)
    sources = matched.group_by("name", "key").agg(pl.col("source").min())
    return quoted.join(sources, on=["name", "key"], how="left", maintain_order="left")


def find_drivers(posts: pl.DataFrame) -> tuple[list[Driver], pl.Series]:
    """The furthest-carried posts, and the reach of every post."""
    quoted = _quotations(posts)
    links = pl.concat([_answers(posts), quoted.select("row", "source").drop_nulls()]).unique()
    weights = posts.select("row", "weight")
    links = links.filter(pl.col("row") != pl.col("source")).join(weights, on="row")
    counted = links.group_by(row="source").agg(counted=pl.col("weight").sum())
    reach = pl.max_horizontal("counted", "reposts", 0).round(6)
    posts = posts.join(counted, on="row", how="left", maintain_order="left").with_columns(
        reach=reach
    )
    found = []
    for post in posts.sort(-pl.col("reach"), "row").head(_CANDIDATES).iter_rows(named=True):
        row = post["row"]
        answers = posts[links.filter(source=row)["row"].sort()]
        names = [post["author_name"], *quoted.filter(source=row)["name"].head(1)]
        author = next(filter(None, names), None)
        rows = (row, *first_rows(answers))
        found.append(Driver(author, quote(row, post["text"]), post["reach"], Mix.of(answers), rows))
    found += _known_only_by_quotation(posts, quoted.filter(pl.col("source").is_null()))
    told: list[Driver] = []
    for driver in sorted(found, key=lambda driver: -driver.reach):
        if driver.reach >= _LEAST_REACH and not any(_rode_on(driver, other) for other in told):
            told.append(driver)
    return told[:MOST_DRIVERS], posts["reach"]


def _rode_on(driver: Driver, other: Driver) -> bool:
    """Every link of one long chain is quoted by the same posts, and the chain is told once."""
    return len(set(driver.rows) & set(other.rows)) > len(driver.rows) / 2


def _known_only_by_quotation(posts: pl.DataFrame, quoted: pl.DataFrame) -> list[Driver]:
    quoted = quoted.unique(["row", "name", "key"], keep="first", maintain_order=True)
    groups = quoted.with_columns(weight=posts["weight"].gather(quoted["row"])).group_by(
        "name", "key"
    )
    largest = groups.agg("row", pl.col("words").first(), pl.col("weight").sum().round(6))
    largest = largest.sort("weight", "key", "name", descending=True).head(_CANDIDATES)
    return [
        Driver(
            name or None, quote(rows[0], words), reach, Mix.of(posts[rows]), first_rows(posts[rows])
        )
        for name, _, rows, words, reach in largest.iter_rows()
    ]
