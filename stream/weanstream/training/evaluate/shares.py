"""The error of `shares` where the truth is known: in labelled events, and in uneven mixes."""

import msgspec
import numpy as np
import polars as pl

from weanstream.methods.shares import Floats, Shares, positive_share
from weanstream.pipeline.aggregate import totals
from weanstream.pipeline.engine import Engine
from weanstream.records import LABELS, PROBABILITIES
from weanstream.training.evaluate.bootstrap import Figure, Rows, mean
from weanstream.training.evaluate.labels import Classes
from weanstream.training.evaluate.scored import score_as_wholes

MIX_POSTS = 800
EVENT_POSTS = 50
"""Fewer labels than this say too little of an event's true shares."""
_MIXES = 60


class ShareScores(msgspec.Struct):
    mix_posts: int
    """The mean size of a mix or event."""
    error: Figure
    """Mean absolute error over the mixes or events, and the classes."""
    positive_error: Figure
    """NaN, or null in JSON, if no label is positive or negative."""
    uncorrected_error: float
    """That of the posts' own probabilities, before their event has a say."""
    uncorrected_positive_error: float
    coverage: float
    """How often a class's 95% interval holds its true share. `happy` has no interval."""
    interval_width: float


def event_scores(engine: Engine, scored: pl.DataFrame, seed: int) -> ShareScores | None:
    """From scored posts with a `truth`. None if no event has enough of them."""
    members = scored.explode("events").filter(pl.len().over("events") >= EVENT_POSTS)
    return _share_scores(engine, members, seed) if len(members) else None


def mix_scores(
    engine: Engine, observed: pl.DataFrame, seed: int, size: int = MIX_POSTS
) -> ShareScores:
    """Each mix is an event, drawn with replacement. Every set of class shares is equally likely."""
    truth, rng = Classes.of(observed["truth"]).truth, np.random.default_rng(seed)
    posts = np.bincount(truth)
    weights = rng.exponential(size=(_MIXES, len(posts))) * (posts > 0)
    counts = rng.multinomial(size, weights / weights.sum(axis=1, keepdims=True))
    wanted = np.repeat(np.tile(np.arange(len(posts)), _MIXES), counts.ravel())
    name = (pl.row_index() // size).cast(pl.String)
    mixes = observed[_draw(truth, wanted, rng)].with_columns(
        events=pl.concat_list(name), time=pl.lit(None, pl.Int64)
    )
    return _share_scores(engine, score_as_wholes(engine, mixes).explode("events"), seed)


def _draw(truth: Rows, wanted: Rows, rng: np.random.Generator) -> Rows:
    """A random post of each wanted class."""
    posts = np.bincount(truth)
    first = np.cumsum(posts) - posts
    return np.argsort(truth, kind="stable")[first[wanted] + rng.integers(posts[wanted])]


def _share_scores(engine: Engine, members: pl.DataFrame, seed: int) -> ShareScores:
    classes = Classes.of(members["truth"])
    group = members["events"].rank("dense").to_numpy() - 1
    counts = np.zeros((group.max() + 1, len(classes.names)))
    np.add.at(counts, (group, classes.truth), 1)
    truth = counts / counts.sum(axis=1, keepdims=True)

    sums, estimator = totals(members, "events").sort("events"), engine.model.estimator
    found = estimator.of(sums)
    plain = estimator.of(
        sums.with_columns(pl.col(a).alias(b) for a, b in zip(PROBABILITIES, LABELS, strict=True))
    )
    single = (classes.merge.sum(axis=0) == 1) & truth.any(axis=0)
    low, high = (bound @ classes.merge[:, single] for bound in (found.low, found.high))
    error, positive_error = (mean(each, seed) for each in _errors(classes, truth, found))
    plain_error, plain_positive = (mean(each, seed) for each in _errors(classes, truth, plain))
    return ShareScores(
        len(members) // len(truth),
        error,
        positive_error,
        plain_error.value,
        plain_positive.value,
        coverage=float(((low <= truth[:, single]) & (truth[:, single] <= high)).mean()),
        interval_width=float((high - low).mean()),
    )


def _errors(classes: Classes, truth: Floats, found: Shares) -> tuple[Floats, Floats]:
    """Of each group's shares, and of its positive share. An undefined one counts as a half."""
    merge = classes.merge
    gaps = np.abs(found.shares @ merge - truth)[:, truth.any(axis=0)]
    true_positive = positive_share(truth @ (merge / merge.sum(axis=0)).T)
    positive = np.abs(np.nan_to_num(found.positive, nan=0.5) - true_positive)
    defined = positive[~np.isnan(positive)]
    return gaps.mean(axis=1), defined if len(defined) else positive
