"""One post for each id, chosen by content so that the order of the rows cannot matter."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from weanstream.posts import limits
from weanstream.posts.ids import tell_apart
from weanstream.posts.platforms import PLATFORMS
from weanstream.records import POSTS
from weanstream.settings import MINUTE

GIVEN, GUESSED, MADE, WEAK = range(4)
"""A post's `origin`. Its id is from the column that the user named, from one that looks like an id,
or is our digest. A weak one is a serial number, or may have lost its last digits."""

SMALL_ID = pl.col("id").str.contains("^[0-9]{1,6}$")
"""Files often number their rows from 1."""
OPENING = pl.col("text").str.head(4)

_PREFERENCE = (
    pl.col("text").str.len_bytes().cast(pl.Int64).neg(),  # a whole text before a cut one
    pl.col("likes", "reposts").neg(),  # and the later crawl before the earlier
    pl.col(name for name in POSTS if name not in ("id", "events", "likes", "reposts")),
    pl.col("events").list.join("\x1f").alias("names"),
)


@dataclass(frozen=True)
class Repeats:
    """What must change in some posts for their ids to be distinct."""

    rows: pl.DataFrame
    """`at`, the `id` to use, and whether the row is `repeated`; sorted by `at`."""
    differing: int
    """Repeated rows whose text is not that of the row that stands for them."""
    parted: dict[int, int]
    """By `source`, the rows that shared an id with another post, and were given their own."""
    events: pl.DataFrame
    """`id` and `all_events`, for the posts whose copies name different ones."""
    qualified: pl.Series
    """Ids that now start with their platform, since another platform has the same."""

    def apply(self, posts: pl.DataFrame, first: int) -> pl.DataFrame:
        """`posts` begin at index `first`. They come back with new ids and a `repeated` column."""
        low, high = self.rows["at"].search_sorted(pl.Series([first, first + len(posts)]))
        rows = self.rows[low:high]
        repeated = pl.repeat(False, len(posts), eager=True).alias("repeated")
        if rows.is_empty():
            return posts.with_columns(repeated)
        at = rows["at"] - first
        return posts.with_columns(
            posts["id"].scatter(at, rows["id"]), repeated.scatter(at, rows["repeated"])
        )

    def merge(self, posts: pl.DataFrame) -> pl.DataFrame:
        """The distinct posts, in every event that a copy named, and pointing at the new ids."""
        if len(self.events):
            posts = posts.join(self.events, "id", "left", maintain_order="left")
            posts = posts.with_columns(events=pl.coalesce("all_events", "events")).drop(
                "all_events"
            )
        for name in ("parent_id", "root_id") if len(self.qualified) else ():
            moved = qualified(name).is_in(self.qualified.implode())
            posts = posts.with_columns(
                pl.when(moved).then(qualified(name)).otherwise(name).alias(name)
            )
        return posts


def known_platform() -> pl.Expr:
    return pl.when(pl.col("platform").is_in(PLATFORMS)).then("platform")


def qualified(name: str) -> pl.Expr:
    return pl.concat_str("platform", name, separator=":")


def several_posts(small: pl.Expr = SMALL_ID, opening: pl.Expr = OPENING) -> pl.Expr:
    """Whether the rows with this row's id are more than one post."""

    def varied(values: pl.Expr, *keys: str) -> pl.Expr:
        return (values.drop_nulls().n_unique() > 1).over("id", *keys)

    text, author, origin = pl.col("text"), pl.col("author"), pl.col("origin")
    minute = pl.col("time") // MINUTE
    # Two crawlers may write one post's text and author each in its own way, but agree on its time.
    one_time = (minute.n_unique() == 1).over("id") & minute.is_not_null()
    in_a_file = (varied(text, "source") & varied(author, "source")).any().over("id")
    strangers = in_a_file | (varied(text) & varied(author) & ~one_time)
    strangers |= small & varied(pl.col("source")) & varied(opening)
    contents = varied(pl.struct("text", "time", "author"))
    return ((origin == WEAK) & contents) | ((origin == GUESSED) & strangers)


def find_repeats(posts: pl.DataFrame) -> Repeats:
    """`posts` are POSTS with an `origin` and a `source`. Only shared ids' rows are copied."""
    hashes = posts["id"].hash().to_numpy()
    ordered = np.sort(hashes)
    twice = ordered[1:][ordered[1:] == ordered[:-1]]
    shared = pl.Series(hashes).is_in(pl.Series(twice).implode()).to_numpy()
    rows = posts.filter(shared).with_columns(at=np.flatnonzero(shared))

    platform = known_platform()
    clash = platform.is_not_null() & (platform.drop_nulls().n_unique() > 1).over("id")
    rows = rows.with_columns(id=pl.when(clash).then(qualified("id")).otherwise("id"), clash=clash)
    parted = rows.select(several_posts()).to_series().arg_true()
    if len(parted):
        rows = rows.with_columns(rows["id"].scatter(parted, tell_apart(rows[parted])))
    sources = dict(rows["source"].gather(parted).value_counts().iter_rows())

    id_, copy = pl.col("id"), pl.int_range(pl.len()).over("id")
    # Without ids nothing says that equal rows are one post, and on Weibo they seldom are.
    numbered = pl.when((pl.col("origin") == MADE) & (copy > 0)).then(pl.format("{}-{}", id_, copy))
    rows = rows.sort("id", *_PREFERENCE, nulls_last=True).with_columns(id=numbered.otherwise(id_))
    rows = rows.with_columns(
        repeated=~id_.is_first_distinct(),
        differs=pl.col("text") != pl.col("text").first().over(id_),
    )
    changes = rows.select("at", "id", "repeated").sort("at")
    named = rows.filter((pl.col("events").list.join("\x1f").n_unique() > 1).over(id_))
    names = pl.col("events").explode().drop_nulls().unique().sort().head(limits.EVENTS)
    events = named.group_by(id_).agg(all_events=names)
    return Repeats(changes, int(rows["differs"].sum()), sources, events, rows.filter("clash")["id"])
