"""Builds a prior from labelled posts, the project's own texts and a teacher's labels."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl
from scipy import optimize

from weanstream.errors import InputError
from weanstream.records import Vectors
from weanstream.scoring.prior import Prior
from weanstream.scoring.prior.weights import Weights
from weanstream.scoring.shares import fit_confusion, save_confusion
from weanstream.text.bundled import bundled_models
from weanstream.text.reader import TextReader
from weanstream.training import corpus, written
from weanstream.training.distil import Taught
from weanstream.training.fit_convolution import fit_convolution
from weanstream.training.fit_ngrams import fit_ngrams
from weanstream.training.lessons import Lessons, Source, cross_entropy

Report = Callable[[str], None]

_TABLES = ("emoticons.tsv", "thesaurus.tsv")
_SET_WEIGHTS = {"smp-usual": 1.0, "smp-virus": 1.0, "nlpcc": 2.0}
_SET_BIASES = {"smp-usual": 0.5, "smp-virus": 0.25, "nlpcc": 0.25}
"""Each set has its own mix of labels, and its own bias. The model keeps this blend of them."""
_GENERATED_WEIGHT = 0.3
_WRITTEN_WEIGHT = 2.0
_TAUGHT_WEIGHT = 0.5
_NGRAM_SHARE = 0.5


@dataclass(frozen=True)
class Trained:
    weights: Weights
    vectors: Vectors
    """Its predictions for posts that it was not trained on."""
    labels: pl.Series
    """Their true labels."""

    @property
    def accuracy(self) -> float:
        allowed = corpus.allowed_labels(self.labels)
        return float(allowed[np.arange(len(allowed)), self.vectors.argmax(axis=1)].mean())

    def save(self, folder: Path) -> None:
        try:
            for table in _TABLES:
                (folder / table).write_bytes((bundled_models() / table).read_bytes())
            save_confusion(folder, fit_confusion(self.vectors, corpus.allowed_labels(self.labels)))
            self.weights.save(folder)
        except OSError as error:
            raise InputError(f"cannot write the model to {folder}: {error.strerror}") from error


def rebuild(folder: Path, reader: TextReader, taught: Taught | None, report: Report) -> Trained:
    """A new prior from a data folder, calibrated on the folder's held-out posts."""
    sets = corpus.labelled_sets(folder, held_out=False)
    held_out = pl.concat(corpus.labelled_sets(folder, held_out=True).values())
    sources = [Source.labelled(corpus.narrow_happy(sets[x]), w) for x, w in _SET_WEIGHTS.items()]
    sources += [
        written.generated_texts(reader.thesaurus, _GENERATED_WEIGHT),
        Source.labelled(written.written_posts(), _WRITTEN_WEIGHT),
    ]
    if taught:
        sources.append(Source(taught.texts, taught.probabilities, _TAUGHT_WEIGHT))
    grammar = written.build_grammar(reader.thesaurus)
    lessons = Lessons.of(sources, reader, grammar)

    report(f"Fitting n-grams to {len(lessons.targets):,} texts.")
    ngrams, ngram_extras = fit_ngrams(lessons)
    report("Fitting the convolution.")
    convolution, convolution_extras = fit_convolution(lessons, {})
    extras = _NGRAM_SHARE * ngram_extras + (1 - _NGRAM_SHARE) * convolution_extras
    signals, biases = np.split(extras, [lessons.signals])
    weights = Weights(
        grammar,
        replace(ngrams, weights=ngrams.weights * _NGRAM_SHARE),
        replace(convolution, weights=convolution.weights * (1 - _NGRAM_SHARE)),
        signals.T.copy(),
        np.array(list(_SET_BIASES.values()), np.float32) @ biases[: len(_SET_BIASES)],
    )

    checks = Lessons.of([Source.labelled(held_out)], reader, grammar)
    weights = weights.scaled(best_scale(checks.scores(weights), checks.targets))
    vectors = Prior(weights, reader, "").predict(reader.read(held_out["text"]))
    return Trained(weights, vectors, held_out["label"])


def best_scale(scores: Vectors, targets: Vectors) -> float:
    """The factor on held-out scores that calibrates them: one over the temperature."""
    best = optimize.minimize_scalar(
        lambda factor: cross_entropy(scores * float(factor), targets)[0].sum(dtype=float),
        bounds=(0.5, 1.5),
        method="bounded",
    )
    return float(best.x)
