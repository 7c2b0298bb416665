"""The three tests, run on many windows at once. They know nothing of earlier alerts."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple, SupportsFloat, SupportsInt

import numpy as np
import polars as pl

from weanstream.alerts.pools import USUAL_DISPERSION, Floats, Past, Pool, angle, sample_size
from weanstream.methods.shares import Estimator
from weanstream.records import EMOTIONS
from weanstream.watchlist import Kind, Policy, Watchlist

SPANS = (1, 2, 3, 6)
"""How many windows, ending at the judged one, are pooled for a test."""
RECENT = 3
"""How many windows must be calm together."""

_NEGATIVE = np.isin(EMOTIONS, ("anger", "sad", "fear"))
_DRIFT = 0.012**2  # shares wander by this much however many posts there are
_LONE_WINDOW = 0.5  # more sigmas: most false alarms are one odd window, and the next one will tell
_ALONE = 0.75  # of `negative_share`, which one emotion must reach by itself
_SURGE_HISTORY = 3


class Sign(NamedTuple):
    """A test that a window passed. `level` and `line` are as in `state.Episode`."""

    kind: Kind
    emotion: int
    since: int
    baseline: float
    level: float
    line: float


class Look(NamedTuple):
    """One judged window."""

    start: int
    posts: int
    shares: list[float]  # as its event record has them
    recent: list[float]  # shares of evidence over the last RECENT windows
    recent_posts: float
    volume: float  # posts a window over the RECENT before it, which are complete
    usual: float
    signs: list[Sign]


def is_judged(watchlist: Watchlist) -> pl.Expr:
    """Whether a row of WINDOWS is large enough to start or end an alert."""
    gate = pl.lit(float(watchlist.default.gate))
    if watchlist.watches:
        gates = {event: float(policy.gate) for event, policy in watchlist.policies.items()}
        gate = pl.col("event").replace_strict(gates, default=gate, return_dtype=pl.Float64)
    return pl.col("start").is_not_null() & (sample_size() >= gate)


def reach(watchlist: Watchlist) -> int:
    """How many windows before a judged one can bear on it."""
    policies = (watchlist.default, *watchlist.policies.values())
    return max(SPANS) + max(policy.baseline_windows for policy in policies)


def look(
    windows: pl.DataFrame,
    judged: pl.Expr,
    firing: Collection[str],
    length: int,
    watchlist: Watchlist,
    estimator: Estimator,
) -> dict[str, list[Look]]:
    """The `judged` rows of dated WINDOWS, in order, for events that are `firing` or show a sign."""
    windows = windows.filter(sample_size() > 0).sort("event", "start")
    rows = np.flatnonzero(windows.select(judged).to_series().to_numpy())
    if not len(rows):
        return {}
    events = windows["event"].gather(rows).to_list()
    past = Past(windows, rows, length)
    limits = _Limits([watchlist.policy(event) for event in events])
    window, recent = past.pool(0, 1), past.pool(0, RECENT)
    before = past.pool(1, limits.baseline_windows)
    usual = before.posts / np.maximum(before.windows, 1)
    shares = window.reported(estimator)

    signs: dict[int, list[Sign]] = defaultdict(list)
    for row, sign in (
        *_rises(past, limits, shares, estimator),
        *_negatives(past, limits, shares, estimator),
        *_surges(past, limits, shares, estimator, before, usual),
    ):
        signs[row].append(sign)

    wanted = {events[row] for row in signs}.union(firing)
    kept = [row for row, event in enumerate(events) if event in wanted]
    volume = past.pool(1, RECENT).posts / RECENT
    columns = (past.starts, window.posts.astype(int), shares, recent.shares, recent.posts)
    values = zip(*(column[kept].tolist() for column in (*columns, volume, usual)), strict=True)
    looks = defaultdict(list)
    for row, figures in zip(kept, values, strict=True):
        looks[events[row]].append(Look._make((*figures, signs.get(row, []))))
    return looks


class _Limits:
    """The policy of each judged window, as columns."""

    def __init__(self, policies: Sequence[Policy]) -> None:
        distinct = {id(policy): policy for policy in policies}
        place = {key: index for index, key in enumerate(distinct)}
        rows = np.array([place[id(policy)] for policy in policies])
        each = distinct.values()
        self.min_posts = np.array([p.min_posts for p in each])[rows]
        self.min_rise = np.array([p.min_rise for p in each])[rows]
        self.sigmas = np.array([p.sigmas for p in each])[rows]
        self.negative_share = np.array([p.negative_share for p in each])[rows]
        self.surge_factor = np.array([p.surge_factor for p in each])[rows]
        self.surge_posts = np.array([p.surge_posts for p in each])[rows]
        self.baseline_windows = np.array([p.baseline_windows for p in each])[rows]
        self.emotions = np.array([[e in p.emotions for e in EMOTIONS] for p in each])[rows]
        self.wants = {
            kind: np.array([kind in p.kinds for p in each])[rows]
            for kind in ("rise", "negative", "surge")
        }


def _rises(
    past: Past, limits: _Limits, shares: Floats, estimator: Estimator
) -> Iterator[tuple[int, Sign]]:
    """An emotion is above its baseline, beyond chance and by enough to matter."""
    spans = np.array(SPANS)[:, None]
    now, before = past.pool(0, spans), past.pool(spans, limits.baseline_windows)
    noise = np.maximum(before.dispersion * (now.variance + before.variance), before.wander) + _DRIFT
    sigmas = (angle(now.shares) - angle(before.shares)) / np.sqrt(noise)
    sigmas[0] -= _LONE_WINDOW
    sigmas[np.minimum(now.posts, before.posts) < limits.min_posts] = 0
    watched = limits.emotions & limits.wants["rise"][:, None]
    rows, emotions = np.nonzero(watched & (sigmas.max(axis=0) >= limits.sigmas[:, None]))
    best = sigmas[:, rows, emotions].argmax(axis=0)
    baselines = before.take(best, rows).reported(estimator)
    for row, emotion, span, reported in zip(rows, emotions, best, baselines, strict=True):
        if shares[row, emotion] - reported[emotion] >= limits.min_rise[row]:
            level, base = now.shares[span, row, emotion], before.shares[span, row, emotion]
            line = base + min(level - base, limits.min_rise[row]) / 2
            since = now.first[span, row]
            yield int(row), _sign("rise", emotion, since, reported[emotion], level, line)


def _negatives(
    past: Past, limits: _Limits, shares: Floats, estimator: Estimator
) -> Iterator[tuple[int, Sign]]:
    """The event has been negative all along, so it has no calm baseline to rise from."""
    whole = past.pool(0, limits.baseline_windows)
    watched = limits.emotions & _NEGATIVE

    def strength(of: Floats, rows: slice | list[int] = slice(None)) -> Floats:
        negative = of * watched[rows]
        together: Floats = np.maximum(negative.sum(axis=1), negative.max(axis=1) / _ALONE)
        return together

    # Beyond chance means beyond two thirds of the limit; the limit itself is checked afterwards.
    noise = USUAL_DISPERSION * whole.variance[:, 0] + _DRIFT
    sigmas = (angle(strength(whole.shares)) - angle(limits.negative_share * 2 / 3)) / np.sqrt(noise)
    passed = limits.wants["negative"] & (whole.posts >= limits.min_posts)
    passed &= (sigmas >= limits.sigmas) & (strength(shares) >= limits.negative_share)
    rows = np.flatnonzero(passed).tolist()
    all_along = strength(whole.take(rows).reported(estimator), rows)
    leaders = (whole.shares * watched).argmax(axis=1)
    for row, overall in zip(rows, all_along.tolist(), strict=True):
        if overall >= limits.negative_share[row]:
            level = whole.shares[row, leaders[row]]
            line = min(level, limits.negative_share[row]) / 2
            yield row, _sign("negative", leaders[row], whole.first[row], 0, level, line)


def _surges(
    past: Past,
    limits: _Limits,
    shares: Floats,
    estimator: Estimator,
    before: Pool,
    usual: Floats,
) -> Iterator[tuple[int, Sign]]:
    """Volume is a multiple of the usual, which leaves out empty windows: crawlers pause."""
    needed = np.maximum(limits.surge_posts, limits.surge_factor * usual)
    passed = limits.wants["surge"] & (before.windows >= _SURGE_HISTORY)
    rows = np.flatnonzero(passed & (past.pool(0, 1).posts >= needed)).tolist()
    for row, reported in zip(rows, before.take(rows).reported(estimator), strict=True):
        leader = shares[row].argmax()
        yield row, _sign("surge", leader, past.starts[row], reported[leader], 0, 0)


def _sign(kind: Kind, emotion: SupportsInt, since: SupportsInt, *shares: SupportsFloat) -> Sign:
    return Sign(kind, int(emotion), int(since), *map(float, shares))
