"""A model folder, loaded for one method. The four methods differ only in what is chosen here.

| Method   | A post's evidence      | Its links in the network | Scored by                |
|----------|------------------------|--------------------------|--------------------------|
| adaptive | prior and emoticons    | evidence and emoticons   | evidence and the network |
| prior    | prior and emoticons    | evidence and emoticons   | evidence                 |
| paper    | its emoticons' sum     | its evidence             | the network              |
| lexicon  | its words' intensities | its evidence, as shares  | evidence                 |
"""

from dataclasses import dataclass
from hashlib import blake2s
from typing import Protocol, Self

import numpy as np
import polars as pl

from weanstream.classifier import Classifier
from weanstream.methods.adaptive import Adaptive, emoticon_links
from weanstream.methods.lexicon import emotion_words, lexicon_vectors
from weanstream.methods.paper import Paper, with_neutral
from weanstream.methods.shares import Estimator
from weanstream.network.graph import Graph
from weanstream.network.words import NetworkFeatures, Solution, WordEmotions
from weanstream.records import EMOTIONS, LABELS, PROBABILITIES, Vectors
from weanstream.settings import MethodName, Scoring
from weanstream.text.bundled import bundled_models
from weanstream.text.lexicon import STRONGEST
from weanstream.text.reader import TextReader


class Solver(Protocol):
    def solve(self, graph: Graph, warm: WordEmotions) -> Solution: ...

    def combine(self, evidence: Vectors, features: NetworkFeatures) -> Vectors: ...


def as_shares(vectors: Vectors) -> Vectors:
    return np.asarray(vectors / vectors.sum(axis=1, keepdims=True))


@dataclass(frozen=True)
class Model:
    name: str
    """Changes with anything that changes a post's evidence."""
    method: MethodName
    reader: TextReader
    classifier: Classifier
    solver: Solver
    estimator: Estimator
    intensity: bool
    bundled: str = ""
    """The classifier's part of the name, if it came with the release."""

    @classmethod
    def load(cls, settings: Scoring) -> Self:
        folder = settings.model or bundled_models()
        method = settings.method
        reader = TextReader.load(folder, settings.lexicon)
        prior = Classifier.load(folder, reader)
        column = pl.col("emotion").cast(pl.String).replace_strict(EMOTIONS, range(len(EMOTIONS)))
        thesaurus = reader.thesaurus.table.select("word", column=column).unique(
            "word", keep="first"
        )
        trained = method in {"adaptive", "prior"}
        name = f"{method}-{prior.name}" if trained else method
        if settings.lexicon or (settings.model and not trained):
            table = reader.thesaurus.table.write_csv().encode()
            name += f"-{blake2s(table, digest_size=4).hexdigest()}"
        if method == "lexicon" and not settings.intensity:
            name += "-flat"
        return cls(
            name=name,
            method=method,
            reader=reader,
            classifier=prior,
            solver=Paper(thesaurus) if method == "paper" else Adaptive(thesaurus),
            estimator=Estimator(LABELS, 0.08) if trained else Estimator(PROBABILITIES),
            intensity=settings.intensity,
            bundled="" if settings.model else prior.name,
        )

    @property
    def uses_network(self) -> bool:
        """Whether the network has a say in a post's vector."""
        return self.method in {"adaptive", "paper"}

    @property
    def probabilistic(self) -> bool:
        return self.method in {"adaptive", "prior"}

    def evidence(self, readings: pl.DataFrame) -> Vectors:
        if self.method == "paper":
            return with_neutral(self._emoticons(readings))
        if self.method == "lexicon":
            return lexicon_vectors(readings, self.reader, self.intensity)
        return self.classifier.predict(readings)

    def links(self, evidence: Vectors, readings: pl.DataFrame) -> Vectors:
        if self.probabilistic:
            return emoticon_links(evidence, self._emoticons(readings))
        return as_shares(evidence) if self.method == "lexicon" else evidence

    def contributions(self, readings: pl.DataFrame) -> pl.DataFrame:
        """What each word adds to each label, before any network: row, word, LABELS.

        The untrained methods know a word's emotion from the thesaurus and the emoticon table.
        """
        if self.probabilistic:
            return self.classifier.contributions(readings)
        strength = pl.col("intensity") / STRONGEST if self.intensity else pl.lit(1)
        values = {
            label: (strength * (pl.col("emotion") == label)).cast(pl.Float32) for label in LABELS
        }
        return emotion_words(readings, self.reader).select("row", "word", **values)

    def _emoticons(self, readings: pl.DataFrame) -> Vectors:
        sums = self.reader.emoticons.sums
        return sums(readings["own_emoticons"]) + sums(readings["quoted_emoticons"])
