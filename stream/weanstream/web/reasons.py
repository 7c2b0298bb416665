"""Explains any stretch of an event from the samples that its windows keep."""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from weanstream.alerts.explain import Case, explain_cases
from weanstream.methods.model import Model
from weanstream.pipeline.aggregate import SAMPLE_SIZE
from weanstream.records import EMOTIONS, SAMPLES
from weanstream.watchlist import Policy
from weanstream.web.answers import Bucket, Explanation, Why
from weanstream.web.history import UNDATED, History
from weanstream.web.mixes import bounds, total

_BASELINE_LENGTHS = Policy().baseline_windows
_BASELINE_POSTS, _FEWEST_POSTS = 100, 20
_POSTS_FETCHED = 4_000


def _baseline(history: History, start: int, end: int) -> History:
    """The time before a stretch, going further back on a sparse event to find enough posts."""
    earlier = history.between(UNDATED + 1, start)
    after = earlier.size - np.cumsum(earlier.posts)
    recent = earlier.starts >= start - _BASELINE_LENGTHS * (end - start)
    return earlier[(recent | (after < _BASELINE_POSTS)) & (earlier.size >= _FEWEST_POSTS)]


def _spread(history: History) -> list[int]:
    """The starts of a bounded number of windows, spaced evenly among the posts."""
    kept = np.minimum(history.posts, SAMPLE_SIZE).sum()
    windows = SAMPLE_SIZE if kept <= _POSTS_FETCHED else _POSTS_FETCHED // SAMPLE_SIZE
    marks = (np.arange(windows) + 0.5) * history.size / windows
    chosen = (
        history[np.unique(np.searchsorted(np.cumsum(history.posts), marks))] if history else history
    )
    return list(chosen.starts.tolist())


def explain_stretches(
    model: Model,
    history: History,
    stretches: Sequence[tuple[int, int]],
    samples_of: Callable[[list[int]], pl.DataFrame],
) -> list[Explanation]:
    """One for each start and end. `samples_of` gives the SAMPLES of some windows."""
    pairs = [(history.between(*stretch), _baseline(history, *stretch)) for stretch in stretches]
    starts = [[_spread(side) for side in pair] for pair in pairs]
    wanted = sorted({start for pair in starts for side in pair for start in side})
    posts = samples_of(wanted) if wanted else SAMPLES.to_frame()
    posts = posts.with_columns(time=pl.when(pl.col("time") != UNDATED).then("time"))
    cases = []
    for pair in starts:
        window, baseline = (posts.filter(pl.col("start").is_in(side)) for side in pair)
        cases += [Case(window, baseline, emotion) for emotion in EMOTIONS]
    found = iter(explain_cases(model, cases))
    return [
        Explanation(
            **total(window, model.estimator),
            **bounds(*stretch),
            baseline=Bucket(**total(before, model.estimator), **bounds(before.start, before.end))
            if before
            else None,
            emotions={emotion: Why(*next(found)) for emotion in EMOTIONS},
        )
        for stretch, (window, before) in zip(stretches, pairs, strict=True)
    ]
