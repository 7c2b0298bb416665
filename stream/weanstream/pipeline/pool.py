"""The pool: a stream's latest posts that name no event, kept whole to learn stories from."""

from collections.abc import Sequence

import polars as pl

from weanstream.errors import StateError
from weanstream.records import POSTS

POOL_BYTES = 24_000_000
"""About 40,000 long posts or 100,000 short ones."""


def pool_block(scored: pl.DataFrame, dated: pl.Expr) -> str:
    """A batch's part of it, as JSON Lines."""
    if "pooled" not in scored:
        return ""
    posts = scored.filter("pooled", dated).select(POSTS.names())
    return posts.select(column for column in posts if column.count()).write_ndjson()


def read_pool(blocks: Sequence[bytes]) -> pl.DataFrame:
    """POSTS, each with the place of its `block`."""
    try:
        posts = pl.read_ndjson(b"".join(blocks), schema=POSTS) if blocks else POSTS.to_frame()
    except pl.exceptions.PolarsError as error:
        raise StateError("the stored pool of posts is damaged") from error
    lines = pl.Series([block.count(b"\n") for block in blocks], dtype=pl.Int64).cum_sum()
    places = pl.int_range(len(posts), eager=True)
    return posts.with_columns(block=lines.search_sorted(places, "right").cast(pl.Int64))
