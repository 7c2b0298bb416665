"""Posts through the product's own path, so that a score measures what a user would get."""

from collections.abc import Callable

import polars as pl

from weanstream.methods.shares import Floats
from weanstream.pipeline.engine import Engine
from weanstream.records import POSTS, PROBABILITIES
from weanstream.runtime.replay import replay

Scorer = Callable[[pl.DataFrame], pl.DataFrame]
"""POSTS to their LABELS and `label`, in the same order."""


def as_posts(frame: pl.DataFrame) -> pl.DataFrame:
    """With every POSTS column, and row numbers for ids."""
    absent = (pl.lit(None, kind).alias(name) for name, kind in POSTS.items() if name not in frame)
    return frame.with_columns(absent).with_columns(id=pl.row_index().cast(pl.String))


def score_posts(engine: Engine, posts: pl.DataFrame) -> pl.DataFrame:
    """The scored posts, in the order given."""
    steps = replay(engine, posts.select(POSTS.names()).with_row_index("place"))
    return pl.concat(step.posts.drop("words") for step in steps).sort("place")


def counted(scored: pl.DataFrame) -> Floats:
    """What each post adds to the sums from which its window's shares are estimated."""
    return scored.select(pl.col(PROBABILITIES).cast(pl.Float64) * ~pl.col("spam")).to_numpy(
        order="c"
    )
