"""Adding scored posts up: by event and window, and by platform and category."""

import polars as pl

from weanstream.records import FACETS, LABELS, PROBABILITIES, TOTALS, WINDOWS, floor_time

SAMPLE_SIZE = 200
"""Posts kept from each window, to explain it with."""


def last_starts(newest: int, window: int, count: int) -> range:
    """The starts of so many windows, back from the one that holds `newest`."""
    last = floor_time(newest, window)
    return range(last, last - count * window, -window)


def memberships(scored: pl.DataFrame, window: int) -> pl.DataFrame:
    """A row for each post in each of its events, with its `event` and its window's `start`."""
    dated = scored.with_columns(start=floor_time(pl.col("time"), window))
    return dated.explode("events").rename({"events": "event"})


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


def facet_totals(members: pl.DataFrame) -> pl.DataFrame:
    found = [
        totals(members.filter(pl.col(facet).is_not_null()), "event", facet)
        .rename({facet: "value"})
        .with_columns(facet=pl.lit(facet))
        .select(FACETS.names())
        for facet in ("platform", "category")
        if members[facet].null_count() < len(members)
    ]
    return pl.concat([FACETS.to_frame(), *found])
