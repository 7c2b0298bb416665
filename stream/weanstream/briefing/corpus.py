"""What a briefing is made from: an event's exact totals, and its posts or a sample of them."""

from dataclasses import dataclass, replace
from typing import Self

import polars as pl

from weanstream.methods.model import Model
from weanstream.pipeline.changes import CLOCK_SLACK
from weanstream.pipeline.checks import Check
from weanstream.records import LABELS, POSTS, floor_time

COLUMNS = (*(name for name in POSTS if name != "events"), *LABELS, "weight")


@dataclass(frozen=True)
class Corpus:
    event: str
    posts: pl.DataFrame
    """COLUMNS and `row`, in order of time, with no spam. A post stands for `weight` posts."""
    totals: pl.DataFrame
    """Exact, by window: start (null if undated), posts and the sums of LABELS, with no spam."""
    window: int
    spam: int
    splits: pl.DataFrame | None = None
    """dimension, value, posts and the sums of LABELS, where they are known beyond `posts`."""
    expired: int = 0
    """Posts that the totals count, but that no stored post stands for any longer."""
    check: Check | None = None
    """The labels that its posts and totals have been corrected from."""

    @classmethod
    def of_posts(
        cls, event: str, scored: pl.DataFrame, model: Model, window: int, check: Check | None = None
    ) -> Self:
        """From all of an event's scored posts."""
        posts = genuine(scored.with_columns(weight=pl.lit(1.0)), model, check)
        windows = posts.group_by(start=floor_time(pl.col("time"), window), maintain_order=True)
        totals = windows.agg(pl.len().cast(pl.Int64).alias("posts"), pl.col(LABELS).sum())
        return cls(event, posts, totals, window, spam=len(scored) - len(posts), check=check)

    def as_of(self, now: int) -> Self:
        """With posts from the future taken for undated, so that they make no phase."""

        def past(time: str) -> pl.Expr:
            return pl.when(pl.col(time) <= now + CLOCK_SLACK).then(time).alias(time)

        posts, totals = (
            self.posts.with_columns(past("time")),
            self.totals.with_columns(past("start")),
        )
        return replace(self, posts=posts, totals=totals)

    @property
    def windows(self) -> pl.DataFrame:
        """The totals of dated posts, in order."""
        return self.totals.drop_nulls("start").filter(pl.col("posts") > 0).sort("start")


def counted_labels(model: Model) -> list[pl.Expr]:
    """As LABELS, the columns that this model's shares are made of."""
    columns = zip(model.estimator.columns, LABELS, strict=True)
    return [pl.col(column).cast(pl.Float64).alias(label) for column, label in columns]


def genuine(scored: pl.DataFrame, model: Model, check: Check | None) -> pl.DataFrame:
    """`Corpus.posts`, from scored posts that have a weight."""
    scored = check.posts(scored) if check else scored
    posts = scored.filter(~pl.col("spam")).with_columns(counted_labels(model))
    return posts.select(COLUMNS).sort("time", "id").with_row_index("row")
