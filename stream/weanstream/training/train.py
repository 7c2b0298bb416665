"""Builds a prior from labelled posts, the project's own texts and a teacher's labels."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from weanstream.classifier import Classifier
from weanstream.classifier.grammar import Grammar
from weanstream.classifier.passages import Passages
from weanstream.classifier.weights import Weights
from weanstream.errors import InputError
from weanstream.records import LABELS, Vectors
from weanstream.text.bundled import bundled_models
from weanstream.text.reader import TextReader
from weanstream.training import corpus, written
from weanstream.training.distant import emoticon_labelled
from weanstream.training.distil import Taught
from weanstream.training.fit import blank_weights, fit
from weanstream.training.lessons import Lessons, Source, cross_entropy

_TABLES = ("emoticons.tsv", "thesaurus.tsv")

# What a text of each source counts for, chosen on the held-out sets.
_LABELLED = {"smp-usual": 1.0, "smp-virus": 2.0, "nlpcc": 3.0}
_GENERATED = 0.3
_WRITTEN = 2.0
_TAUGHT = 0.7
_EMOTICON_LABELLED = 0.5
_TAUGHT_LOVE = 0.3
"""The teacher saw three loves for each joy, so its odds of love against joy are cut by this."""
_COVID = "疫|肺炎|武汉|口罩|病毒|冠状|隔离|确诊|医护|野味|钟南山"
_LEAN = {"sad": 0.15, "surprise": 0.2, "neutral": -0.1}
"""Added to the bias. The likeliest label is too seldom a rare one for the best macro-F1."""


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
            self.weights.save(folder)
        except OSError as error:
            raise InputError(f"cannot write the model to {folder}: {error.strerror}") from error


def rebuild(
    folder: Path, reader: TextReader, taught: Taught | None, report: Callable[[str], None]
) -> Trained:
    """A new prior from a data folder, calibrated on the folder's held-out posts."""
    sets = corpus.labelled_sets(folder, held_out=True)
    held_out = pl.concat(sets.values())
    grammar = written.build_grammar(reader.thesaurus)
    lessons = Lessons.of(_sources(folder, reader, grammar, taught), reader)
    report(f"Fitting to {len(lessons.texts):,} texts.")
    weights = fit(blank_weights(grammar, reader.emoticons.table["emoticon"]), lessons)

    checks = Lessons.of([Source.labelled(held_out)], reader)
    weights = weights.scaled(_best_scale(checks.scores(weights), checks.targets))
    weights.table[-1] += [_LEAN.get(label, 0) for label in LABELS]
    prior = Classifier(weights, reader, "")
    vectors = {name: prior.predict(reader.read(posts["text"])) for name, posts in sets.items()}
    return Trained(weights, np.vstack(list(vectors.values())), held_out["label"])


def _sources(
    folder: Path, reader: TextReader, grammar: Grammar, taught: Taught | None
) -> list[Source]:
    sets = corpus.labelled_sets(folder, held_out=False)
    labelled = {
        name: Source.labelled(corpus.narrow_happy(posts), _LABELLED[name])
        for name, posts in sets.items()
    }
    # The COVID-19 set has its own mix of labels. Learnt as the meaning of 口罩 or 武汉, that mix
    # would hold the shares of any such event near it.
    virus = labelled["smp-virus"]
    shift = np.log(_mix(sets["smp-virus"]) / _mix(sets["smp-usual"]))
    labelled["smp-virus"] = replace(virus, offsets=np.tile(shift, (len(virus.texts), 1)))
    sources = list(labelled.values())
    sources.append(written.generated_texts(reader.thesaurus, _GENERATED))
    sources.append(Source.labelled(written.written_posts(), _WRITTEN))
    if (folder / "streams").is_dir():
        sources.append(emoticon_labelled(folder, reader, _EMOTICON_LABELLED))
    if taught:
        # The teacher often misses negation and takes names for feelings, and must not teach that.
        sound = ~grammar.parse(Passages.of(reader.read(taught.texts)["own"])).subtle
        targets = taught.probabilities[sound]
        love, joy = targets[:, :2].T
        moved = love * joy * (1 - _TAUGHT_LOVE) / (love * _TAUGHT_LOVE + joy + 1e-9)
        targets[:, 0] -= moved
        targets[:, 1] += moved
        texts = taught.texts.filter(sound)
        offsets = texts.str.contains(_COVID).to_numpy()[:, None] * shift
        sources.append(Source(texts, targets, _TAUGHT, offsets))
    return sources


def _mix(posts: pl.DataFrame) -> Vectors:
    counts = corpus.allowed_labels(posts["label"]).sum(axis=0) + 1
    return np.asarray(counts / len(posts), np.float32)


def _best_scale(scores: Vectors, targets: Vectors) -> float:
    """The factor on held-out scores that calibrates them: one over the temperature."""
    factors = np.linspace(0.5, 1.5, 51).tolist()
    return float(min(factors, key=lambda x: cross_entropy(scores * x, targets)[0].sum()))
