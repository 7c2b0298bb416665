"""What is measured at each judged window, as columns, for the tests in `kinds` to read."""

from array import array
from collections.abc import Callable, Sequence
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from weanstream.alerts.rolling import Rolling, Totals
from weanstream.alerts.timeline import LONGEST_SPAN, Integers, Rows
from weanstream.records import EMOTIONS
from weanstream.watchlist import Policy

SPANS = (1, 2, 3, 6, 12, 24, LONGEST_SPAN)
"""How many windows, ending at the judged one, are taken together for a test."""
RECENT = 3
"""The fewest windows that can end an alert."""

_SIX = len(EMOTIONS)


class Sample(Struct, gc=False):
    """The posts of some windows, from the one that starts at `since` to a judged one."""

    since: int
    windows: int
    posts: int
    figures: Sequence[float]
    """Shared by many samples, since few are ever read: each one's `shares`, then its `levels`."""
    place: int

    @property
    def shares(self) -> Sequence[float]:
        return self.figures[self.place : self.place + _SIX]

    @property
    def levels(self) -> Sequence[float]:
        return self.figures[self.place + _SIX : self.place + 2 * _SIX]


def samples(totals: Totals) -> list[Sample]:
    counts = (column.tolist() for column in (totals.first, totals.windows, totals.posts))
    figures = array("d", np.hstack([totals.shares, totals.levels]).tobytes())
    return list(map(Sample, *counts, repeat(figures), range(0, len(figures), 2 * _SIX)))


class Policies:
    """The policy of each of many windows."""

    def __init__(self, distinct: Sequence[Policy], index: Integers) -> None:
        self._distinct, self._index = distinct, index

    def __getitem__(self, rows: Any) -> "Policies":
        return Policies(self._distinct, self._index[rows])

    def __call__(self, setting: Callable[[Policy], Any]) -> NDArray[Any]:
        """A setting as a column."""
        return np.array([setting(policy) for policy in self._distinct])[self._index]


class Spans(NamedTuple):
    """Each distinct span of each judged window, beside its baseline."""

    judged: Integers  # the window's place among the judged
    length: Integers  # in windows of time
    now: Totals
    before: Totals

    def where(self, chosen: Any) -> "Spans":
        return Spans(
            self.judged[chosen], self.length[chosen], self.now[chosen], self.before[chosen]
        )


class Statistics:
    """One entry for each of the judged `rows`."""

    def __init__(
        self, rolling: Rolling, rows: Integers, policies: Policies, in_story: NDArray[np.bool_]
    ) -> None:
        timeline = rolling.timeline
        slots, min_posts = timeline.slots[rows], policies(lambda p: p.min_posts)
        baseline_windows = policies(lambda p: p.baseline_windows)
        self.policies, self.in_story = policies, in_story
        self.window = Totals(rolling, Rows(rows, rows + 1))
        self.latest = Totals(rolling, timeline.holding(slots, 1, min_posts, LONGEST_SPAN))
        """The window, with as many before it as it takes to hold `min_posts`."""
        self.recent = Totals(rolling, timeline.holding(slots, RECENT, 2 * min_posts, LONGEST_SPAN))
        """Twice that, since a thin event is asked again at every window whether it is calm."""
        self.complete = Totals(
            rolling, timeline.holding(slots - 1, RECENT, 2 * min_posts, LONGEST_SPAN)
        )
        """The same as `recent`, before the judged window, which may still be filling."""
        self.whole = Totals(rolling, timeline.span(slots, baseline_windows))
        self.before = Totals(rolling, timeline.baseline(slots, slots, baseline_windows))

        lows = np.array([timeline.after(slots - span) for span in SPANS])
        span, judged = np.nonzero(np.diff(lows, axis=0, prepend=-1))
        now = Rows(lows[span, judged], rows[judged] + 1)
        first, last = timeline.slots[now.low], slots[judged]
        before = timeline.baseline(first, last, baseline_windows[judged])
        self.spans = Spans(judged, last - first + 1, Totals(rolling, now), Totals(rolling, before))
