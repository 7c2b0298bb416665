"""Adding scored posts up: by event, window, dimension and value."""

from typing import NamedTuple

import polars as pl

from weanstream.records import CELLS, LABELS, PROBABILITIES, TOTALS, WHOLE, WINDOWS, floor_time

SAMPLE_SIZE = 200
"""Posts kept from each window, to explain it with."""


class Dimension(NamedTuple):
    column: str
    """Of scored posts: a value, or a list of distinct values. A post with none is left out."""
    limit: int
    """Values kept apart in one event. Further ones are added up as `_other`."""
    only: str | None = None
    """A column that marks the posts to be split, where not all are."""


DIMENSIONS = {
    "platform": Dimension("platform", 64),
    "category": Dimension("category", 64),
    "region": Dimension("region", 64),
    "hashtag": Dimension("hashtags", 1_000, "in_story"),
    "thread": Dimension("root_id", 200, "in_story"),
}
"""The ways in which every window is split. A name holds no colon."""


def memberships(scored: pl.DataFrame, window: int) -> pl.DataFrame:
    """A row for each post in each of its events, with its `event` and its window's `start`."""
    dated = scored.with_columns(start=floor_time(pl.col("time"), window))
    events = dated["events"].explode()
    # Most posts are in one event, and then no other column need be copied.
    members = dated.with_columns(events) if len(events) == len(dated) else dated.explode("events")
    return members.rename({"events": "event"})


def totals(members: pl.DataFrame, *keys: str) -> pl.DataFrame:
    """The keys, then TOTALS."""
    sums = pl.col(*LABELS, *PROBABILITIES)
    counted = members.select(*keys, "spam", sums.cast(pl.Float64) * ~pl.col("spam"))
    added = counted.group_by(keys, maintain_order=True).agg(
        pl.len().alias("posts"), pl.col("spam").sum(), sums.sum()
    )
    return added.cast(TOTALS)


def window_totals(members: pl.DataFrame) -> pl.DataFrame:
    return totals(members, "event", "start").select(WINDOWS.names())


def cell_totals(members: pl.DataFrame) -> pl.DataFrame:
    """CELLS: each window whole, then split by each dimension."""
    whole = pl.lit(WHOLE)
    parts = [totals(members, "event", "start").with_columns(dimension=whole, value=whole)]
    for name, dimension in DIMENSIONS.items():
        needed = filter(None, (dimension.column, dimension.only))
        if all(column in members and members[column].count() for column in needed):
            valued = members.filter(dimension.only or True).with_columns(value=dimension.column)
            if valued["value"].dtype == pl.List:
                valued = valued.explode("value")
            found = totals(valued.drop_nulls("value"), "event", "start", "value")
            parts.append(found.with_columns(dimension=pl.lit(name)))
    return pl.concat(part.select(CELLS.names()) for part in parts)
