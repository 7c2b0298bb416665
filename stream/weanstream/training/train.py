"""Builds a classifier from labelled posts, the project's own texts and a teacher's labels."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from weanstream.classifier import Classifier, says_something
from weanstream.classifier.grammar import Grammar
from weanstream.classifier.passages import Passages
from weanstream.classifier.weights import Weights
from weanstream.errors import InputError
from weanstream.records import Vectors
from weanstream.text.bundled import bundled_models
from weanstream.text.reader import TextReader
from weanstream.training import corpus, written
from weanstream.training.distil import Taught
from weanstream.training.examples import Source, TrainingSet, cross_entropy
from weanstream.training.fit import blank_weights, fit

_TABLES = ("emoticons.tsv", "thesaurus.tsv")

# What a text of each source counts for, chosen on the held-out sets.
_LABELLED = {corpus.COMMENTS: 1.5, "smp-usual": 1.5, "smp-virus": 1.5, "nlpcc": 2.0}
_OTHER_LABELLED = 0.7
_NO_OFFSET = (corpus.COMMENTS, "smp-usual")
"""General posts are scored too. Their offset would cost them macro-F1, and gain comments none."""
_GENERATED = 0.3
_WRITTEN = 1.5
_TAUGHT = 0.7
_USUAL_POSTS = 10_000


@dataclass(frozen=True)
class Trained:
    weights: Weights
    summary: str
    """How it does on posts that it was not trained on."""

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
    """A new classifier from a data folder, calibrated on held-out comments if it has any."""
    held_out = corpus.comments(folder, "tune")
    if held_out.is_empty():
        held_out = pl.concat(corpus.held_out_sets(folder).values())
    grammar = written.build_grammar(reader.thesaurus)
    examples = TrainingSet.of(_sources(folder, reader, grammar, taught), reader)
    report(f"Fitting to {len(examples.texts):,} texts.")
    weights = fit(blank_weights(grammar, reader.emoticons.table["emoticon"]), examples)

    checks = TrainingSet.of([Source.labelled(held_out.drop("second"))], reader)
    weights = weights.scaled(_best_scale(checks.scores(weights), checks.targets))
    classifier = Classifier(weights, reader, "")
    usual = classifier.predict(reader.read(_usual_texts(folder, held_out)))
    mix = usual[says_something(usual)].mean(axis=0)
    chosen = classifier.predict(reader.read(held_out["text"])).argmax(axis=1)
    right = corpus.allowed_labels(held_out["label"])[np.arange(len(chosen)), chosen].mean()
    summary = f"Right on {right:.1%} of {len(chosen):,} held-out posts."
    return Trained(replace(weights, mix=mix), summary)


def _usual_texts(folder: Path, otherwise: pl.DataFrame) -> pl.Series:
    """An even sample of each stream. Labelled comments will not do: unclear ones were preferred."""
    posts = corpus.training_posts(folder).sample(fraction=1, shuffle=True, seed=0)
    posts = posts.filter(pl.int_range(pl.len()).over("stream") < _USUAL_POSTS)
    return (posts if len(posts) else otherwise)["text"]


def _sources(
    folder: Path, reader: TextReader, grammar: Grammar, taught: Taught | None
) -> list[Source]:
    sets = {name: posts for name, posts in corpus.training_sets(folder).items() if len(posts)}
    sources = []
    for name, posts in sets.items():
        source = Source.labelled(posts, _LABELLED.get(name, _OTHER_LABELLED))
        if name not in _NO_OFFSET:
            # Learnt as the meaning of 口罩 or 武汉, a set's mix would hold any such event near it.
            offset = np.log(_mix(posts) / _mix(sets["smp-usual"]))
            source = replace(source, offsets=np.tile(offset, (len(posts), 1)))
        sources.append(source)
    sources.append(written.generated_texts(reader.thesaurus, _GENERATED))
    sources.append(Source.labelled(written.written_posts(), _WRITTEN))
    if taught:
        # The teacher often misses negation and takes names for feelings, and must not teach that.
        sound = ~grammar.parse(Passages.of(reader.read(taught.texts)["own"])).subtle
        sources.append(Source(taught.texts.filter(sound), taught.probabilities[sound], _TAUGHT))
    return sources


def _mix(posts: pl.DataFrame) -> Vectors:
    """Love and joy each get their sum, since SMP2020 does not tell them apart."""
    counts = corpus.allowed_labels(posts["label"]).sum(axis=0) + 1
    counts[:2] = posts["label"].is_in(["love", "joy", corpus.HAPPY]).sum() + 1
    return np.asarray(counts / len(posts), np.float32)


def _best_scale(scores: Vectors, targets: Vectors) -> float:
    """The factor on held-out scores that calibrates them: one over the temperature."""
    factors = np.linspace(0.5, 1.5, 51).tolist()
    return float(min(factors, key=lambda x: cross_entropy(scores * x, targets)[0].sum()))
