"""Figures with 95% percentile intervals. Every draw is seeded, so a report can be repeated."""

from collections.abc import Callable, Iterable

import msgspec
import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.intp]

RESAMPLES = 500


class Figure(msgspec.Struct, frozen=True):
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.3f} ({self.low:.3f} to {self.high:.3f})"


def figure(value: float, resampled: Iterable[float]) -> Figure:
    low, high = np.quantile(list(resampled), [0.025, 0.975])
    return Figure(float(value), float(low), float(high))


def bootstrap(statistic: Callable[[Rows], float], size: int, seed: int) -> Figure:
    """`statistic` is given the rows to use, out of `size`."""
    rng = np.random.default_rng(seed)
    draws = (statistic(rng.integers(size, size=size)) for _ in range(RESAMPLES))
    return figure(statistic(np.arange(size)), draws)


def mean(values: NDArray[np.floating] | NDArray[np.bool_], seed: int) -> Figure:
    """
    >>> print(mean(np.arange(100) < 50, seed=0))  # doctest: +ELLIPSIS
    0.500 (0.4... to 0...)
    """
    return bootstrap(lambda rows: float(values[rows].mean()), len(values), seed)
