"""The two learnt parts of the prior, whose scores are added: n-grams and a convolution."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from weanstream.records import LABELS, Vectors
from weanstream.scoring.prior.passages import Indexes, Passages
from weanstream.scoring.prior.trie import Trie

_Number = TypeVar("_Number", np.int16, np.float32)

LONGEST_NGRAM = 3
_BLOCK_POSITIONS = 2048
_BLOCK_HEIGHTS = np.unique(np.ceil(4 * 1.3 ** np.arange(60)).astype(np.int64))


def ngram_nodes(ngrams: Trie, passages: Passages) -> NDArray[np.int32]:
    """The known n-grams that start at each position; 0 for the others."""
    nodes = np.zeros((len(passages.codes), LONGEST_NGRAM), np.int32)
    nodes[:, 0] = ngrams.initials.take(passages.codes)
    for column, (starts, found) in zip(nodes.T[1:], ngrams.walk(passages.codes), strict=False):
        column[starts] = found
    return nodes


def length_scale(passages: Passages) -> Vectors:
    return np.power(passages.lengths[:, None] + 2, -0.5, dtype=np.float32)


def ngram_counts(ngrams: Trie, passages: Passages) -> "sparse.csr_array[np.float32]":
    nodes = ngram_nodes(ngrams, passages).ravel()
    bounds = (passages.bounds * LONGEST_NGRAM).astype(np.int32)
    ones = np.ones(len(nodes), np.float32)
    return sparse.csr_array((ones, nodes, bounds), shape=(len(passages), len(ngrams)))


@dataclass(frozen=True)
class Ngrams:
    """A linear model of character n-grams."""

    trie: Trie
    weights: Vectors

    def scores(self, passages: Passages) -> Vectors:
        scores: Vectors = ngram_counts(self.trie, passages) @ self.weights
        return scores * length_scale(passages)

    def by_position(self, passages: Passages) -> Vectors:
        """The same scores, with each n-gram's divided among its characters."""
        scores = np.zeros((len(passages.codes) + LONGEST_NGRAM, len(LABELS)), np.float32)
        for size, nodes in enumerate(ngram_nodes(self.trie, passages).T, 1):
            for offset in range(size):
                scores[offset : offset + len(nodes)] += self.weights[nodes] / size
        return scores[:-LONGEST_NGRAM] * length_scale(passages)[passages.rows]


def padded(bounds: Indexes, rows: Indexes, width: int) -> Indexes:
    """Positions of some passages, one passage a column, with room for every window of `width`.

    The padding is each passage's own END, for which every filter is zero.
    """
    starts, ends = bounds[rows], bounds[rows + 1] - 1
    steps = np.arange(1 - width, (ends - starts).max() + width)[:, None]
    positions: Indexes = np.minimum(starts + steps, ends)
    positions[: width - 1] = ends
    return positions


def convolve(tables: NDArray[_Number], characters: Indexes) -> NDArray[_Number]:
    """Each filter's response at each window: one row of a table for each character, summed."""
    windows = len(characters) - len(tables) + 1
    responses: NDArray[_Number] = tables[0].take(characters[:windows], axis=0)
    for offset in range(1, len(tables)):
        responses += tables[offset].take(characters[offset : offset + windows], axis=0)
    return responses


@dataclass(frozen=True)
class Convolution:
    """One layer of filters over characters, each read at its strongest window."""

    characters: Indexes
    """A table row for each code point; row 0 is all zeros."""
    tables: NDArray[np.int16]
    """Offset in the window, character, filter."""
    thresholds: NDArray[np.int16]
    weights: Vectors
    """Label, filter."""

    def scores(self, passages: Passages) -> Vectors:
        characters = self.characters.take(passages.codes)
        peaks = np.empty((len(passages), len(self.thresholds)), np.int16)
        for rows, positions in self._blocks(passages):
            peaks[rows] = convolve(self.tables, characters.take(positions)).max(axis=0)
        # Unlike a BLAS product, einsum sums a row the same way in every batch, on one thread.
        scores: Vectors = np.einsum("pf,lf->pl", self._activations(peaks), self.weights)
        return scores

    def by_position(self, passages: Passages) -> Vectors:
        """The same scores, with each filter's given to the strongest character of its window."""
        characters = self.characters.take(passages.codes)
        width, _, filters = self.tables.shape
        offsets = np.arange(width)[:, None, None]
        scores = np.zeros((len(characters), len(LABELS)), np.float32)
        for rows, positions in self._blocks(passages):
            responses = convolve(self.tables, characters.take(positions))
            window = positions[responses.argmax(axis=0) + offsets, np.arange(len(rows))[:, None]]
            strongest = self.tables[offsets, characters[window], np.arange(filters)].argmax(axis=0)
            places = np.take_along_axis(window, strongest[None], axis=0).ravel()
            activations = self._activations(responses.max(axis=0)).ravel()
            found = activations.nonzero()[0]
            np.add.at(
                scores, places[found], activations[found, None] * self.weights.T[found % filters]
            )
        return scores

    def _activations(self, peaks: NDArray[np.int16]) -> Vectors:
        return (np.maximum(peaks, self.thresholds) - self.thresholds).astype(np.float32)

    def _blocks(self, passages: Passages) -> Iterator[tuple[Indexes, Indexes]]:
        """Passages of like length together, in blocks that fit the CPU's cache."""
        order = passages.lengths.argsort()
        stops = passages.lengths[order].searchsorted(_BLOCK_HEIGHTS, "right").tolist()
        start = 0
        for height, stop in zip(_BLOCK_HEIGHTS.tolist(), stops, strict=True):
            step = max(1, _BLOCK_POSITIONS // height)
            for first in range(start, stop, step):
                rows = order[first : min(first + step, stop)]
                yield rows, padded(passages.bounds, rows, len(self.tables))
            start = stop
