"""One confusion matrix for several kinds of post, each of which the model confuses differently."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import optimize, special

from weanstream.methods.shares import Floats, estimate, fit_confusion
from weanstream.training.corpus import allowed_labels
from weanstream.training.evaluate.labels import Classes
from weanstream.training.evaluate.mixes import MIX_POSTS, Mixes

_SEED = 1
"""Not the seed of `evaluate`, so that it is never shown the same mixes."""
_WEIGHTS = {"smp-usual": 8}
"""Posts on no one topic are the most like an unknown stream. Any other set weighs 1."""
_STIFFNESS = 0.05
_STEPS = 25


def shared_confusion(sets: Mapping[str, tuple[NDArray[np.floating], pl.Series]]) -> Floats:
    """The pooled matrix, moved as little as lowers the error of shares on mixes from each set.

    A set is the vectors and labels of posts that the model was not trained on.
    """
    pooled = fit_confusion(
        np.vstack([vectors for vectors, _ in sets.values()]),
        np.vstack([allowed_labels(labels) for _, labels in sets.values()]),
    )
    mixes = [Mixes.of(Classes.of(labels), MIX_POSTS, _SEED) for _, labels in sets.values()]
    sums = [
        np.asarray(mix.draws @ vectors)
        for mix, (vectors, _) in zip(mixes, sets.values(), strict=True)
    ]
    weights = [_WEIGHTS.get(name, 1) for name in sets]

    def matrix(logs: Floats) -> Floats:
        return np.asarray(special.softmax(logs.reshape(pooled.shape), axis=1))

    def loss(logs: Floats) -> float:
        tried = matrix(logs)
        errors = [
            np.mean(mix.errors(estimate(each, np.full(len(each), MIX_POSTS), tried).shares))
            for mix, each in zip(mixes, sums, strict=True)
        ]
        return float(
            np.average(errors, weights=weights) + _STIFFNESS * ((tried - pooled) ** 2).sum()
        )

    start = np.log(pooled + 1e-9).ravel()
    best = optimize.minimize(
        loss, start, method="L-BFGS-B", options={"maxiter": _STEPS, "eps": 1e-4}
    )
    return matrix(best.x)
