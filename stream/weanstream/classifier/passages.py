"""A batch of texts as one array of code points, which the rest of the prior works on."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

Indexes = NDArray[np.int64]
Mask = NDArray[np.bool_]

ALPHABET = 0x10000
"""Rarer characters all read as the last one."""
END = 0
"""Closes each passage. The codes from here to the space are ours, and no text can hold one."""

_SLICE_CHARACTERS = 1 << 18
_CANONICAL = np.arange(ALPHABET)
_CANONICAL[: ord(" ")] = ord(" ")
_CANONICAL[ord("0") : ord("9") + 1] = ord("0")


@dataclass(frozen=True)
class Passages:
    codes: Indexes
    bounds: Indexes
    """Passage i is `codes[bounds[i] : bounds[i + 1]]`, with its END."""

    @classmethod
    def of(cls, texts: pl.Series) -> "Passages":
        """
        >>> Passages.of(pl.Series(["a1", ""])).codes
        array([97, 48,  0,  0])
        """
        bounds = np.zeros(len(texts) + 1, np.int64)
        np.cumsum(texts.str.len_chars().to_numpy() + 1, out=bounds[1:])
        joined = (texts.str.join(" ").item() + " ").encode("utf-32-le")
        codes = _CANONICAL.take(np.frombuffer(joined, np.uint32, bounds[-1]), mode="clip")
        codes[bounds[1:] - 1] = END
        return cls(codes, bounds)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @property
    def lengths(self) -> Indexes:
        return self.bounds[1:] - self.bounds[:-1]

    @property
    def rows(self) -> Indexes:
        """The passage that each position belongs to."""
        return np.repeat(np.arange(len(self)), self.lengths)


def slices(texts: pl.Series) -> Iterator[slice]:
    """Runs of texts, which bound the memory in use."""
    ends = np.cumsum(texts.str.len_chars().to_numpy() + 1)
    starts = np.flatnonzero(np.diff(ends // _SLICE_CHARACTERS, prepend=-1) != 0).tolist()
    return map(slice, starts, [*starts[1:], len(texts)])


def ranges(starts: Indexes, stops: Indexes) -> Indexes:
    """
    >>> ranges(np.array([1, 7]), np.array([3, 8]))
    array([1, 2, 7])
    """
    sizes = stops - starts
    joined: Indexes = np.arange(sizes.sum()) + np.repeat(stops - sizes.cumsum(), sizes)
    return joined
