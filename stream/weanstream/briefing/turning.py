"""Turning points: the cut of an event's time into phases that best explains its windows.

Within a phase, posts come at one rate with one mix of emotions and one of words. Optimal
partitioning finds the likeliest cut for each number of phases, and one more must earn its place.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import xlogy

from weanstream.records import BEIJING_OFFSET, LABELS
from weanstream.settings import DAY, HOUR

MOST_PHASES = 6

_STEPS = 240
_SMALLEST_SHARE, _FEWEST_POSTS = 0.04, 20
_TERMS, _SUBJECT = 60, 0.2
"""How many words are followed, and what they count for beside emotion."""
_VOLUME = 0.05
"""Posts come in cascades, so a count of them is far less sure than Poisson's law has it."""
_GAIN, _GAIN_PER_POST = 12, 0.003
"""The log-likelihood that a further phase must add: over chance, and enough to be worth telling."""
_AWAKE = np.array([6, 4, 2, 1.5, 1, 1.5, 3, 5, 8, *[10] * 14, 9]) / 10
"""A rough level of posting in each hour of Beijing's day, so that a night is no phase."""

Floats = NDArray[np.float64]


def turning_points(windows: pl.DataFrame, length: int, uses: pl.DataFrame) -> list[int]:
    """The start of each phase, from `Corpus.windows` and the time, term and weight of each use."""
    if windows.is_empty():
        return []
    starts, posts = windows["start"].to_numpy(), windows["posts"].to_numpy().astype(float)
    total = posts.sum()
    before = np.cumsum(posts) - posts
    # A phase may begin after every so many posts, and after each of the longest silences.
    even = np.unique(before * _STEPS // total, return_index=True)[1]
    silences = np.argsort(-np.diff(starts), kind="stable")[: _STEPS // 4] + 1
    firsts = np.union1d(even, silences).astype(np.intp)
    counts = _between(np.add.reduceat(posts, firsts))
    emotion = _mixture_fit(np.add.reduceat(windows.select(LABELS).to_numpy(), firsts))
    subject = _mixture_fit(_term_counts(uses, starts[firsts]))
    # The silence before a step belongs to the phase before, so a phase begins with its first post.
    edges = _waking_time(np.append(starts[firsts], starts[-1] + length))
    # Stray early posts and replies that trail by months would otherwise decide the rates.
    first, last = np.searchsorted(counts[0], [0.02 * total, 0.98 * total]).tolist()
    edges = np.clip(edges, edges[first - 1], edges[last])
    hours = np.maximum(edges[None, :] - edges[:, None], length / HOUR / 10)
    fit = emotion + _SUBJECT * subject + _VOLUME * xlogy(counts, counts / hours)
    fit[counts < min(total, max(_SMALLEST_SHARE * total, _FEWEST_POSTS))] = -np.inf
    cuts = _best_cuts(fit, _GAIN + _GAIN_PER_POST * total)
    return [int(start) for start in starts[firsts[cuts]]]


def _term_counts(uses: pl.DataFrame, starts: NDArray[np.int64]) -> Floats:
    """Uses of the commonest terms in each step."""
    counts = uses["term"].value_counts().sort("count", "term", descending=True)
    common = counts.head(_TERMS).with_row_index("column")
    uses = uses.drop_nulls("time").join(common, on="term", maintain_order="left")
    steps = (np.searchsorted(starts, uses["time"].to_numpy(), side="right") - 1).clip(0)
    found = np.zeros((len(starts), _TERMS))
    np.add.at(found, (steps, uses["column"].to_numpy()), uses["weight"].to_numpy())
    return found


def _mixture_fit(steps: Floats) -> Floats:
    """At [i, j], the log-likelihood of those steps' counts under one set of proportions."""
    whole = _between(steps.sum(axis=1))
    parts = (_between(column) for column in steps.T)
    return np.asarray(sum(xlogy(part, part) for part in parts) - xlogy(whole, whole))


def _between(steps: Floats) -> Floats:
    """At [i, j], the sum of the steps from i up to j; zero where j is not after i."""
    running = np.concatenate([np.zeros_like(steps[:1]), np.cumsum(steps, axis=0)])
    return np.asarray(np.maximum(running[None, :] - running[:, None], 0))


def _waking_time(times: NDArray[np.int64]) -> Floats:
    days, within = np.divmod(times + BEIJING_OFFSET, DAY)
    passed = np.interp(within / HOUR, np.arange(25), np.append(0, np.cumsum(_AWAKE)))
    return np.asarray(days * _AWAKE.sum() + passed)


def _best_cuts(fit: Floats, penalty: float) -> list[int]:
    """The first step of each phase, where fit[i, j] is the worth of a phase from i up to j."""
    best, paths = fit[0], [[0] for _ in fit]
    options = [(best[-1], paths[-1])]
    for added in range(1, MOST_PHASES):
        extended = best[:, None] + fit
        best = extended.max(axis=0)
        paths = [[*paths[last], int(last)] for last in extended.argmax(axis=0)]
        options.append((best[-1] - added * penalty, paths[-1]))
    return max(options, key=lambda option: option[0])[1]
