"""An even sample of a growing set of posts, which needs no coordination and no arrival order.

Each post has a fixed rank, a hash of its id. Of `seen` posts, those ranked under
`RANKS * size / seen` are in the sample. The bar only falls, so a writer can drop what is over it
now, and a reader who applies the final bar gets the same posts however they were batched.
"""

from zlib import crc32

import numpy as np
import polars as pl

RANKS = 1_000_000


def stable_hash(texts: pl.Series) -> pl.Series:
    """32 bits that are the same in every process and release, which polars' own hash is not."""
    checksums = np.fromiter(map(crc32, texts.cast(pl.Binary).to_list()), np.uint32, len(texts))
    # CRCs of consecutive ids differ in a regular way; the multiplication scatters them.
    return pl.Series(checksums * np.uint32(2_654_435_761))


def ranks(ids: pl.Series) -> pl.Series:
    return (stable_hash(ids).cast(pl.UInt64) * RANKS // 2**32).cast(pl.UInt32)


def in_sample(seen: pl.Expr, size: int) -> pl.Expr:
    return pl.col("rank").cast(pl.Int64) * seen < RANKS * size
