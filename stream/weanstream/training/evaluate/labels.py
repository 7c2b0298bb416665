"""Scores against people's labels: macro-F1, each class, confusions and calibration."""

from dataclasses import dataclass
from typing import Self

import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray

from weanstream.methods.shares import Floats
from weanstream.records import LABELS
from weanstream.training.corpus import HAPPY
from weanstream.training.evaluate.bootstrap import Figure, Rows, bootstrap, mean

_BINS = 10


@dataclass(frozen=True)
class Classes:
    """The labels that a file tells apart. If it says `happy` at all, love and joy are one class."""

    names: tuple[str, ...]
    merge: Floats
    """A row per label, with a 1 in the column of its class."""
    truth: Rows

    @classmethod
    def of(cls, labels: pl.Series) -> Self:
        merged = dict.fromkeys(("love", "joy"), HAPPY) if (labels == HAPPY).any() else {}
        classes = [merged.get(label, label) for label in LABELS]
        names = tuple(dict.fromkeys(classes))
        merge = np.eye(len(names))[[names.index(name) for name in classes]]
        return cls(names, merge, _positions(labels.replace(merged), names))

    def chosen(self, labels: pl.Series) -> Rows:
        """The class of each of the product's labels."""
        return np.asarray(self.merge.argmax(axis=1)[_positions(labels, LABELS)])


def _positions(labels: pl.Series, names: tuple[str, ...]) -> Rows:
    return labels.cast(pl.Enum(names)).to_physical().to_numpy().astype(np.intp)


class ClassScores(msgspec.Struct):
    posts: int
    precision: float
    recall: float
    f1: float


class Bin(msgspec.Struct):
    posts: int
    confidence: float
    accuracy: float


class Calibration(msgspec.Struct):
    error: Figure
    """The gap between confidence and accuracy, averaged over ten bins by their posts."""
    bins: list[Bin]


class Baseline(msgspec.Struct):
    label: str
    accuracy: float
    macro_f1: float


class LabelScores(msgspec.Struct):
    macro_f1: Figure
    accuracy: Figure
    commonest_class: Baseline
    classes: dict[str, ClassScores]
    confusion: dict[str, dict[str, int]]
    """By true class, then by the class chosen."""


def _confusion(truth: Rows, chosen: Rows, size: int) -> NDArray[np.intp]:
    return np.bincount(truth * size + chosen, minlength=size**2).reshape(size, size)


def _f1(confusion: NDArray[np.intp]) -> Floats:
    either = confusion.sum(axis=0) + confusion.sum(axis=1)
    return np.asarray(2 * confusion.diagonal() / np.maximum(either, 1))


def macro_f1(truth: Rows, chosen: Rows) -> float:
    """Over the classes that some post truly has.

    >>> round(macro_f1(np.array([0, 0, 1]), np.array([0, 2, 1])), 3)
    0.833
    """
    confusion = _confusion(truth, chosen, len(LABELS))
    return float(_f1(confusion)[confusion.any(axis=1)].mean())


def label_scores(classes: Classes, chosen: Rows, seed: int) -> LabelScores:
    names, truth = classes.names, classes.truth
    confusion = _confusion(truth, chosen, len(names))
    posts, right = confusion.sum(axis=1), confusion.diagonal()
    precision = right / np.maximum(confusion.sum(axis=0), 1)
    recall, f1 = right / np.maximum(posts, 1), _f1(confusion)
    commonest = int(posts.argmax())
    return LabelScores(
        macro_f1=bootstrap(lambda rows: macro_f1(truth[rows], chosen[rows]), len(truth), seed),
        accuracy=mean(truth == chosen, seed),
        commonest_class=Baseline(
            names[commonest],
            float(posts[commonest] / len(truth)),
            macro_f1(truth, np.full_like(truth, commonest)),
        ),
        classes={
            name: ClassScores(int(posts[k]), float(precision[k]), float(recall[k]), float(f1[k]))
            for k, name in enumerate(names)
        },
        confusion={
            name: dict(zip(names, row, strict=True))
            for name, row in zip(names, confusion.tolist(), strict=True)
        },
    )


def calibration(classes: Classes, chosen: Rows, vectors: Floats, seed: int) -> Calibration:
    """Confidence is the chosen class's part of the post's vector."""
    merged = vectors @ classes.merge
    confidence = merged[np.arange(len(chosen)), chosen] / merged.sum(axis=1).clip(min=1e-12)
    right = chosen == classes.truth
    bins = np.minimum(confidence * _BINS, _BINS - 1).astype(np.intp)
    gap = confidence - right

    def error(rows: Rows) -> float:
        return float(np.abs(np.bincount(bins[rows], gap[rows])).sum() / len(rows))

    members = [bins == k for k in np.unique(bins)]
    return Calibration(
        bootstrap(error, len(chosen), seed),
        [Bin(int(m.sum()), float(confidence[m].mean()), float(right[m].mean())) for m in members],
    )
