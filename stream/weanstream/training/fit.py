"""Fits the classifier's weights: multinomial logistic regression, by L-BFGS."""

from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import optimize, sparse

from weanstream.classifier import features
from weanstream.classifier.features import SIGNALS, SUMS
from weanstream.classifier.grammar import Grammar
from weanstream.classifier.passages import ALPHABET, END, Passages
from weanstream.classifier.trie import Trie
from weanstream.classifier.weights import Weights
from weanstream.records import EMOTIONS, LABELS, Vectors
from weanstream.training.examples import TrainingSet, cross_entropy

_LONGEST_NGRAM = 3
_MOST_NGRAMS = 160_000
_PENALTY = 0.3
_SIGNAL_PENALTY = 5.0
_ITERATIONS = 50
_TYPICAL_VARIANCE = 0.08


def blank_weights(grammar: Grammar, emoticons: pl.Series) -> Weights:
    """A classifier that has learnt nothing: each cue and emoticon points at its own emotion."""
    table = np.zeros((1 + len(emoticons) + SIGNALS + 1, len(LABELS)), np.float32)
    even = np.full(len(LABELS), 1 / len(LABELS), np.float32)
    weights = Weights(grammar, Trie(np.zeros(1, np.int64)), pl.Enum(emoticons), table, even)
    weights.of_signals[np.arange(SUMS), np.arange(SUMS) % len(EMOTIONS)] = 1
    return weights


def fit(start: Weights, examples: TrainingSet, step: float = 1) -> Weights:
    """Weights that suit the examples and stray little from `start`, or a `step` towards them."""
    parse = start.grammar.parse(Passages.of(examples.texts))
    ngrams = _commonest_ngrams(parse.passages, examples.weights)
    count = len(examples.texts)
    named = features.emoticon_entries(start.emoticons, examples.emoticons)
    blocks = [
        features.longest_ngrams(ngrams, parse.passages) @ ngrams.prefixes,
        named.matrix(count, len(start.of_emoticons)),
        sparse.coo_array(features.signals(parse, examples.emoticon_sums)),
        sparse.coo_array(np.ones((count, 1), np.float32)),
    ]
    change = _regress(sparse.csr_array(sparse.hstack(blocks)), examples.scores(start), examples)
    change *= step

    merged, places = start.ngrams.merged(ngrams)
    table = np.pad(start.of_ngrams, ((0, len(merged) - len(start.ngrams)), (0, 0)))
    table[places] += change[: len(ngrams)]
    others = start.table[len(start.ngrams) :] + change[len(ngrams) :]
    return replace(start, ngrams=merged, table=np.vstack([table, others]))


def _regress(
    design: "sparse.csr_array[np.float32]", offsets: Vectors, examples: TrainingSet
) -> Vectors:
    weights = examples.weights[:, None]
    penalties = _PENALTY / _leaning(design.sign().T @ (examples.targets * weights)) ** 2
    penalties[-SIGNALS - 1 :] = _SIGNAL_PENALTY
    # Dividing by the root of the curvature lets rare and common n-grams converge together.
    curvature = _TYPICAL_VARIANCE * (design.power(2).T @ weights) + penalties
    units: Vectors = np.power(curvature, -0.5, dtype=np.float32)

    def unscaled(flat: NDArray[np.float64]) -> Vectors:
        return flat.reshape(-1, len(LABELS)).astype(np.float32) * units

    def objective(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        change = unscaled(flat)
        losses, gradient = cross_entropy(offsets + design @ change, examples.targets)
        pull = penalties * change
        slopes = design.T @ (gradient * weights) + pull
        loss = (losses * examples.weights).sum(dtype=float) + (pull * change).sum(dtype=float) / 2
        return loss, (slopes * units).ravel().astype(np.float64)

    best = optimize.minimize(
        objective,
        np.zeros(len(units) * len(LABELS)),
        jac=True,
        method="L-BFGS-B",
        options={"maxiter": _ITERATIONS, "maxcor": 5},
    )
    return unscaled(best.x)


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
    for offset in range(_LONGEST_NGRAM):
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
