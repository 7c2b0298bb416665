"""An event's network as time slices of rows, one row per post.

The network is a sum of cliques: a post adds its link values to the edge between every two of
its words (Jiang et al., Eq. 2). So the rows hold every edge weight exactly, an edge grows by
appending a row, and it leaves when its slice does.
"""

from collections.abc import Sequence

import polars as pl

from weanstream.network.blocks import line, read_blocks
from weanstream.network.sampling import in_sample
from weanstream.records import LABELS

SLICE_SIZE = 2_000
"""A slice is exact up to this many posts, and past it an even sample of about as many."""

LINKS = tuple(f"link_{label}" for label in LABELS)

ROWS = pl.Schema(
    {
        "event": pl.String(),
        "account": pl.UInt32(),  # a hash of the author, or 0
        **dict.fromkeys(LINKS, pl.Float32()),
        "words": pl.List(pl.String),
        "stands_for": pl.Float32(),  # the posts this row represents: 1 unless the slice is sampled
    }
)

_SCALE = 1_000
_FIELDS = pl.Schema(
    {"rank": pl.UInt32(), "account": pl.UInt32()}
    | dict.fromkeys(LINKS, pl.UInt32())
    | {"words": pl.String()}
)
_KEYS = pl.Schema({"event": pl.String(), "seen": pl.Int64()})


def sampled(rows: pl.DataFrame) -> pl.DataFrame:
    """The rows that are in their slice's sample, given each slice's count in `seen`."""
    seen = pl.col("seen")
    stands_for = (seen / SLICE_SIZE).clip(lower_bound=1).cast(pl.Float32)
    return rows.filter(in_sample(seen, SLICE_SIZE)).with_columns(stands_for=stands_for)


def row_line() -> pl.Expr:
    links = (pl.col(LINKS) * _SCALE).round().cast(pl.UInt32)
    return line(pl.col("rank"), pl.col("account"), links, pl.col("words").list.join(" "))


def read_slices(slices: Sequence[tuple[str, int]], blocks: Sequence[bytes]) -> pl.DataFrame:
    """ROWS from stored blocks, each with its event and the count of posts that it has seen."""
    rows = sampled(read_blocks(blocks, pl.DataFrame(slices, _KEYS, orient="row"), _FIELDS))
    return rows.with_columns(
        pl.col(LINKS).cast(pl.Float32) / _SCALE, pl.col("words").str.extract_all(r"[^ ]+")
    ).select(ROWS.names())
