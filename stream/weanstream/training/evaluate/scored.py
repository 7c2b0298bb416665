"""Posts through the product's own path, so that a score measures what a user would get."""

from collections.abc import Callable

import polars as pl

from weanstream.pipeline.engine import Engine
from weanstream.records import POSTS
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


def score_as_wholes(engine: Engine, observed: pl.DataFrame) -> pl.DataFrame:
    """Observed posts, scored with one network for each event, whatever their dates."""
    rows = observed.filter("updates_network").explode("events")
    network = engine.solve(rows.with_columns(event="events", stands_for=pl.lit(1, pl.Float32)))
    return engine.score(observed, network)
