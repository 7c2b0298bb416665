"""A window's shares of each label, from the sum of its posts' probabilities.

A classifier leaks part of every label into the others, so summed probabilities are flatter than
the truth. With C[j] the mean vector of posts whose true label is j, a window's mean is about
`shares @ C`, and undoing C recovers the shares. Undoing it also magnifies noise, so a small window
gets only part of the correction, and a single post none.
"""

from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from weanstream.errors import InputError
from weanstream.records import LABELS

Floats = NDArray[np.float64]

POSITIVE = np.array([label in ("love", "joy") for label in LABELS], dtype=float)
NEGATIVE = np.array([label in ("anger", "sad", "fear") for label in LABELS], dtype=float)

_FILE = "confusion.json"
_ONES = np.ones(len(LABELS))
_Z = 1.96
_HALF_CORRECTION = 10
"""A window with this many posts beyond its first gets half of the correction."""
_FLOOR = 0.25
"""The correction leaves a label at least this part of its summed probability."""
_SCATTER = 0.4
"""The variance of one post's probabilities, as a part of that of a hard vote."""
_DRIFT = 0.16
"""How far the confusions of another kind of text move a share, over sqrt(p(1 - p))."""
_PSEUDO_POSTS = 2.0
"""Perfectly scored posts added to each label, so that one with no examples is left uncorrected."""
_WORST_CONDITION = 1e3


class Shares(NamedTuple):
    shares: Floats
    low: Floats
    high: Floats
    positive: Floats
    """Love and joy, over those plus anger, sad and fear. NaN where all five are zero."""


def estimate(
    evidence_sums: NDArray[np.floating], counts: NDArray[np.number], confusion: Floats | None
) -> Shares:
    """Shares and 95% intervals for windows of `counts` posts each, spam left out.

    With no confusion matrix, shares are the normalised sums, and `positive` is Shen's Eq. 10.
    A window with no evidence is all neutral, with intervals from 0 to 1.

    >>> sums = np.array([[1.0, 2.0, 1.0, 0.0, 0.0, 0.0, 4.0]])
    >>> estimate(sums, np.array([8]), None).positive
    array([0.75])
    """
    sums = np.maximum(evidence_sums, 0.0, dtype=np.float64)
    empty = ~(sums @ _ONES > 0) | (counts <= 0)
    sums[empty] = np.eye(len(LABELS))[-1]
    posts = np.maximum(counts, 1.0, dtype=np.float64)[:, None]
    shares = _normalised(sums)
    if confusion is None:
        low, high = _interval(shares, posts, 0.0)
    else:
        inverse = np.linalg.inv(confusion).astype(np.float64)
        weight = (posts - 1) / (posts - 1 + _HALF_CORRECTION)
        corrected = shares + weight * (shares @ (inverse - np.eye(len(LABELS))))
        _split_as_read(corrected, shares)
        shares = _normalised(np.maximum(corrected, _FLOOR * shares, out=corrected))
        misreading = shares @ _misreading(confusion, inverse)
        misreading *= 1 / (posts + _HALF_CORRECTION) + _DRIFT**2
        low, high = _interval(shares, posts, misreading)
    low[empty], high[empty] = 0.0, 1.0
    return Shares(shares, low, high, positive_share(shares))


def positive_share(shares: Floats) -> Floats:
    positive, polar = shares @ POSITIVE, shares @ (POSITIVE + NEGATIVE)
    return np.asarray(positive / np.where(polar > 0, polar, np.nan))


def _split_as_read(corrected: Floats, read: Floats) -> None:
    """Correct love and joy as one. Few labelled posts tell them apart, and undoing a poorly known
    leak between them can hand all of one to the other.
    """
    happy = read @ POSITIVE
    gain = (corrected @ POSITIVE) / np.maximum(happy, 1e-12)
    for column in np.flatnonzero(POSITIVE):
        corrected[:, column] = read[:, column] * gain


def _normalised(rows: Floats) -> Floats:
    rows /= (rows @ _ONES)[:, None]
    return rows


def _misreading(confusion: Floats, inverse: Floats) -> Floats:
    """[j, k]: the variance that one post of label j adds to the corrected count of label k."""
    variance: Floats = _SCATTER * (confusion @ inverse**2 - np.eye(len(LABELS)))
    return np.maximum(variance, 0.0)


def _interval(shares: Floats, posts: Floats, misreading: Floats | float) -> tuple[Floats, Floats]:
    """Wilson's interval for a sample of this size, widened by the classifier's own variance."""
    pull = _Z**2 / (posts + _Z**2)
    centre = shares * (1 - pull) + pull / 2
    reach = shares * (1 - shares)
    reach *= pull * (1 - pull)
    reach += pull**2 / 4 + _Z**2 * misreading
    np.sqrt(reach, out=reach)
    low = np.clip(centre - reach, 0.0, shares)
    return low, np.clip(centre + reach, shares, 1.0)


def fit_confusion(vectors: NDArray[np.floating], labels: NDArray[np.generic]) -> Floats:
    """The mean vector of each true label, from posts that the model was not trained on.

    `labels` is (n, 7), non-zero for each label that a post may have. A post that may have several,
    as `happy` may be love or joy, is divided among them as the model divides it.
    """
    members = _normalised(labels.astype(np.float64) * (vectors + 1e-9))
    totals = members.T @ vectors + _PSEUDO_POSTS * np.eye(len(LABELS))
    return _normalised(totals)


def save_confusion(folder: Path, matrix: Floats) -> None:
    rows = zip(LABELS, matrix.round(5).tolist(), strict=True)
    lines = ",\n".join(f'  "{label}": {row}' for label, row in rows)
    (folder / _FILE).write_text(f"{{\n{lines}\n}}\n", encoding="utf-8")


def load_confusion(folder: Path) -> Floats:
    path = folder / _FILE
    try:
        rows = msgspec.json.decode(path.read_bytes(), type=dict[str, list[float]])
        matrix = np.array([rows[label] for label in LABELS]).reshape(len(LABELS), len(LABELS))
    except (OSError, KeyError, ValueError, msgspec.DecodeError) as error:
        raise InputError(f"cannot read the confusion matrix {path}: {error}") from error
    if (matrix < 0).any() or not np.allclose(matrix @ _ONES, 1, atol=1e-3):
        raise InputError(f"each row of {path} must hold shares that sum to 1")
    if np.linalg.cond(matrix) > _WORST_CONDITION:
        raise InputError(
            f"the model of {path} cannot tell the labels apart; train it on more posts"
        )
    return _normalised(matrix)
