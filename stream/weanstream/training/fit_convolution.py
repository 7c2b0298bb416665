"""Fits the prior's convolution by Adam, and turns it into integer look-up tables."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from weanstream.records import LABELS, Vectors
from weanstream.scoring.prior.classifier import Convolution, convolve, padded
from weanstream.scoring.prior.passages import ALPHABET, END, Indexes
from weanstream.training.lessons import Lessons, cross_entropy

EMBEDDING = 96
_FILTERS = 128
_WIDTH = 4
_MOST_CHARACTERS = 4000
_BATCH = 128
_EPOCHS = 4
_RATE = 4e-3
_DROPOUT = 0.2
_CHARACTER_DROPOUT = 0.05


class Network(NamedTuple):
    embeddings: Vectors
    filters: Vectors
    """Offset in the window, embedding, filter."""
    thresholds: Vectors
    outputs: Vectors
    extras: Vectors


def fit_convolution(
    lessons: Lessons, embeddings: dict[str, Vectors], seed: int = 0
) -> tuple[Convolution, Vectors]:
    """The convolution, and the weights of the extras beside it. `embeddings` may be empty."""
    random = np.random.default_rng(seed)
    counts = np.bincount(lessons.passages.codes, minlength=ALPHABET)
    counts[END] = counts.max() + 1
    alphabet = np.argsort(-counts, kind="stable")[: min(_MOST_CHARACTERS, (counts > 0).sum())]
    characters = np.zeros(ALPHABET, np.int64)
    characters[alphabet] = np.arange(len(alphabet))
    text = characters[lessons.passages.codes]

    def noise(size: float, *shape: int) -> Vectors:
        return size * random.standard_normal(shape, np.float32)

    network = Network(
        np.array([embeddings.get(chr(code), noise(0.3, EMBEDDING)) for code in alphabet]) * 0.3,
        noise(0.05, _WIDTH, EMBEDDING, _FILTERS),
        noise(0.0, _FILTERS),
        noise(0.05, _FILTERS, len(LABELS)),
        lessons.first_guess(),
    )
    optimiser = _Adam(network)
    batches = list(_batches(lessons, random))
    for step, rows in enumerate(batches):
        block = text[padded(lessons.passages.bounds, rows, _WIDTH)]
        block *= random.random(block.shape, np.float32) >= _CHARACTER_DROPOUT
        kept = (random.random((len(rows), _FILTERS), np.float32) >= _DROPOUT) / np.float32(
            1 - _DROPOUT
        )
        _, used, slopes = gradients(
            network, block, kept, lessons.extras[rows], lessons.targets[rows]
        )
        optimiser.step(used, slopes, _RATE * (1 - step / len(batches)))
    return _as_tables(network, characters), network.extras


def gradients(
    network: Network, block: Indexes, kept: Vectors, extras: Vectors, targets: Vectors
) -> tuple[float, Indexes, Network]:
    """A batch's loss, its characters, and the gradient, whose embeddings are theirs alone."""
    present = np.bincount(block.ravel()) > 0
    used, block = present.nonzero()[0], (present.cumsum() - 1)[block]
    embeddings = network.embeddings[used] * (used != 0)[:, None]
    responses = convolve(embeddings @ network.filters, block)
    peaks = responses.max(axis=0)
    activations = np.maximum(peaks - network.thresholds, 0) * kept
    losses, slopes = cross_entropy(activations @ network.outputs + extras @ network.extras, targets)

    # Only the strongest window of each filter gets any gradient.
    peak_slopes = (slopes @ network.outputs.T) * kept * (activations > 0)
    order = np.arange(len(responses), dtype=np.int16)[:, None, None]
    windows = ((responses == peaks) * order).max(axis=0)
    width, _, filters = network.filters.shape
    posts = np.arange(block.shape[1])[:, None]
    table_slopes = np.zeros((width, len(used) * filters), np.float32)
    for offset in range(width):
        cells = block[windows + offset, posts] * filters + np.arange(filters)
        np.add.at(table_slopes[offset], cells.ravel(), peak_slopes.ravel())
    tables = table_slopes.reshape(width, len(used), filters)
    gradient = Network(
        (tables @ network.filters.transpose(0, 2, 1)).sum(axis=0) * (used != 0)[:, None],
        embeddings.T @ tables,
        -peak_slopes.sum(axis=0),
        activations.T @ slopes,
        extras.T @ slopes,
    )
    return float(losses.sum()), used, gradient


class _Adam:
    def __init__(self, network: Network) -> None:
        self._network = network
        self._means = [np.zeros_like(part) for part in network]
        self._squares = [np.zeros_like(part) for part in network]
        self._steps = 0

    def step(self, characters: Indexes, gradient: Network, rate: float) -> None:
        self._steps += 1
        rate *= (1 - 0.99**self._steps) ** 0.5
        parts = zip(self._network, gradient, self._means, self._squares, strict=True)
        for part, slope, means, squares in parts:
            rows = characters if part is self._network.embeddings else slice(None)
            means[rows] = mean = 0.9 * means[rows] + 0.1 * slope
            squares[rows] = square = 0.99 * squares[rows] + 0.01 * slope * slope + 1e-12
            part[rows] -= rate * mean / (np.sqrt(square) + 1e-3)


def _batches(lessons: Lessons, random: np.random.Generator) -> Iterator[Indexes]:
    """Texts of like length together. A text comes up in proportion to its weight."""
    lengths = lessons.passages.lengths
    for _ in range(_EPOCHS):
        repeats = (lessons.weights + random.random(len(lengths))).astype(np.int64)
        rows = np.arange(len(lengths)).repeat(repeats)
        rows = rows[np.argsort(lengths[rows] * random.uniform(1, 1.3, len(rows)))]
        for start in random.permutation(np.arange(0, len(rows), _BATCH)):
            yield rows[start : start + _BATCH]


def _as_tables(network: Network, characters: Indexes) -> Convolution:
    tables = network.embeddings @ network.filters
    tables[:, 0] = 0
    units = np.abs(tables).max(axis=(0, 1)) / np.iinfo(np.int8).max
    return Convolution(
        characters,
        np.rint(tables / units).astype(np.int16),
        np.rint(network.thresholds / units).astype(np.int16),
        (network.outputs.T * units).copy(),
    )
