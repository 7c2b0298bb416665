"""Alerts for a file, whose windows come complete and in order. Time is what the windows say."""

import math
from typing import TYPE_CHECKING, NamedTuple

import polars as pl

from weanstream.alerts.detect import longest_baseline, observe
from weanstream.alerts.episodes import Activity, Episodes, Transition, memory
from weanstream.alerts.reasons import with_reasons
from weanstream.alerts.record import Alert
from weanstream.alerts.state import AlertState
from weanstream.alerts.timeline import BASELINE_POSTS, LONGEST_SPAN, horizon, reach, sample_size
from weanstream.methods.shares import Estimator
from weanstream.pipeline.stories import StoryWords
from weanstream.records import SAMPLES, WINDOWS
from weanstream.settings import Windows
from weanstream.watchlist import Watchlist

if TYPE_CHECKING:
    from weanstream.methods.model import Model

SAMPLED = ("event", "start", "id", "time", "text")
"""What reasons need of SAMPLES."""


class Unexplained(NamedTuple):
    """Records that only lack their reasons. Any thread or process can add those."""

    transitions: list[Transition]
    windows: pl.DataFrame
    samples: pl.DataFrame
    stories: StoryWords

    def explained(self, model: "Model") -> list[Alert]:
        return with_reasons(
            model, self.transitions, self.windows, lambda _: self.samples, self.stories
        )


class AlertScan:
    """Between calls it keeps the windows and samples of baselines, and the recent alert states."""

    def __init__(
        self,
        estimator: Estimator,
        windows: Windows,
        watchlist: Watchlist,
        stories: StoryWords | None = None,
    ) -> None:
        self._stories = stories or {}
        self._estimator, self._watchlist, self._length = estimator, watchlist, windows.window
        self._windows, self._posts = WINDOWS.to_frame(), SAMPLES.to_frame().select(SAMPLED)
        self._states: dict[str, AlertState] = {}
        self._activity = Activity()
        self._kept = 0

    def advance(self, windows: pl.DataFrame, posts: pl.DataFrame) -> Unexplained:
        """Judge these WINDOWS, given samples of their posts: the SAMPLED columns, and perhaps the
        PROBABILITIES that the model finds in each text.
        """
        windows = windows.select(WINDOWS.names()).drop_nulls("start")
        if windows.is_empty():
            return Unexplained([], windows, posts, {})
        starts = windows["start"].to_numpy()
        self._forget(int(starts.min()))
        self._activity = self._activity.including(starts)
        self._windows = pl.concat([self._windows, windows], rechunk=True)
        self._posts = pl.concat([self._posts, posts], how="diagonal")
        known = self._windows.filter(pl.col("event").is_in(windows["event"].unique().implode()))
        transitions = self._follow(known, pl.col("start") >= starts.min())
        transitions.sort(key=lambda each: (each.start, each.alert.event))
        fired = pl.col("event").is_in([each.alert.event for each in transitions if each.detection])
        return Unexplained(
            transitions, known.filter(fired), self._posts.filter(fired), self._stories
        )

    def _follow(self, windows: pl.DataFrame, due: pl.Expr) -> list[Transition]:
        length, watchlist = self._length, self._watchlist
        followed = [event for event, state in self._states.items() if state.firing or state.lapsed]
        seen = observe(windows, due, followed, length, watchlist, self._estimator, self._stories)
        transitions: list[Transition] = []
        for event in dict.fromkeys([*seen, *followed]):
            state = self._states.setdefault(event, AlertState())
            episodes = Episodes(event, state, watchlist.policy(event), length, self._activity)
            transitions += episodes.follow(seen.get(event, ()), math.inf)
        return transitions

    def _forget(self, first: int) -> None:
        """Drop what no window from `first` on can need, each time the rows held have doubled."""
        if len(self._windows) + len(self._posts) <= 2 * self._kept:
            return
        age, baseline = (first - pl.col("start")) // self._length, longest_baseline(self._watchlist)
        size = sample_size() * (age >= LONGEST_SPAN)
        later = size.cum_sum(reverse=True).over("event") - size
        self._windows = (
            self._windows.filter(age <= horizon(baseline))
            .sort("start")
            .filter((age <= reach(baseline)) | (later < BASELINE_POSTS))
        )
        keys = ["event", "start"]
        self._posts = self._posts.join(self._windows, keys, "semi", maintain_order="left")
        self._kept = len(self._windows) + len(self._posts)
        self._states = {
            event: state
            for event, state in self._states.items()
            if state.firing
            or max(state.ended.values(), default=-math.inf)
            >= first - memory(self._watchlist.policy(event)) * self._length
        }
