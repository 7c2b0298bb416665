"""Alerts for a file, whose windows come complete and in order. Time is what the windows say."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from weanstream.alerts.episodes import Episodes, Turn, memory
from weanstream.alerts.explain import WINDOW_POSTS
from weanstream.alerts.reasons import with_reasons
from weanstream.alerts.record import Alert
from weanstream.alerts.signs import is_judged, look, reach
from weanstream.alerts.state import AlertState
from weanstream.records import SAMPLES, WINDOWS
from weanstream.settings import DAY, Windows
from weanstream.watchlist import Watchlist

if TYPE_CHECKING:
    from weanstream.methods.model import Model

_STRAY = 365 * DAY
"""A window this far beyond all others is a wrong date, and no proof that an event went quiet."""


class AlertScan:
    """Between calls it keeps one baseline's windows and samples, and the recent alert states."""

    def __init__(self, model: "Model", windows: Windows, watchlist: Watchlist) -> None:
        self._model, self._watchlist, self._length = model, watchlist, windows.window
        self._judged = is_judged(watchlist)
        self._reach = reach(watchlist) * windows.window
        self._windows: list[pl.DataFrame] = []
        self._posts: list[pl.DataFrame] = []
        self._states: dict[str, AlertState] = {}

    def advance(self, windows: pl.DataFrame, posts: pl.DataFrame) -> list[Alert]:
        """The records of these WINDOWS, given SAMPLES of their posts."""
        windows = windows.select(WINDOWS.names()).drop_nulls("start")
        if windows.is_empty():
            return []
        starts = np.unique(windows["start"].to_numpy())
        self._windows.append(windows.with_columns(judged=self._judged))
        self._posts.append(posts.select(SAMPLES.names()))
        turns = self._follow() + self._expire(starts)
        turns.sort(key=lambda turn: (turn.start, turn.alert.event))
        alerts = with_reasons(self._model, turns, lambda _: pl.concat(self._posts))
        self._forget(int(starts[-1]))
        return alerts

    def _episodes(self, event: str) -> Episodes:
        state = self._states.setdefault(event, AlertState())
        return Episodes(event, state, self._watchlist.policy(event), self._length)

    def _firing(self) -> list[str]:
        return [event for event, state in self._states.items() if state.firing]

    def _follow(self) -> list[Turn]:
        events = self._windows[-1].filter("judged")["event"]
        if events.is_empty():
            return []
        windows = pl.concat(self._windows).filter(pl.col("event").is_in(events.unique().implode()))
        estimator, firing = self._model.estimator, self._firing()
        looks = look(windows, pl.col("judged"), firing, self._length, self._watchlist, estimator)
        return [turn for event in looks for turn in self._episodes(event).follow(looks[event])]

    def _expire(self, starts: np.ndarray) -> list[Turn]:
        turns: list[Turn] = []
        for episodes in map(self._episodes, self._firing()):
            deadline = episodes.deadline()
            later = starts[slice(*np.searchsorted(starts, (deadline, deadline + _STRAY)))]
            if len(later):
                turns += episodes.expire(int(later[-1]))
        return turns

    def _forget(self, newest: int) -> None:
        recent = pl.col("start") >= newest - self._reach
        windows = pl.concat(self._windows).filter(recent).with_columns(judged=False)
        posts = pl.concat(self._posts).filter(recent)
        if (windows["posts"] > WINDOW_POSTS).any():
            place, size = pl.int_range(pl.len()), pl.len().cast(pl.Int64)
            posts = posts.filter(
                (place * WINDOW_POSTS % size < WINDOW_POSTS).over("event", "start")
            )
        self._windows, self._posts = [windows.rechunk()], [posts.rechunk()]
        self._states = {
            event: state
            for event, state in self._states.items()
            if state.firing
            or max(state.ended.values(), default=-np.inf)
            >= newest - memory(self._watchlist.policy(event)) * self._length
        }
