"""What the classifier is trained on: texts, each with a target and a weight."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from weanstream.classifier import softmax
from weanstream.classifier.weights import Weights
from weanstream.records import Vectors
from weanstream.text.reader import TextReader
from weanstream.training.corpus import targets

_HAPPY = slice(0, 2)
_FEW_CHARACTERS = 4


@dataclass(frozen=True)
class Source:
    texts: pl.Series
    targets: Vectors
    """Probabilities. A partial label has 1 for both love and joy."""
    weight: float = 1.0
    offsets: Vectors | None = None
    """Log-odds that each text owes to its set or event, and that the classifier must not learn."""

    @classmethod
    def labelled(cls, posts: pl.DataFrame, weight: float = 1.0) -> "Source":
        return cls(posts["text"], targets(posts), weight)


@dataclass(frozen=True)
class TrainingSet:
    texts: pl.Series
    emoticons: pl.Series
    emoticon_sums: Vectors
    targets: Vectors
    weights: Vectors
    offsets: Vectors

    @classmethod
    def of(cls, sources: Sequence[Source], reader: TextReader) -> "TrainingSet":
        posts = pl.concat(_deciding_part(reader.read(source.texts)) for source in sources)
        weights = np.array([source.weight for source in sources], np.float32)
        sizes = [len(source.texts) for source in sources]
        return cls(
            posts["text"],
            posts["emoticons"],
            reader.emoticons.sums(posts["emoticons"]),
            np.vstack([source.targets for source in sources]),
            weights.repeat(sizes),
            np.vstack([0 * x.targets if x.offsets is None else x.offsets for x in sources]),
        )

    def scores(self, weights: Weights) -> Vectors:
        return weights.scores(self.texts, self.emoticons, self.emoticon_sums) + self.offsets


def cross_entropy(scores: Vectors, targets: Vectors) -> tuple[Vectors, Vectors]:
    """Each row's loss, and its gradient. Love-or-joy costs the log of the two labels' sum."""
    predicted = softmax(scores) + np.float32(1e-9)
    loss = -np.einsum("pl,pl->p", targets, np.log(predicted))
    gradient = predicted - targets
    partial = (targets[:, 0] + targets[:, 1] > 1.5).nonzero()[0]
    happy = predicted[partial, _HAPPY]
    total = happy.sum(axis=1, keepdims=True)
    loss[partial] = -np.log(total[:, 0])
    gradient[partial, _HAPPY] = happy - happy / total
    return loss, gradient


def _deciding_part(readings: pl.DataFrame) -> pl.DataFrame:
    """The author's words, with the chain where they are too few to have earned the label."""
    size = pl.col("own").str.len_chars() + 2 * pl.col("own_emoticons").list.len()
    terse = pl.when(size < _FEW_CHARACTERS)
    whole = (pl.col("own") + " " + pl.col("quoted")).str.strip_chars()
    emoticons = pl.concat_list("own_emoticons", "quoted_emoticons")
    return readings.select(
        text=terse.then(whole).otherwise("own"),
        emoticons=terse.then(emoticons).otherwise("own_emoticons"),
    )
