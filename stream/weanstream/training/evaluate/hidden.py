"""Jiang et al.'s test: hide some posts' emoticons, and predict them from the words that are left.

The paper does not define accuracy. Here a post is right when its strongest of the six emotions is
the strongest in Eq. 8, the mean of its emoticons' vectors. Where Eq. 8 ties, any of the tied is
right. Where the prediction ties, it earns what a random pick among the tied would; a prediction of
no emotion at all is wrong.
"""

from dataclasses import dataclass
from functools import partial
from typing import Self

import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray

from weanstream.methods.shares import Floats
from weanstream.network.sampling import stable_hash
from weanstream.pipeline.engine import Engine
from weanstream.records import EMOTIONS, Vectors
from weanstream.text.normalize import fold
from weanstream.text.reader import TextReader
from weanstream.training.evaluate.bootstrap import Figure, mean
from weanstream.training.evaluate.scored import Scorer, score_posts

FOLDS = 5
_TIE = 1e-6


class HiddenScores(msgspec.Struct):
    test_posts: int
    accuracy: Figure
    commonest_emotion: str
    commonest_accuracy: Figure
    cosine: float
    """The mean cosine between the prediction and Eq. 8."""
    unanswered: float
    """The part of the test posts for which no emotion was predicted."""


def _strongest(vectors: Vectors) -> NDArray[np.bool_]:
    return np.asarray((vectors >= vectors.max(axis=1, keepdims=True) - _TIE) & (vectors > 0))


def credit(predicted: Vectors, benchmark: Vectors) -> Floats:
    """
    >>> predicted = np.array([[0.9, 0.1], [0.1, 0.9], [0.5, 0.5], [0.0, 0.0]])
    >>> credit(predicted, np.array([[1.0, 0.0], [0.5, 0.5], [1.0, 0.0], [1.0, 0.0]]))
    array([1. , 1. , 0.5, 0. ])
    """
    chosen = _strongest(predicted)
    right = (chosen & _strongest(benchmark)).sum(axis=1)
    return np.asarray(right / np.maximum(chosen.sum(axis=1), 1))


def commonest(benchmark: Vectors) -> tuple[str, NDArray[np.bool_]]:
    """The best single answer, and the posts for which it is right."""
    right = _strongest(benchmark)
    best = int(right.sum(axis=0).argmax())
    return EMOTIONS[best], right[:, best]


@dataclass(frozen=True)
class Split:
    """The posts that can be tested, in five folds of about a fifth each.

    A post can be tested if its emoticons show an emotion and it has words besides. Posts with the
    same words share a fold, or a test post's emoticons could be read off its copy.
    """

    posts: pl.DataFrame
    bare: pl.Series
    """Every post's text with no emoticons."""
    rows: NDArray[np.intp]
    folds: NDArray[np.integer]
    benchmark: Vectors
    """Eq. 8, for each of `rows`."""

    @classmethod
    def of(cls, posts: pl.DataFrame, reader: TextReader, seed: int) -> Self:
        # Every text is folded, so that test posts keep the same hashtags as the others.
        posts = posts.with_columns(text=fold(posts["text"].fill_null("")))
        bare = reader.emoticons.without(posts["text"])
        marked = np.flatnonzero(bare != posts["text"])
        read = reader.read(posts["text"].gather(marked))
        names = read["own_emoticons"].list.concat(read["quoted_emoticons"])
        counts = names.list.len().clip(lower_bound=1).to_numpy().astype(np.float32)
        benchmark = reader.emoticons.sums(names) / counts[:, None]
        letters = (read["own"] + read["quoted"]).str.replace_all(r"[\W\d]", "")
        usable = np.flatnonzero(benchmark.any(axis=1) & (letters != "").to_numpy())
        _, texts = np.unique(stable_hash(letters.gather(usable)).to_numpy(), return_inverse=True)
        folds = np.random.default_rng(seed).permutation(texts.max(initial=-1) + 1)[texts] % FOLDS
        return cls(posts, bare, marked[usable], folds, benchmark[usable])

    def hiding(self, fold: int) -> pl.DataFrame:
        """All the posts, those of one fold without their emoticons."""
        rows = self.rows[self.folds == fold]
        return self.posts.with_columns(self.posts["text"].scatter(rows, self.bare.gather(rows)))

    def predict(self, score: Scorer, folds: int = FOLDS) -> Vectors:
        """For `rows`: each of the first `folds` folds is hidden in turn, and the rest stay zero."""
        predicted = np.zeros_like(self.benchmark)
        for fold_ in np.unique(self.folds[self.folds < folds]):
            tested = self.folds == fold_
            scored = score(self.hiding(fold_))
            predicted[tested] = scored.select(EMOTIONS)[self.rows[tested]].to_numpy()
        return predicted


def hidden_scores(engine: Engine, split: Split, folds: int, seed: int) -> HiddenScores | None:
    """None if no post can be tested."""
    tested = split.folds < folds
    if not tested.any():
        return None
    predicted = split.predict(partial(score_posts, engine), folds)[tested]
    benchmark = split.benchmark[tested]
    emotion, always = commonest(benchmark)
    lengths = np.linalg.norm(predicted, axis=1) * np.linalg.norm(benchmark, axis=1)
    return HiddenScores(
        test_posts=len(benchmark),
        accuracy=mean(credit(predicted, benchmark), seed),
        commonest_emotion=emotion,
        commonest_accuracy=mean(always, seed),
        cosine=float(((predicted * benchmark).sum(axis=1) / lengths.clip(min=1e-12)).mean()),
        unanswered=float((lengths == 0).mean()),
    )
