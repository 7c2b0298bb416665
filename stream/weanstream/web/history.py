"""An event's windows over time: which stretch to show, and in buckets of what length."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from weanstream.alerts.dates import UNDATED
from weanstream.pipeline.changes import CLOCK_SLACK
from weanstream.records import BEIJING_OFFSET, TOTALS
from weanstream.settings import DAY, MINUTE, parse_duration
from weanstream.web.answers import Span

_PEAK = 0.8
_MOST_STEPS, _FEWEST_STEPS = 150, 20
_READABLE_POSTS = 20
_STEPS = (
    *(minutes * MINUTE for minutes in (1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720)),
    *(days * DAY for days in (1, 2, 4, 7, 14, 30)),
)


def tallies(table: pl.DataFrame) -> NDArray[np.float64]:
    """TOTALS as an array."""
    return table.select(pl.col(TOTALS.names()).cast(pl.Float64)).to_numpy()


def _longer_steps(length: int) -> Iterator[int]:
    """Ever longer multiples of a window: round ones while there are any."""
    step = length
    while True:
        step = next((long for long in _STEPS if long > step and not long % length), 2 * step)
        yield step


@dataclass(frozen=True)
class History:
    """Stretches of equal `length` that hold posts, in order."""

    starts: NDArray[np.int64]
    tallies: NDArray[np.float64]
    length: int

    @classmethod
    def by_event(cls, windows: pl.DataFrame, length: int) -> dict[str, Self]:
        """From WINDOWS in order of event and start."""
        whole = cls(windows["start"].to_numpy(), tallies(windows), length)
        found, first = {}, 0
        for size, event in windows["event"].rle().struct.unnest().iter_rows():
            found[event] = whole[first : first + size]
            first += size
        return found

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, rows: Any) -> Self:
        return replace(self, starts=self.starts[rows], tallies=self.tallies[rows])

    @property
    def posts(self) -> NDArray[np.float64]:
        return self.tallies[:, 0]

    @property
    def size(self) -> int:
        return int(self.posts.sum())

    @property
    def start(self) -> int:
        return int(self.starts[0])

    @property
    def end(self) -> int:
        return int(self.starts[-1]) + self.length

    def between(self, start: float, end: float) -> Self:
        return self[(start <= self.starts) & (self.starts < end)]

    def latest(self, duration: int) -> Self:
        return self.between(self.end - max(duration, self.length), self.end)

    def believable(self, now: int) -> Self:
        """Less undated posts and those from the future, unless there are no others."""
        dated = self[self.starts > UNDATED]
        return dated[dated.starts <= now + CLOCK_SLACK] or dated or self

    def peak(self) -> Self:
        """The shortest stretch that holds most of the posts."""
        running = np.cumsum(self.posts)
        lasts = np.searchsorted(running, running - self.posts + _PEAK * running[-1])
        lasts = lasts[lasts < len(self)]
        first = int(np.argmin(self.starts[lasts] - self.starts[: len(lasts)]))
        return self[first : lasts[first] + 1]

    def within(self, span: Span) -> Self:
        if span == "all":
            return self
        if span != "peak":
            return self.latest(parse_duration(span))
        # With a margin, so that the rise and the fall can be seen.
        peak = self.peak()
        margin = max((peak.end - peak.start) // 4, 6 * self.length)
        return self.between(peak.start - margin, peak.end + margin)

    def best_span(self, now: int, firing: bool) -> Span:
        """Replies trail an event by months, and would squeeze all of it into one bucket."""
        peak, whole = self.peak(), self.end - self.start
        if whole <= _MOST_STEPS * self.length:
            return "all"
        if firing and self.end > now - DAY and self.length < DAY // _FEWEST_STEPS:
            return "1d"
        if whole <= 4 * (peak.end - peak.start):
            return "all"
        live = self.end > now - DAY and self.latest(DAY).size >= _READABLE_POSTS
        return "7d" if live and self.length < DAY else "peak"

    def merged(self, length: int) -> Self:
        """In buckets of a whole number of windows, aligned to Beijing midnight."""
        floors = self.starts - (self.starts + BEIJING_OFFSET) % length
        starts, firsts = np.unique(floors, return_index=True)
        return type(self)(starts, np.add.reduceat(self.tallies, firsts), length)

    def readable(self) -> Self:
        """In the finest buckets that fit a chart and are not mostly noise."""
        whole, shown = self.end - self.start, self
        for step in _longer_steps(self.length):
            thin = np.quantile(shown.posts, 0.2) < _READABLE_POSTS
            clear = not thin or whole < _FEWEST_STEPS * step
            if clear and whole <= _MOST_STEPS * shown.length:
                break
            shown = self.merged(step)
        return shown

    def finer_than(self, length: int) -> Iterator[Self]:
        """In ever shorter buckets, each a third of the last at most, that divide this length."""
        steps = takewhile(lambda step: step < length, _longer_steps(self.length))
        for step in reversed([self.length, *steps]):
            if 3 * step <= length and not length % step:
                yield self.merged(length := step)

    def volume(self, steps: int) -> list[int]:
        """Posts in so many equal steps, the last of which holds the newest."""
        places = (self.starts - self.start) // self.length
        each = places[-1] // steps + 1
        sums = np.bincount(places // each, self.posts).astype(int).tolist()
        return [*[0] * (steps - len(sums)), *sums]
