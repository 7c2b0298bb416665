"""Totals over stretches of an event's past, for many windows at once, and how noisy they are.

Shares are compared as angles, asin(√share), on which n posts have the variance dispersion / 4n
whatever the share. Dispersion is 1 for independent hard labels. Probabilities vary less and
herding crowds more, so each event's is measured, from the jumps between its windows.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from weanstream.methods.shares import Estimator
from weanstream.records import EMOTIONS, LABELS, PROBABILITIES

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

USUAL_DISPERSION = 0.8
_USUAL_WEIGHT = 6  # in windows
_LEAST_DISPERSION = 0.6
_USUAL_WANDER = 0.07
# A real shift inside the baseline is one jump, and must not pass for noise. So a jump counts up to
# so many variances, or in large windows, where all jumps are many variances, up to this angle.
_LARGEST_JUMP, _LARGEST_ANGLE = 4.0, 0.12

_SIX = len(EMOTIONS)
_WINDOWS, _POSTS, _SIZE, _JUMPS = 0, 1, 2, 3
_PROBABILITIES = slice(4, 4 + len(PROBABILITIES))
_LABELS = slice(_PROBABILITIES.stop, _PROBABILITIES.stop + len(LABELS))
_JUMP_SIZES = slice(_LABELS.stop, None)


def sample_size() -> pl.Expr:
    return pl.col("posts") - pl.col("spam")


def angle(share: Floats) -> Floats:
    return np.arcsin(np.sqrt(np.clip(share, 0, 1)))


def _shares(evidence: Floats) -> Floats:
    shares: Floats = evidence[..., :_SIX] / np.maximum(evidence.sum(-1, keepdims=True), 1e-9)
    return shares


@dataclass(frozen=True)
class Pool:
    """Stretches of windows. The last axis of `sums` holds the columns; the others are free."""

    sums: Floats
    first: Integers  # the start of each one's first window

    @property
    def windows(self) -> Floats:
        return self.sums[..., _WINDOWS]

    @property
    def posts(self) -> Floats:
        return self.sums[..., _POSTS]

    @cached_property
    def shares(self) -> Floats:
        return _shares(self.sums[..., _PROBABILITIES])

    @property
    def variance(self) -> Floats:
        """Of the angle of each share, at a dispersion of 1."""
        return 0.25 / np.maximum(self.sums[..., _SIZE, None], 1e-9)

    @property
    def dispersion(self) -> Floats:
        measured = self.sums[..., _JUMP_SIZES] + USUAL_DISPERSION * _USUAL_WEIGHT
        return np.maximum(
            measured / (self.sums[..., _JUMPS, None] + _USUAL_WEIGHT), _LEAST_DISPERSION
        )

    @property
    def wander(self) -> Floats:
        """The least variance to assume: a few large windows say little of how much shares move."""
        return _USUAL_WANDER**2 / (1 + self.sums[..., _JUMPS, None])

    def take(self, *index: Any) -> "Pool":
        return Pool(self.sums[index], self.first[index])

    def reported(self, estimator: Estimator) -> Floats:
        """The six shares as an event record would give them."""
        if not len(self.sums):
            return np.zeros((0, _SIX))
        sums = self.sums[:, _LABELS if estimator.columns == LABELS else _PROBABILITIES]
        return estimator.estimate(sums, self.posts).shares[:, :_SIX]


class Past:
    """WINDOWS in order of event and start, seen from the chosen `rows`."""

    def __init__(self, windows: pl.DataFrame, rows: Integers, length: int) -> None:
        table = windows.select(pl.col("event").rle_id(), "start", sample_size(), *PROBABILITIES)
        event, start, posts = (table.to_series(i).to_numpy().astype(np.int64) for i in range(3))
        evidence = table.select(PROBABILITIES).to_numpy()
        # Under `paper` and `lexicon` many posts show nothing, and so add nothing to the sample.
        size = np.minimum(posts, evidence.sum(axis=1))
        angles, variance = angle(_shares(evidence)), 0.25 / np.maximum(size, 1e-9)
        follows = (event[1:] == event[:-1]) & (size[1:] > 0) & (size[:-1] > 0)
        expected = (variance[1:] + variance[:-1])[:, None]
        largest = np.maximum(_LARGEST_JUMP * expected, _LARGEST_ANGLE**2)
        jumps = np.minimum(np.diff(angles, axis=0) ** 2, largest) / expected

        columns = np.zeros((len(start) + 1, _LABELS.stop + _SIX))
        columns[1:, _WINDOWS], columns[1:, _POSTS], columns[1:, _SIZE] = 1, posts, size
        columns[1:, _PROBABILITIES] = evidence
        columns[1:, _LABELS] = windows.select(LABELS).to_numpy()
        columns[2:, _JUMPS] = follows
        columns[2:, _JUMP_SIZES] = jumps * follows[:, None]
        self._running = columns.cumsum(axis=0)
        # One sorted key for both; 2**40 one-second windows span more than any date.
        self._keys = (event << 40) + start // length
        self._all_starts, self._ends = start, self._keys[rows]
        self.starts = start[rows]

    def pool(self, skip: int | Integers, span: int | Integers) -> Pool:
        """The `span` windows of time that end `skip` windows before each chosen row."""
        high = np.searchsorted(self._keys, self._ends - skip, side="right")
        low = np.searchsorted(self._keys, self._ends - skip - span, side="right")
        return Pool(self._running[high] - self._running[low], self._all_starts[low])
