"""The error of `shares` on windows whose true shares are known: uneven mixes of labelled posts."""

from dataclasses import dataclass
from typing import Self

import msgspec
import numpy as np
from scipy.sparse import csr_array

from weanstream.methods.shares import Estimator, Floats, Shares, positive_share
from weanstream.training.evaluate.bootstrap import RESAMPLES, Figure, Rows, figure
from weanstream.training.evaluate.labels import Classes

MIX_POSTS = 800
_MIXES = 200


class ShareScores(msgspec.Struct):
    mix_posts: int
    error: Figure
    """Mean absolute error over the mixes and classes."""
    positive_error: Figure
    """NaN, or null in JSON, if no label is positive or negative."""
    uncorrected_error: float
    uncorrected_positive_error: float
    coverage: float
    """How often a class's 95% interval holds its true share. `happy` has no interval."""
    interval_width: float


@dataclass(frozen=True)
class Mixes:
    classes: Classes
    draws: csr_array[np.float64, tuple[int, int]]
    """How many times each mix holds each post."""
    truth: Floats

    @classmethod
    def of(cls, classes: Classes, size: int, seed: int) -> Self:
        """Every set of class shares is equally likely; posts are drawn with replacement."""
        rng = np.random.default_rng(seed)
        posts = np.bincount(classes.truth, minlength=len(classes.names))
        weights = rng.exponential(size=(_MIXES, len(posts))) * (posts > 0)
        counts = rng.multinomial(size, weights / weights.sum(axis=1, keepdims=True))
        wanted = np.repeat(np.tile(np.arange(len(posts)), _MIXES), counts.ravel())
        places = (np.repeat(np.arange(_MIXES), size), _draw(classes.truth, wanted, rng))
        draws = csr_array((np.ones(len(wanted)), places), shape=(_MIXES, len(classes.truth)))
        return cls(classes, draws, counts / size)

    def estimate(self, counted: Floats, estimator: Estimator) -> Shares:
        """`counted` is what each post adds to its window's sums: nothing, if it is spam."""
        posts = np.sign(counted.sum(axis=1))
        return estimator.estimate(np.asarray(self.draws @ counted), np.asarray(self.draws @ posts))

    def errors(self, shares: Floats) -> tuple[float, float]:
        """Of the classes' shares, and of the positive share. An undefined one counts as a half."""
        merge = self.classes.merge
        gaps = np.abs(shares @ merge - self.truth)[:, self.truth.any(axis=0)]
        true_positive = positive_share(self.truth @ (merge / merge.sum(axis=0)).T)
        positive = np.abs(np.nan_to_num(positive_share(shares), nan=0.5) - true_positive)
        defined = positive[~np.isnan(positive)]
        return float(gaps.mean()), float(defined.mean()) if len(defined) else np.nan


def _draw(truth: Rows, wanted: Rows, rng: np.random.Generator) -> Rows:
    """A random post of each wanted class."""
    posts = np.bincount(truth)
    first = np.cumsum(posts) - posts
    return np.argsort(truth, kind="stable")[first[wanted] + rng.integers(posts[wanted])]


def share_scores(
    classes: Classes, counted: Floats, estimator: Estimator, seed: int, size: int = MIX_POSTS
) -> ShareScores:
    """The intervals come from resampling the labelled posts that the mixes are drawn from."""
    mixes = Mixes.of(classes, size, seed)
    rng = np.random.default_rng(seed)

    def errors(vectors: Floats, matrix: Estimator) -> tuple[float, float]:
        return mixes.errors(mixes.estimate(vectors, matrix).shares)

    resamples = (counted[_draw(classes.truth, classes.truth, rng)] for _ in range(RESAMPLES))
    error, positive = zip(*(errors(vectors, estimator) for vectors in resamples), strict=True)
    found = mixes.estimate(counted, estimator)
    single = (classes.merge.sum(axis=0) == 1) & mixes.truth.any(axis=0)
    low, high = (bound @ classes.merge[:, single] for bound in (found.low, found.high))
    covered = (low <= mixes.truth[:, single]) & (mixes.truth[:, single] <= high)
    ours, plain = mixes.errors(found.shares), errors(counted, Estimator())
    return ShareScores(
        size,
        figure(ours[0], error),
        figure(ours[1], positive),
        *plain,
        coverage=float(covered.mean()),
        interval_width=float((high - low).mean()),
    )
