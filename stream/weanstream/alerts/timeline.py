"""Which windows make a stretch of an event's past, and which make its baseline.

Alerts and the page both ask here, so they compare a stretch with the same baseline.
"""

from typing import NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

Integers = NDArray[np.int64]

LONGEST_SPAN = 48
"""The most windows that are judged together."""
BASELINE_POSTS = 100
"""A baseline goes further back until it holds so many posts."""

_BASELINE_SPANS = 6  # or a slow wave would be most of its own baseline
_FURTHEST = 56  # baseline lengths: two weeks by default


def sample_size() -> pl.Expr:
    return pl.col("posts") - pl.col("spam")


def reach(baseline_windows: int) -> int:
    """How many windows, up to a judged one, bear on it while its event has posts enough."""
    return LONGEST_SPAN + max(baseline_windows, _BASELINE_SPANS * LONGEST_SPAN)


def horizon(baseline_windows: int) -> int:
    """The same for an event with few posts."""
    return reach(baseline_windows) + _FURTHEST * baseline_windows


class Rows(NamedTuple):
    """Runs of a timeline's rows, each from `low` up to but not including `high`."""

    low: Integers
    high: Integers


class Timeline:
    """The windows with posts, of one event or many, in order of event and start."""

    def __init__(self, slots: Integers, posts: NDArray[np.number]) -> None:
        self.slots = slots
        """Each window's place in time, counted in windows. Events lie far apart."""
        self._running = np.concatenate([[0], np.cumsum(posts)])

    @classmethod
    def of(cls, windows: pl.DataFrame, length: int) -> Self:
        # 2**40 one-second windows span more than any date.
        event = pl.col("event").rle_id().cast(pl.Int64) * 2**40
        slots, posts = windows.select(event + pl.col("start") // length, sample_size())
        return cls(slots.to_numpy(), posts.to_numpy())

    def posts(self, rows: Rows) -> Integers:
        found: Integers = self._running[rows.high] - self._running[rows.low]
        return found

    def span(self, last: Integers, windows: int | Integers) -> Rows:
        """So many windows of time, ending at the slots `last`."""
        return Rows(self.after(last - windows), self.after(last))

    def after(self, slots: Integers) -> Integers:
        """The first row later than each."""
        return self.slots.searchsorted(slots, side="right")

    def holding(
        self, last: Integers, windows: int | Integers, posts: int | Integers, most: int | Integers
    ) -> Rows:
        """A span that is stretched back, to at `most` so many windows, until it holds `posts`."""
        low, high = self.span(last, windows)
        enough = self._running.searchsorted(self._running[high] - posts, side="right") - 1
        furthest = self.after(last - most)
        return Rows(np.minimum(low, np.maximum(enough, furthest)), high)

    def baseline(self, first: Integers, last: Integers, baseline_windows: int | Integers) -> Rows:
        """What the stretches from the slots `first` to `last` are compared with.

        >>> timeline = Timeline(np.array([0, 1, 200, 201, 202]), np.array([90, 90, 60, 60, 60]))
        >>> timeline.baseline(np.array([201, 202]), np.array([202, 202]), 72)
        Rows(low=array([1, 2]), high=array([3, 4]))
        """
        windows = np.maximum(baseline_windows, _BASELINE_SPANS * (last - first + 1))
        most = windows + _FURTHEST * baseline_windows
        return self.holding(first - 1, windows, BASELINE_POSTS, most)
