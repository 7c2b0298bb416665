"""Fine-tunes a classifier on a user's own labelled posts, as far as held-out labels bear it out.

A few hundred posts cannot teach the language, so they only correct a model that has learnt it.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from weanstream.classifier import Classifier, softmax
from weanstream.classifier.weights import Weights
from weanstream.errors import InputError
from weanstream.methods.adaptive import Adaptive
from weanstream.methods.model import Model
from weanstream.network.slices import LINKS
from weanstream.pipeline.engine import Engine
from weanstream.records import LABELS, PROBABILITIES, Vectors
from weanstream.settings import Scoring, Windows
from weanstream.training import corpus, written
from weanstream.training.evaluate.labels import Classes
from weanstream.training.evaluate.scored import score_as_wholes
from weanstream.training.examples import Source, TrainingSet
from weanstream.training.fit import fit
from weanstream.training.train import Trained

_FOLDS = 5
_WEIGHT = 1.0
_REHEARSAL = 0.5
_Z = 1.5
_STEPS = (0.25, 0.5, 1.0)
"""How much of the fitted correction to try."""


class _Scores(NamedTuple):
    right: NDArray[np.bool_]
    share_error: float

    def beats(self, other: "_Scores") -> bool:
        """More labels right than chance would give (a sign test), and shares no further off."""
        gain, changed = self.right.sum() - other.right.sum(), (self.right != other.right).sum()
        return bool(gain > _Z * np.sqrt(changed)) and self.share_error <= other.share_error + 0.002


def fine_tune(base: Weights, posts: pl.DataFrame) -> Trained:
    """POSTS with a `label`. Each is trained on, and scored by a fit without its fold."""
    engine = _engine(base)
    reader = engine.model.reader
    readings = reader.read(posts["text"])
    # Copies of a text share a fold, or they would vouch for each other.
    texts = (readings["own"] + readings["quoted"]).rank("dense").to_numpy()
    if texts.max(initial=0) < _FOLDS:
        raise InputError(f"training needs at least {_FOLDS} posts with different words")

    observed = engine.observe(posts.rename({"label": "truth"}))
    alone = _logs(observed.select(PROBABILITIES).to_numpy())
    # Each event's mix already reaches its posts. Learnt here as well, it would count twice.
    offsets = _logs(score_as_wholes(engine, observed).select(LABELS).to_numpy()) - alone
    targets = corpus.targets(posts)
    # Rehearsing the model's own readings of other texts keeps it from forgetting them.
    others = written.written_posts()["text"]
    rehearsal = Source(others, engine.model.probabilities(reader.read(others)), _REHEARSAL)

    def corrected(rows: NDArray[np.bool_], step: float = 1) -> Weights:
        own = Source(posts["text"].filter(rows), targets[rows], _WEIGHT, offsets=offsets[rows])
        return fit(base, TrainingSet.of([own, rehearsal], reader), step)

    change = -alone
    for fold in range(_FOLDS):
        held = texts % _FOLDS == fold
        change[held] += _logs(
            Classifier(corrected(~held), reader, "").predict(readings.filter(held))
        )
    tried = {
        step: _scores(engine, observed, softmax(alone + step * change)) for step in (0, *_STEPS)
    }
    better = [step for step in _STEPS if tried[step].beats(tried[0])]
    step = max(better, key=lambda step: tried[step].right.sum(), default=0)
    weights = corrected(np.ones(len(posts), np.bool_), step) if step else base
    return Trained(weights, _summary(len(posts), tried[0], tried[step], changed=step > 0))


def _engine(weights: Weights) -> Engine:
    model = Model.load(Scoring())
    assert isinstance(model.scorer, Adaptive)
    scorer = replace(model.scorer, classifier=Classifier(weights, model.reader, ""))
    return Engine(replace(model, scorer=scorer), Windows())


def _logs(vectors: Vectors) -> Vectors:
    return np.asarray(np.log(vectors + np.float32(1e-4)))


def _scores(engine: Engine, observed: pl.DataFrame, probabilities: Vectors) -> _Scores:
    shown = pl.DataFrame(np.tile(probabilities, 2), PROBABILITIES + LINKS, orient="row")
    scored = score_as_wholes(engine, observed.with_columns(*shown))
    classes = Classes.of(observed["truth"])
    vectors = scored.select(LABELS).to_numpy() @ classes.merge
    truth = np.eye(len(classes.names))[classes.truth]
    return _Scores(
        right=classes.chosen(scored["label"]) == classes.truth,
        share_error=float(np.abs((vectors - truth).mean(axis=0)).mean()),
    )


def _summary(count: int, before: _Scores, after: _Scores, *, changed: bool) -> str:
    lines = [
        f"On each of {count:,} held-out posts, scored by a model that did not see it:",
        f"  labels right         {before.right.mean():.1%} before, {after.right.mean():.1%} after",
        f"  mean error of shares {before.share_error:.3f} before, {after.share_error:.3f} after",
    ]
    if not changed:
        lines.append("These labels did not improve the model, so it is written unchanged.")
    return "\n".join(lines)
