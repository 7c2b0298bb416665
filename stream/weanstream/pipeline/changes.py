"""What one batch adds to a group's state."""

from dataclasses import dataclass
from typing import Self

import polars as pl

from weanstream.network.sampling import in_sample
from weanstream.network.slices import SLICE_SIZE, row_line
from weanstream.pipeline.aggregate import facet_totals, memberships, window_totals
from weanstream.pipeline.samples import is_sample, sample_line
from weanstream.records import floor_time
from weanstream.settings import HOUR, Windows

CLOCK_SLACK = HOUR
"""A post dated further ahead than this is counted in its own window, and affects nothing else."""

_HEAT_HALF_LIFE = HOUR
_NEGATIVE_HEAT = 3


def _blocks(lines: pl.DataFrame, *keys: str) -> pl.DataFrame:
    return lines.group_by(keys).agg(block=pl.col("line").str.join())


def _windows(members: pl.DataFrame) -> pl.DataFrame:
    samples = members.filter(is_sample()).select("event", "start", line=sample_line())
    blocks = _blocks(samples, "event", "start")
    windows = window_totals(members).join(blocks, on=["event", "start"], how="left")
    return windows.with_columns(pl.col("block").fill_null(""))


def _slices(members: pl.DataFrame, windows: Windows) -> pl.DataFrame:
    start = floor_time(pl.col("time"), windows.slice)
    rows = members.filter("updates_network").with_columns(start=start)
    rows = rows.filter(pl.col("start") > pl.col("start").max().over("event") - windows.reach)
    kept = in_sample(pl.len().over("event", "start"), SLICE_SIZE)
    lines = rows.select("event", "start", line=pl.when(kept).then(row_line()))
    return lines.group_by("event", "start").agg(seen=pl.len(), block=pl.col("line").str.join())


def _events(members: pl.DataFrame) -> pl.DataFrame:
    """Heat is log₂ of a sum in which a post's part halves for every hour of its age, measured
    back from a fixed time. So it can be added to in any order, and never needs to be decayed.
    """
    negative = pl.sum_horizontal("probability_anger", "probability_sad", "probability_fear").clip(
        0, 1
    )
    weighed = members.select("event", "time", weight=1 + _NEGATIVE_HEAT * negative)
    newest = pl.col("time").max()
    recent = pl.col("weight") * 2.0 ** ((pl.col("time") - newest) / _HEAT_HALF_LIFE)
    return weighed.group_by("event").agg(
        newest=newest, heat=recent.sum().log(2) + newest / _HEAT_HALF_LIFE
    )


@dataclass(frozen=True)
class Changes:
    ids: pl.DataFrame
    """start, id: the list of ids in each window of time."""
    windows: pl.DataFrame
    """WINDOWS, and the `block` to append to each one's sample."""
    slices: pl.DataFrame
    """event, start, `seen` (a count of posts) and the `block` of their rows."""
    events: pl.DataFrame
    """event, `newest` (a time), `heat`."""
    facets: pl.DataFrame
    """FACETS."""
    spans: Windows

    @classmethod
    def of(cls, scored: pl.DataFrame, spans: Windows, now: int) -> Self:
        """From scored posts, all of which have a time."""
        members = memberships(scored, spans.window)
        believable = members.filter(pl.col("time") <= now + CLOCK_SLACK)
        start = floor_time(pl.col("time"), spans.window)
        return cls(
            ids=scored.group_by(start=start).agg("id"),
            windows=_windows(members),
            slices=_slices(believable, spans),
            events=_events(believable),
            facets=facet_totals(members),
            spans=spans,
        )
