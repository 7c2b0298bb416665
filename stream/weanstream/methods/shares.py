"""Shares of each label, from totals: an event is the sum of its texts (Jiang et al.).

A share is a plain mean, so an event's shares are the post-weighted mean of its windows'.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from weanstream.records import LABELS, TOTALS, Vectors

Floats = NDArray[np.float64]

POSITIVE = np.array([label in ("love", "joy") for label in LABELS], dtype=float)
NEGATIVE = np.array([label in ("anger", "sad", "fear") for label in LABELS], dtype=float)

_ONES = np.ones(len(LABELS))
_Z = 1.96
_LEAK = 0.03
"""A classifier gives up to this share to a label that no post has."""


class Shares(NamedTuple):
    shares: Floats
    low: Floats
    high: Floats
    positive: Floats
    """Love and joy, over those plus anger, sad and fear. NaN where all five are zero."""


@dataclass(frozen=True)
class Estimator:
    """How a method's totals become shares with 95% intervals."""

    columns: tuple[str, ...] = LABELS
    """The seven sums of TOTALS that shares are made of."""
    bias: float = 0
    """The deviation of the classifier's error in a large event's share p, over √(p(1 − p))."""

    def of(self, totals: pl.DataFrame | Floats) -> Shares:
        """For each row of TOTALS: a frame, or an array with those columns in order."""
        if isinstance(totals, pl.DataFrame):
            totals = totals.select(pl.col(TOTALS.names()).cast(pl.Float64)).to_numpy()
        first = TOTALS.names().index(self.columns[0])
        return self.estimate(totals[:, first : first + len(LABELS)], totals[:, 0] - totals[:, 1])

    def estimate(self, sums: NDArray[np.floating], counts: NDArray[np.number]) -> Shares:
        """For groups of `counts` posts each, spam left out. `positive` is Shen's Eq. 10.

        A group with no posts is all neutral, with intervals from 0 to 1.

        >>> sums = np.array([[1.0, 2.0, 1.0, 0.0, 0.0, 0.0, 4.0]])
        >>> Estimator().estimate(sums, np.array([8])).positive
        array([0.75])
        """
        shares, empty = mean_shares(sums, counts)
        low, high = self._interval(shares, np.maximum(counts, 1.0, dtype=np.float64)[:, None])
        low[empty], high[empty] = 0.0, 1.0
        return Shares(shares, low, high, positive_share(shares))

    def _interval(self, shares: Floats, posts: Floats) -> tuple[Floats, Floats]:
        """Wilson's interval, for the sample that is as uncertain as these posts and the bias."""
        low, high = wilson(shares, 1 / posts + self.bias**2)
        return np.maximum(low - _LEAK * (self.bias > 0), 0), high


def mean_shares(
    sums: NDArray[np.floating], counts: NDArray[np.number]
) -> tuple[Floats, NDArray[np.bool_]]:
    """The shares alone, and which groups have no posts."""
    shares = np.maximum(sums, 0.0, dtype=np.float64)
    empty = ~(shares @ _ONES > 0) | (counts <= 0)
    shares[empty] = np.eye(len(LABELS))[-1]
    shares /= (shares @ _ONES)[:, None]
    return shares, empty


def wilson(shares: Floats, variance: Floats) -> tuple[Floats, Floats]:
    """The 95% interval of shares p whose variance is so many times p(1 − p)."""
    pull = _Z**2 * variance / (1 + _Z**2 * variance)
    centre = shares * (1 - pull) + pull / 2
    reach = np.sqrt(shares * (1 - shares) * (pull * (1 - pull)) + pull**2 / 4)
    return np.clip(centre - reach, 0.0, shares), np.clip(centre + reach, shares, 1.0)


def as_shares(vectors: Vectors) -> Vectors:
    return np.asarray(vectors / vectors.sum(axis=1, keepdims=True))


def positive_share(shares: Floats) -> Floats:
    positive, polar = shares @ POSITIVE, shares @ (POSITIVE + NEGATIVE)
    return np.asarray(positive / np.where(polar > 0, polar, np.nan))
