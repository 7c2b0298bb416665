"""Adapts a prior to a user's own labelled posts.

A few hundred posts cannot teach the language, so they only correct the n-gram weights of a
model that has learnt it already.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from weanstream.errors import InputError
from weanstream.records import LABELS
from weanstream.scoring.prior import Prior
from weanstream.scoring.prior.classifier import Ngrams
from weanstream.scoring.prior.passages import ALPHABET
from weanstream.scoring.prior.trie import Trie
from weanstream.scoring.prior.weights import Weights
from weanstream.text.reader import TextReader
from weanstream.training.fit_ngrams import fit_ngrams
from weanstream.training.lessons import Lessons, Source
from weanstream.training.train import Trained

_FOLDS = 5
_WEIGHT = 2.0


def adapt(base: Weights, reader: TextReader, posts: pl.DataFrame) -> Trained:
    """Every post is trained on. Its held-out prediction comes from a fit without its fold."""
    readings = reader.read(posts["text"])
    # Copies of a text share a fold, or they would vouch for each other.
    texts = (readings["own"] + readings["quoted"]).rank("dense").to_numpy()
    if texts.max(initial=0) < _FOLDS:
        raise InputError(f"training needs at least {_FOLDS} posts with different words")
    vectors = np.empty((len(posts), len(LABELS)), np.float32)
    for fold in range(_FOLDS):
        held = texts % _FOLDS == fold
        weights = _corrected(base, reader, posts.filter(~held))
        vectors[held] = Prior(weights, reader, "").predict(readings.filter(held))
    return Trained(_corrected(base, reader, posts), vectors, posts["label"])


def _corrected(base: Weights, reader: TextReader, posts: pl.DataFrame) -> Weights:
    lessons = Lessons.of([Source.labelled(posts, _WEIGHT)], reader, base.grammar)
    ngrams, extras = fit_ngrams(lessons, lessons.scores(base))
    return replace(
        base,
        ngrams=_added(base.ngrams, ngrams),
        signals=base.signals + extras[:-1].T,
        bias=base.bias + extras[-1],
    )


def _added(first: Ngrams, second: Ngrams) -> Ngrams:
    nodes = {edge: node for node, edge in enumerate(first.trie.edges.tolist())}
    places = [0]
    for edge in second.trie.edges[1:].tolist():
        parent, character = divmod(edge, ALPHABET)
        places.append(nodes.setdefault(places[parent] * ALPHABET + character, len(nodes)))
    weights = np.pad(first.weights, ((0, len(nodes) - len(first.trie)), (0, 0)))
    weights[places] += second.weights
    return Ngrams(Trie(np.array(list(nodes))), weights)
