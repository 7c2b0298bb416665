"""Totals over runs of an event's windows, for many runs at once, and how noisy they are.

Shares are compared as angles, asin(√share), on which n posts have the variance dispersion / 4n
whatever the share. Dispersion is 1 for independent hard labels. Probabilities vary less and
herding crowds more, so each event's is measured, from the jumps between its windows.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from weanstream.alerts.timeline import Integers, Rows, Timeline, sample_size
from weanstream.methods.shares import Estimator, Floats, mean_shares
from weanstream.records import EMOTIONS, PROBABILITIES

USUAL_DISPERSION = 0.8
_USUAL_WEIGHT = 6  # in windows
_LEAST_DISPERSION = 0.69  # over the classifier's usual 0.6, since chance has many tries at a window
_USUAL_WANDER = 0.07
# A real shift inside the baseline is one jump, and must not pass for noise. So a jump counts up to
# so many variances, or in large windows, where all jumps are many variances, up to this angle.
_LARGEST_JUMP, _LARGEST_ANGLE = 4.0, 0.12
_SIX = len(EMOTIONS)


def angle(share: Floats) -> Floats:
    return np.arcsin(np.sqrt(np.clip(share, 0, 1)))


def _shares(sums: Floats) -> Floats:
    shares: Floats = sums[:, :_SIX] / np.maximum(sums @ np.ones(sums.shape[1]), 1e-9)[:, None]
    return shares


def _running(values: Floats) -> Floats:
    running = np.zeros((len(values) + 1, *values.shape[1:]))
    np.cumsum(values, axis=0, out=running[1:])
    return running


class Rolling:
    """Running sums of WINDOWS with posts, in order of event and start."""

    def __init__(self, windows: pl.DataFrame, length: int, estimator: Estimator) -> None:
        self.timeline = Timeline.of(windows, length)
        self.starts: Integers = windows["start"].to_numpy()
        event, posts = (
            c.to_numpy() for c in windows.select(pl.col("event").rle_id(), sample_size())
        )
        probabilities = windows.select(PROBABILITIES).to_numpy()
        # Under `paper` and `lexicon` many posts show nothing, and so add nothing to the sample.
        size = np.minimum(posts, probabilities.sum(axis=1))
        variance = 0.25 / np.maximum(size, 1e-9)
        follows = (event[1:] == event[:-1]) & (size[1:] > 0) & (size[:-1] > 0)
        expected = (variance[1:] + variance[:-1])[:, None]
        largest = np.maximum(_LARGEST_JUMP * expected, _LARGEST_ANGLE**2)
        squares = np.minimum(np.diff(angle(_shares(probabilities)), axis=0) ** 2, largest)

        self.size, self.probabilities = _running(size), _running(probabilities)
        self.reported = _running(windows.select(estimator.columns).to_numpy())
        self.jumps = _running(np.concatenate([[0.0], follows]))
        self.jump_sizes = _running(
            np.vstack([np.zeros(_SIX), squares / expected * follows[:, None]])
        )


@dataclass(frozen=True)
class Totals:
    """One entry for each run of windows. A column is added up only when it is asked for."""

    rolling: Rolling
    rows: Rows

    def __getitem__(self, runs: Any) -> "Totals":
        return Totals(self.rolling, Rows(self.rows.low[runs], self.rows.high[runs]))

    def _sum(self, running: Floats) -> Floats:
        sums: Floats = running.take(self.rows.high, axis=0) - running.take(self.rows.low, axis=0)
        return sums

    @property
    def first(self) -> Integers:
        """The start of the first window; for an empty run, that of the window after it."""
        return self.rolling.starts[self.rows.low]

    @property
    def windows(self) -> Integers:
        """Those with posts."""
        return self.rows.high - self.rows.low

    @cached_property
    def posts(self) -> Integers:
        return self.rolling.timeline.posts(self.rows)

    @property
    def volume(self) -> Floats:
        """Posts a window. Empty windows are left out, since crawlers pause."""
        return self.posts / np.maximum(self.windows, 1)

    @cached_property
    def levels(self) -> Floats:
        """The six shares of the classifier's probabilities, in which posts are independent."""
        return _shares(self._sum(self.rolling.probabilities))

    @cached_property
    def shares(self) -> Floats:
        """The six shares as event records and the page give them."""
        shares, _ = mean_shares(self._sum(self.rolling.reported), self.posts)
        return shares[:, :_SIX]

    @property
    def variance(self) -> Floats:
        """Of the angle of each level, at a dispersion of 1."""
        return 0.25 / np.maximum(self._sum(self.rolling.size)[:, None], 1e-9)

    @property
    def dispersion(self) -> Floats:
        measured = self._sum(self.rolling.jump_sizes) + USUAL_DISPERSION * _USUAL_WEIGHT
        weight = self._sum(self.rolling.jumps)[:, None] + _USUAL_WEIGHT
        return np.maximum(measured / weight, _LEAST_DISPERSION)

    @property
    def wander(self) -> Floats:
        """The least variance to assume: a few large windows say little of how much shares move."""
        return _USUAL_WANDER**2 / (1 + self._sum(self.rolling.jumps)[:, None])
