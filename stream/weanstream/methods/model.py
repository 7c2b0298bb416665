"""A model folder, loaded for one method. Only this file knows the methods by name."""

from dataclasses import dataclass
from hashlib import blake2s
from typing import Self

import polars as pl

from weanstream.classifier import Classifier
from weanstream.methods.adaptive import Adaptive, ClassifierAlone
from weanstream.methods.lexicon import LexiconMethod
from weanstream.methods.paper import Paper, PaperSolver
from weanstream.methods.protocol import Method
from weanstream.methods.shares import Estimator
from weanstream.network.damped import DampedSolver
from weanstream.records import EMOTIONS, LABELS, PROBABILITIES, Vectors
from weanstream.settings import MethodName, Scoring
from weanstream.text.bundled import bundled_models
from weanstream.text.reader import TextReader

_BIAS = {"adaptive": 0.08, "prior": 0.14}
"""With these, the intervals hold over nine in ten of the tuning events' true shares."""


@dataclass(frozen=True)
class Model:
    name: str
    """Changes with anything that changes a post's probabilities."""
    method: MethodName
    reader: TextReader
    scorer: Method
    estimator: Estimator
    bundled: str = ""
    """The classifier's part of the name, if it came with the release."""

    @classmethod
    def load(cls, settings: Scoring) -> Self:
        folder, method = settings.model or bundled_models(), settings.method
        reader = TextReader.load(folder, settings.lexicon)
        column = pl.col("emotion").cast(pl.String).replace_strict(EMOTIONS, range(len(EMOTIONS)))
        thesaurus = reader.thesaurus.table.select("word", column=column)
        thesaurus = thesaurus.unique("word", keep="first")

        scorer: Method
        name, estimator, bundled = str(method), Estimator(PROBABILITIES), ""
        if method == "paper":
            scorer = Paper(reader, PaperSolver(thesaurus), settings.intensity)
        elif method == "lexicon":
            scorer = LexiconMethod(reader, DampedSolver(thesaurus), settings.intensity)
        else:
            classifier = Classifier.load(folder, reader)
            kind = Adaptive if method == "adaptive" else ClassifierAlone
            scorer = kind(classifier, DampedSolver(thesaurus))
            name, estimator = f"{method}-{classifier.name}", Estimator(LABELS, _BIAS[method])
            bundled = "" if settings.model else classifier.name

        if settings.lexicon or (settings.model and not scorer.probabilistic):
            table = reader.thesaurus.table.write_csv().encode()
            name += f"-{blake2s(table, digest_size=4).hexdigest()}"
        if method == "lexicon" and not settings.intensity:
            name += "-flat"
        return cls(name, method, reader, scorer, estimator, bundled)

    @property
    def uses_network(self) -> bool:
        return self.scorer.uses_network

    def probabilities(self, readings: pl.DataFrame) -> Vectors:
        return self.scorer.classify(readings).probabilities

    def contributions(self, readings: pl.DataFrame) -> pl.DataFrame:
        return self.scorer.contributions(readings)
