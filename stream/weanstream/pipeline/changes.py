"""What one batch adds to a group's state."""

from dataclasses import dataclass
from typing import Self

import polars as pl

from weanstream.network.sampling import in_sample
from weanstream.network.slices import SLICE_SIZE, row_line
from weanstream.pipeline.aggregate import cell_totals, memberships
from weanstream.pipeline.pool import pool_block
from weanstream.pipeline.samples import is_sample, sample_line
from weanstream.records import WHOLE, WINDOWS, floor_time
from weanstream.settings import HOUR, Windows

CLOCK_SLACK = HOUR
"""A post dated further ahead than this is counted in its own window, and affects nothing else."""

_TRENDING_HALF_LIFE = HOUR
_NEGATIVE_WEIGHT = 3


def _blocks(lines: pl.DataFrame) -> pl.DataFrame:
    # Joining inside `agg` would take three times as long, since most groups are tiny.
    grouped = lines.group_by("event", "start").agg(seen=pl.len(), block="line")
    return grouped.with_columns(pl.col("block").list.join(""))


def _samples(members: pl.DataFrame) -> pl.DataFrame:
    lines = members.filter(is_sample()).select("event", "start", line=sample_line(members))
    return _blocks(lines).drop("seen")


def _slices(members: pl.DataFrame, windows: Windows) -> pl.DataFrame:
    start = floor_time(pl.col("time"), windows.slice)
    rows = members.filter("updates_network").with_columns(start=start)
    rows = rows.filter(pl.col("start") > pl.col("start").max().over("event") - windows.reach)
    kept = in_sample(pl.len().over("event", "start"), SLICE_SIZE)
    lines = rows.select("event", "start", line=pl.when(kept).then(row_line()))
    return _blocks(lines)


def _events(members: pl.DataFrame, dated: pl.Expr) -> pl.DataFrame:
    """The trending score is log₂ of a sum in which a post's part halves for every hour of its age,
    measured back from a fixed time. So it can be added to in any order, and is never decayed.
    """
    negative = pl.sum_horizontal("probability_anger", "probability_sad", "probability_fear")
    time = pl.when(dated).then("time")
    # Future-dated posts count as very old, so that an event with no others is listed last.
    weighed = members.select(
        "event",
        time,
        lives=time.fill_null(0) / _TRENDING_HALF_LIFE,
        weight=1 + _NEGATIVE_WEIGHT * negative.clip(0, 1),
    )
    latest = pl.col("lives").max()
    recent = pl.col("weight") * 2.0 ** (pl.col("lives") - latest)
    return weighed.group_by("event").agg(
        newest=pl.col("time").max(), trending=recent.sum().log(2) + latest
    )


@dataclass(frozen=True)
class Changes:
    members: pl.DataFrame
    """event, start, id: each post in each event that it is now counted in."""
    cells: pl.DataFrame
    """CELLS."""
    samples: pl.DataFrame
    """event, start, and the `block` to append to that window's sample."""
    slices: pl.DataFrame
    """event, start, `seen` (a count of posts) and the `block` of their rows."""
    events: pl.DataFrame
    """event, `newest` (a time; null if all its posts are future-dated), `trending`."""
    spans: Windows
    pool: str = ""
    """The block to append to the pool."""

    @classmethod
    def of(cls, scored: pl.DataFrame, spans: Windows, now: int) -> Self:
        """From scored posts, all of which have a time."""
        members = memberships(scored, spans.window)
        dated = pl.col("time") <= now + CLOCK_SLACK
        return cls(
            members=members.select("event", "start", "id"),
            cells=cell_totals(members),
            samples=_samples(members),
            slices=_slices(members.filter(dated), spans),
            events=_events(members, dated),
            spans=spans,
            pool=pool_block(scored, dated),
        )

    @property
    def windows(self) -> pl.DataFrame:
        """WINDOWS."""
        return self.cells.filter(dimension=WHOLE).select(WINDOWS.names())

    @property
    def splits(self) -> pl.DataFrame:
        """The other CELLS, by event. Its largest values come first, to take any free places."""
        size = pl.col("posts").sum().over("event", "dimension", "value")
        return self.cells.filter(pl.col("dimension") != WHOLE).sort("event", -size, "value")

    def arrivals(self, now: int) -> pl.DataFrame:
        """WINDOWS in order, each with its sample's `block` and the `arrival` that its retention
        counts from. That is no sooner than its end, so a pause never closes a running window.
        """
        end = pl.col("start") + self.spans.window
        windows = self.windows.join(self.samples, on=["event", "start"], how="left")
        return windows.sort("event", "start").with_columns(
            pl.col("block").fill_null(""), arrival=end.clip(now, now + self.spans.window)
        )
