"""An event's shares, corrected from a random sample of labelled posts.

This is prediction-powered inference with power tuning (Angelopoulos et al., 2023). For each label,

    share = mean of the labels + λ · (model's mean over the event − its mean over the sample)

where λ is the slope of the labels on the model's probabilities. A useless model gets λ near 0,
which leaves the labels' own mean. The sample is drawn without replacement from the very posts that
are being described, so its variance falls to nothing as it comes to hold them all.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from weanstream.methods.shares import Estimator, Floats, wilson

FEWEST_LABELS = 30
"""A smaller sample errs more than the model does, and corrects nothing."""

_STEADYING = 1.0
"""Added to both sums of squares in a ratio, since a rare label's can be zero."""
_STEEPEST = 2.0


class Inferred(NamedTuple):
    shares: Floats
    """They may be a little negative, and need not sum to 1: see `unlabelled_sums`."""
    variance: Floats
    """Of each share p, over p(1 − p)."""


def infer(labels: Floats, guesses: Floats | None, mean: Floats, posts: float) -> Inferred:
    """From a sample's one-hot labels, the model's guesses at them, and its mean over `posts`.

    With no guesses, the labels stand alone.
    """
    size, shares = len(labels), labels.mean(axis=0)
    variance = np.full(len(shares), max(1 / size - 1 / posts, 0.0))
    if guesses is None:
        return Inferred(shares, variance)
    y, x = labels - shares, guesses - guesses.mean(axis=0)
    slope = ((x * y).sum(axis=0) + _STEADYING) / ((x * x).sum(axis=0) + _STEADYING)
    slope = slope.clip(0, _STEEPEST)
    unexplained = ((y - slope * x) ** 2).sum(axis=0) * size / (size - 2)
    variance *= (unexplained + _STEADYING) / ((y * y).sum(axis=0) + _STEADYING)
    return Inferred(shares + slope * (mean - guesses.mean(axis=0)), variance)


def unlabelled_sums(shares: Floats, known: Floats, posts: float) -> Floats:
    """What those shares leave for the unlabelled posts, given the count of each `known` label.

    >>> unlabelled_sums(np.array([0.7, 0.4, -0.1]), np.array([1.0, 1.0, 1.0]), 6).round(1)
    array([2.1, 0.9, 0. ])
    """
    left = np.maximum(shares * posts - known, 0.0)
    left = left if left.any() else known
    return np.asarray(left * max(posts - known.sum(), 0) / left.sum())


def transfer(sums: Floats, wanted: Floats) -> Floats:
    """The matrix that takes `sums` to `wanted` while moving the least from label to label.

    Its rows are shares, so it keeps a post's vector on the simplex. It is linear, so windows that
    it corrects one by one add up to the corrected event.

    >>> transfer(np.array([8.0, 2.0]), np.array([6.0, 4.0]))
    array([[0.75, 0.25],
           [0.  , 1.  ]])
    """
    lacking = np.maximum(wanted - sums, 0.0)
    if not lacking.any():
        return np.eye(len(sums))
    kept = np.divide(wanted, sums, out=np.ones(len(sums)), where=sums > wanted)
    return np.asarray(np.diag(kept) + np.outer(1 - kept, lacking / lacking.sum()))


@dataclass(frozen=True, eq=False, kw_only=True)
class CheckedEstimator(Estimator):
    """For the corrected totals of one event, whole or in parts."""

    posts: float
    known: Floats
    """The count of each label among its labelled posts."""
    variance: Floats = field(default_factory=lambda: np.zeros(1))
    drawn_from: float = 0
    """How many of the posts the sample stands for: not those that came after it was drawn."""

    def _interval(self, shares: Floats, posts: Floats) -> tuple[Floats, Floats]:
        """The sample says how the model errs over the event, and not in any one window. So the
        less of the event that some posts are, the more of the model's own interval they keep."""
        vouched = np.minimum(posts / self.posts, 1) * min(self.drawn_from / self.posts, 1)
        alone = 1 / posts + np.maximum(self.bias**2, self.variance)
        low, high = wilson(shares, vouched * self.variance + (1 - vouched) * alone)
        # However the unlabelled posts turn out, they cannot take a share past these.
        least = (self.known - (self.posts - posts)) / posts
        most = (self.known + self.posts - self.known.sum()) / posts
        return low.clip(np.minimum(least, shares), None), high.clip(None, np.maximum(most, shares))
