"""Fits the prior's linear part: logistic regression on character n-grams."""

import numpy as np
from numpy.typing import NDArray
from scipy import optimize

from weanstream.records import LABELS, Vectors
from weanstream.scoring.prior.classifier import LONGEST_NGRAM, Ngrams, length_scale, ngram_counts
from weanstream.scoring.prior.passages import ALPHABET, END, Passages
from weanstream.scoring.prior.trie import Trie
from weanstream.training.lessons import Lessons, cross_entropy

_MOST_NGRAMS = 160_000
_PENALTY = 0.25
_EXTRA_PENALTY = 5.0
_ITERATIONS = 40


def fit_ngrams(lessons: Lessons, base: Vectors | None = None) -> tuple[Ngrams, Vectors]:
    """The n-gram model, and the weights of the extras beside it.

    Given the `base` scores of another model, this one learns only what to add to them.
    """
    trie = _commonest_ngrams(lessons.passages, lessons.weights)
    counts = ngram_counts(trie, lessons.passages)
    scale, weights = length_scale(lessons.passages), lessons.weights[:, None]
    support = counts.T @ (lessons.targets.clip(0) * weights)
    penalties = np.vstack(
        [_PENALTY / _leaning(support) ** 2, np.full((lessons.extras.shape[1], 1), _EXTRA_PENALTY)]
    ).astype(np.float32)
    start = np.vstack([np.zeros_like(support), lessons.first_guess() * (base is None)])
    offset = 0 if base is None else base
    # Dividing by the root of the curvature lets rare and common n-grams converge together.
    curvature = np.vstack([counts.T @ (weights * scale**2), lessons.extras.T**2 @ weights])
    step = 1 / np.sqrt(0.08 * curvature + penalties, dtype=np.float32)
    step[0] = 0

    def objective(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        moved = flat.reshape(start.shape).astype(np.float32) * step
        ngrams, extras = np.split(start + moved, [len(trie)])
        scores = np.asarray(counts @ ngrams) * scale + lessons.extras @ extras + offset
        losses, gradient = cross_entropy(scores, lessons.targets)
        gradient *= weights
        pull = penalties * moved
        slopes = np.vstack([counts.T @ (gradient * scale), lessons.extras.T @ gradient]) + pull
        loss = (losses * lessons.weights).sum(dtype=float) + (pull * moved).sum(dtype=float) / 2
        return loss, (slopes * step).ravel().astype(np.float64)

    best = optimize.minimize(
        objective,
        np.zeros(start.size),
        jac=True,
        method="L-BFGS-B",
        options={"maxiter": _ITERATIONS, "maxcor": 5},
    )
    fitted = start + best.x.reshape(start.shape).astype(np.float32) * step
    return Ngrams(trie, fitted[: len(trie)]), fitted[len(trie) :]


def _leaning(support: Vectors) -> Vectors:
    """How far an n-gram's labels stray from the usual mix. As in NB-SVM, those that stray are
    penalised less (Wang and Manning, 2012).
    """
    usual = (support.sum(axis=0) + 1) / (support.sum() + len(LABELS))
    mix = (support + 5 * usual) / (support.sum(axis=1, keepdims=True) + 5)
    leaning: Vectors = 0.3 + np.sqrt(np.abs((mix * np.log(mix / usual)).sum(1, keepdims=True)))
    return leaning


def _commonest_ngrams(passages: Passages, weights: Vectors) -> Trie:
    codes, weight = passages.codes, weights[passages.rows]
    starts = np.arange(len(codes))
    nodes = np.zeros(len(codes), np.int64)
    edges, totals = [np.zeros(1, np.int64)], [np.full(1, np.inf)]
    for offset in range(LONGEST_NGRAM):
        inside = codes[starts + offset] != END
        starts, nodes = starts[inside], nodes[inside]
        found, nodes = np.unique(nodes * ALPHABET + codes[starts + offset], return_inverse=True)
        totals.append(np.bincount(nodes, weight[starts]))
        nodes += sum(map(len, edges))
        edges.append(found)
    # No n-gram is commoner than its prefix, so every parent is kept. Common ones come first,
    # where they share cache lines.
    order = np.argsort(-np.concatenate(totals), kind="stable")
    parents, characters = np.divmod(np.concatenate(edges)[order[:_MOST_NGRAMS]], ALPHABET)
    return Trie(order.argsort()[parents] * ALPHABET + characters)
