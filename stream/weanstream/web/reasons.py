"""Explains any stretch of an event from the samples that its windows keep, as an alert would."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from weanstream.alerts.dates import UNDATED
from weanstream.alerts.reasons import Question, SampleReader, answer, spread
from weanstream.alerts.timeline import Timeline
from weanstream.methods.model import Model
from weanstream.methods.shares import Floats
from weanstream.records import EMOTIONS
from weanstream.watchlist import Policy
from weanstream.web.answers import Bucket, Explanation, Why
from weanstream.web.history import History
from weanstream.web.mixes import bounds, total

_POLICY = Policy()


class Stretch(NamedTuple):
    start: int
    end: int
    compared: tuple[int, int]
    """The start and end whose baseline it takes: its own, or an alert's."""


def _sizes(history: History) -> Floats:
    return history.posts - history.tallies[:, 1]


def _baseline(history: History, start: int, end: int) -> History:
    earlier, length = history.between(UNDATED + 1, start), history.length
    timeline = Timeline(earlier.starts // length, _sizes(earlier))
    last = max(end - length, start) // length
    # The stretch may start inside a window, which then belongs to its baseline.
    first = max(start // length, timeline.slots[-1] + 1) if earlier else last
    rows = timeline.baseline(np.array([first]), np.array([last]), _POLICY.baseline_windows)
    enough = timeline.posts(rows)[0] >= _POLICY.min_posts
    return earlier[rows.low[0] :] if enough else earlier[:0]


def explain_stretches(
    model: Model,
    event: str,
    history: History,
    stretches: Sequence[Stretch],
    read: SampleReader,
) -> list[Explanation]:
    def read_dated(wanted: Mapping[str, Sequence[int]]) -> pl.DataFrame:
        return read(wanted).with_columns(time=pl.when(pl.col("time") != UNDATED).then("time"))

    pairs = [
        (history.between(start, end), _baseline(history, *compared))
        for start, end, compared in stretches
    ]
    starts = ([spread(side.starts, _sizes(side)) for side in pair] for pair in pairs)
    questions = [Question(event, stretch, baseline, EMOTIONS) for stretch, baseline in starts]
    found = iter(answer(model, questions, read_dated))
    return [
        Explanation(
            **total(window, model.estimator),
            **bounds(stretch.start, stretch.end),
            baseline=Bucket(**total(before, model.estimator), **bounds(before.start, before.end))
            if before
            else None,
            emotions={emotion: Why(*next(found)) for emotion in EMOTIONS},
        )
        for stretch, (window, before) in zip(stretches, pairs, strict=True)
    ]
