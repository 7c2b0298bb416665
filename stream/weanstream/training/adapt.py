"""Adapts a prior to a user's own labelled posts.

A few hundred posts cannot teach the language, so they only correct a model that has.
"""

import numpy as np
import polars as pl

from weanstream.classifier import Classifier
from weanstream.classifier.weights import Weights
from weanstream.errors import InputError
from weanstream.records import LABELS
from weanstream.text.reader import TextReader
from weanstream.training.examples import Source, TrainingSet
from weanstream.training.fit import fit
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
        vectors[held] = Classifier(weights, reader, "").predict(readings.filter(held))
    return Trained(_corrected(base, reader, posts), vectors, posts["label"])


def _corrected(base: Weights, reader: TextReader, posts: pl.DataFrame) -> Weights:
    return fit(base, TrainingSet.of([Source.labelled(posts, _WEIGHT)], reader))
