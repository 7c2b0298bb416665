"""The classifier: a post's probabilities from its own text and emoticons, with no event in mind.

A text goes through passages, grammar, features and weights. models/README.md is the model card.
"""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl

from weanstream.classifier.attribution import word_scores
from weanstream.classifier.passages import Indexes, Mask
from weanstream.classifier.weights import Weights
from weanstream.records import EMOTIONS, LABELS, Vectors
from weanstream.text.reader import TextReader

_QUOTED_WEIGHT = 0.45
"""What a chain counts for beside an author's words that show no emotion."""
_SHOWN = 0.55
"""An author shows an emotion whose probability reaches this."""
_JOY, _ANGER = map(LABELS.index, ("joy", "anger"))
_LAUGHING = 0.1
"""With less joy than this, a post is not worth reading again for mockery."""
_HOSTILE = (0.3, 0.6)
_EMOTICON_TRUST = 2.5
_EMOTICON_CEILING = 0.97


def softmax(scores: Vectors) -> Vectors:
    # With labels in rows, each reduction runs along whole rows, several times faster.
    odds = scores.T.copy()
    np.exp(odds - odds.max(axis=0), out=odds)
    odds /= odds.sum(axis=0)
    return odds.T.copy()


def says_something(probabilities: Vectors) -> Mask:
    """False for a bare repost or mention. However many there are, they make no other post calm."""
    return probabilities[:, -1] < 1


class Classifier:
    """A post's result never depends on the rest of its batch. Threads may share one classifier."""

    def __init__(self, weights: Weights, reader: TextReader, name: str) -> None:
        self.weights = weights
        self.name = name
        self._emoticons = reader.emoticons

    @classmethod
    def load(cls, folder: Path, reader: TextReader) -> "Classifier":
        weights, checksum = Weights.load(folder)
        return cls(weights, reader, checksum)

    def predict(self, readings: pl.DataFrame) -> Vectors:
        """Calibrated probabilities, one row for each READINGS row."""
        vectors = self._read(readings["own"], readings["own_emoticons"])
        shares = _quoted_shares(readings, vectors.__getitem__)
        if len(rows := shares.nonzero()[0]):
            quoted = self._read(readings["quoted"][rows], readings["quoted_emoticons"][rows])
            vectors[rows] += shares[rows, None] * (quoted - vectors[rows])
        # An advert is neutral, whatever its wording.
        vectors[readings["spam"].to_numpy()] = np.eye(len(LABELS))[-1]
        return vectors

    def contributions(self, readings: pl.DataFrame) -> pl.DataFrame:
        """Row, word and LABELS: what each distinct word or emoticon added to a post's log-odds."""
        own = readings.select("own", "own_emoticons")
        shares = _quoted_shares(readings, lambda rows: self._read(*own[rows]))
        parts = []
        for part, weights in (("own", 1 - shares), ("quoted", shares)):
            rows = weights.nonzero()[0]
            texts, emoticons = readings[part][rows], readings[f"{part}_emoticons"][rows]
            scores = word_scores(self.weights, self._emoticons, texts, emoticons)
            posts = rows[scores["row"].to_numpy()]
            row = pl.Series(posts, dtype=pl.UInt32)
            parts.append(scores.with_columns(pl.col(LABELS) * pl.Series(weights[posts]), row=row))
        summed = pl.concat(parts).group_by("row", "word", maintain_order=True).sum()
        return summed.sort("row", maintain_order=True)

    def _read(self, texts: pl.Series, names: pl.Series) -> Vectors:
        emoticons = self._emoticons.sums(names)
        vectors = softmax(self.weights.scores(texts, names, emoticons))
        laughing = ((emoticons[:, _JOY] > 0) & (vectors[:, _JOY] > _LAUGHING)).nonzero()[0]
        if len(laughing):
            jeer = vectors[laughing, _JOY] * self._hostility(texts[laughing], names[laughing])
            vectors[laughing, _JOY] -= jeer
            vectors[laughing, _ANGER] += jeer
        wordless = _is_wordless(texts).nonzero()[0]
        # Question marks say something by themselves, though less than any emoticon does.
        wordless = wordless[emoticons[wordless].any(axis=1) | ~_is_asking(texts[wordless])]
        vectors[wordless] = _emoticons_alone(emoticons[wordless])
        return vectors

    def _hostility(self, texts: pl.Series, names: pl.Series) -> Vectors:
        """How surely the words alone are angry, from 0 to 1. A laugh after those is mockery."""
        nothing = np.zeros((len(texts), len(EMOTIONS)), np.float32)
        anger = softmax(self.weights.scores(texts, names.list.head(0), nothing))[:, _ANGER]
        return np.interp(anger, _HOSTILE, (0, 1)).astype(np.float32)


def _is_wordless(texts: pl.Series) -> Mask:
    return ~texts.str.contains(r"\w").to_numpy()


def _is_asking(texts: pl.Series) -> Mask:
    return texts.str.contains("??", literal=True).to_numpy()


def _emoticons_alone(sums: Vectors) -> Vectors:
    total = sums.sum(axis=1, keepdims=True)
    shown = _EMOTICON_CEILING * -np.expm1(-_EMOTICON_TRUST * total)
    return np.hstack([shown * sums / np.maximum(total, 1e-6), 1 - shown])


def _quoted_shares(readings: pl.DataFrame, own_of: Callable[[Indexes], Vectors]) -> Vectors:
    """How much of each post's vector comes from its chain: none if the author shows an emotion."""
    quotes = (readings["quoted"] != "") | (readings["quoted_emoticons"].list.len() > 0)
    rows = quotes.to_numpy().nonzero()[0]
    shares = np.zeros(len(readings), np.float32)
    if len(rows):
        own = own_of(rows)
        neutral, emotion = own[:, -1], own[:, : len(EMOTIONS)].max(axis=1)
        shares[rows] = np.where(neutral == 1, 1, _QUOTED_WEIGHT * (emotion < _SHOWN))
    return shares
