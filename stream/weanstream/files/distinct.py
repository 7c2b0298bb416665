"""One post for each id, chosen by content so that the order of the rows cannot matter."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from weanstream.posts.ids import tell_apart

OWN, MADE, CUT = 0, 1, 2
"""A post's `origin`: its id is the input's, is our digest, or may have lost its last digits."""

_PREFERENCE = (
    pl.col("text").str.len_bytes().cast(pl.Int64).neg(),  # a whole text before a cut one
    pl.col("text", "time", "category", "platform", "author"),
    pl.col("events").list.join("\x1f").alias("names"),
)


@dataclass(frozen=True)
class Repeats:
    """What must change in some posts for their ids to be distinct."""

    rows: pl.DataFrame
    """`at`, the `id` to use, and whether the row is `repeated`; sorted by `at`."""
    differing: int
    """Repeated rows whose text is not that of the row that stands for them."""
    cut: int
    """Rows that shared an id only because its last digits were lost."""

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


def find_repeats(posts: pl.DataFrame) -> Repeats:
    """`posts` are POSTS with an `origin`. Only rows that may share an id are ever copied."""
    hashes = posts["id"].hash().to_numpy()
    ordered = np.sort(hashes)
    twice = ordered[1:][ordered[1:] == ordered[:-1]]
    shared = pl.Series(hashes).is_in(pl.Series(twice).implode()).to_numpy()
    rows = posts.filter(shared).with_columns(at=np.flatnonzero(shared))

    contents = pl.struct("text", "time", "author").n_unique().over("id")
    cut = rows.select((pl.col("origin") == CUT) & (contents > 1)).to_series().arg_true()
    if len(cut):
        rows = rows.with_columns(rows["id"].scatter(cut, tell_apart(rows[cut])))

    id_, copy = pl.col("id"), pl.int_range(pl.len()).over("id")
    # Without ids nothing says that equal rows are one post, and on Weibo they seldom are.
    numbered = pl.when((pl.col("origin") == MADE) & (copy > 0)).then(pl.format("{}-{}", id_, copy))
    rows = rows.sort("id", *_PREFERENCE, nulls_last=True).with_columns(id=numbered.otherwise(id_))
    rows = rows.with_columns(
        repeated=~id_.is_first_distinct(),
        differs=pl.col("text") != pl.col("text").first().over(id_),
    )
    changes = rows.select("at", "id", "repeated").sort("at")
    return Repeats(changes, int(rows["differs"].sum()), len(cut))
