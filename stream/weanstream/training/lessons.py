"""What the prior is trained on: parsed texts, each with a target and a weight."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from weanstream.records import EMOTIONS, LABELS, Vectors
from weanstream.scoring.prior import softmax
from weanstream.scoring.prior.grammar import Grammar
from weanstream.scoring.prior.passages import Indexes, Passages
from weanstream.scoring.prior.weights import Weights, signals
from weanstream.text.reader import TextReader
from weanstream.training.corpus import allowed_labels

UNKNOWN = -1.0

_HAPPY = slice(0, 2)
_FEW_WORDS = 4


@dataclass(frozen=True)
class Source:
    texts: pl.Series
    targets: Vectors
    """Probabilities. A partial label has 1 for both love and joy, or UNKNOWN for neutral."""
    weight: float | Vectors = 1.0

    @classmethod
    def labelled(cls, posts: pl.DataFrame, weight: float = 1.0) -> "Source":
        return cls(posts["text"], allowed_labels(posts["label"]).astype(np.float32), weight)


@dataclass(frozen=True)
class Lessons:
    passages: Passages
    extras: Vectors
    """The signals, then a 1 in the column of the text's source.

    Each source thus gets a bias of its own. Without one, the model would learn a source's mix of
    labels from its topics, and read any post on an epidemic as the epidemic's posts mostly are.
    """
    signals: int
    targets: Vectors
    weights: Vectors

    @classmethod
    def of(cls, sources: Sequence[Source], reader: TextReader, grammar: Grammar) -> "Lessons":
        parts = [_deciding_part(reader.read(source.texts)) for source in sources]
        posts = pl.concat(parts)
        sizes = [len(part) for part in parts]
        parse = grammar.parse(Passages.of(posts["text"]))
        measured = signals(parse, reader.emoticons.sums(posts["emoticons"]))
        origins = np.eye(len(sources), dtype=np.float32).repeat(sizes, axis=0)
        weights = [np.broadcast_to(source.weight, len(source.texts)) for source in sources]
        return cls(
            parse.passages,
            np.hstack([measured, origins]),
            measured.shape[1],
            np.vstack([source.targets for source in sources]),
            np.concatenate(weights, dtype=np.float32),
        )

    def scores(self, weights: Weights) -> Vectors:
        return weights.scores(self.passages, self.extras[:, : self.signals])

    def first_guess(self) -> Vectors:
        """Weights for the extras by which each signal points at its own emotion."""
        guess = np.zeros((self.extras.shape[1], len(LABELS)), np.float32)
        guess[np.arange(self.signals), np.arange(self.signals) % len(EMOTIONS)] = 1
        return guess


def cross_entropy(scores: Vectors, targets: Vectors) -> tuple[NDArray[np.float32], Vectors]:
    """Each row's loss, and its gradient. A partial label costs the log of its labels' sum."""
    # Where neutral is unknown, only the six emotions compete.
    known = targets != UNKNOWN
    predicted = softmax(np.where(known, scores, -np.inf)) + np.float32(1e-9)
    targets = targets * known
    partial: Indexes = (targets[:, 0] + targets[:, 1] > 1.5).nonzero()[0]
    loss = -np.einsum("pl,pl->p", targets, np.log(predicted))
    gradient = predicted - targets
    happy = predicted[partial, _HAPPY]
    total = happy.sum(axis=1, keepdims=True)
    loss[partial] = -np.log(total[:, 0])
    gradient[partial, _HAPPY] = happy - happy / total
    return loss, gradient


def _deciding_part(readings: pl.DataFrame) -> pl.DataFrame:
    """The author's words, with the chain where they are too few to have earned the label."""
    terse = pl.col("own").str.len_chars() + 2 * pl.col("own_emoticons").list.len() < _FEW_WORDS
    whole = (pl.col("own") + " " + pl.col("quoted")).str.strip_chars()
    emoticons = pl.concat_list("own_emoticons", "quoted_emoticons")
    return readings.select(
        text=pl.when(terse).then(whole).otherwise("own"),
        emoticons=pl.when(terse).then(emoticons).otherwise("own_emoticons"),
    )
