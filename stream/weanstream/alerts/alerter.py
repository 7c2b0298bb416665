"""Judges the windows that a worker has just published.

An event's new state and its outbox messages are written together, and only over the state they
were decided from. So after a restart or a rebalance a worker can judge again, and not tell twice.

In a backlog, partitions are read unevenly, so a window holds only some of its posts for a while.
What would be decided from such windows is deferred until the watermark has passed them.
"""

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl

from weanstream.alerts.dates import UNDATED
from weanstream.alerts.detect import longest_baseline, observe
from weanstream.alerts.episodes import Episodes, Transition
from weanstream.alerts.kinds import Observation
from weanstream.alerts.outbox import encode_message, enqueue
from weanstream.alerts.progress import SETTLE, FeedProgress
from weanstream.alerts.reasons import with_reasons
from weanstream.alerts.record import Alert
from weanstream.alerts.state import AlertState, Deferral, decode_state, encode_state, remember
from weanstream.alerts.timeline import BASELINE_POSTS, LONGEST_SPAN, reach, sample_size
from weanstream.pipeline.changes import CLOCK_SLACK
from weanstream.pipeline.stories import StoryWords
from weanstream.ports import Monitor, Store
from weanstream.settings import MINUTE, SECOND, Windows
from weanstream.state.stories import StoredCatalog
from weanstream.watchlist import Watchlist

if TYPE_CHECKING:
    from weanstream.methods.model import Model

# Late posts can trickle in for ever, so a deferral has a limit: a short one if it delays a page.
_LIVE_DEFERRAL, _LONGEST_DEFERRAL = 30 * SECOND, 10 * MINUTE
_SPARE_WINDOWS, _LONGEST_TAIL = 12, 1_000


class _Decision(NamedTuple):
    event: str
    stored: bytes | None
    state: AlertState
    transitions: list[Transition]


class Alerter:
    def __init__(
        self, store: Store, model: "Model", windows: Windows, watchlist: Watchlist, monitor: Monitor
    ) -> None:
        self._store, self._model, self._monitor = store, model, monitor
        self._watchlist, self._length = watchlist, windows.window
        self._catalog = StoredCatalog(store)
        self._progress = FeedProgress(store)
        self._next_round = self._progressed = 0

    def review(self, changed: pl.DataFrame, now: int, behind: bool = False) -> None:
        """Judge changed WINDOWS, and now and then the events that wait or may have gone silent.

        `behind` says that this worker has unread input, or cannot tell.
        """
        firsts: dict[str, float] = {}
        starts = np.zeros(0, dtype=np.int64)
        if changed.height:
            dated = changed.filter(self._is_dated(now))
            firsts = dict(dated.group_by("event").agg(pl.min("start")).iter_rows())
            starts, self._progressed = dated["start"].to_numpy(), now
        elif behind and now >= self._progressed + SECOND:
            self._progress.hold(now)
            self._progressed = now
        if now >= self._next_round:
            self._next_round = now + SETTLE
            if self._store.try_lock("alert-round", now, self._next_round):
                firsts = dict.fromkeys(self._store.firing(), math.inf) | firsts
        if firsts:
            self._progress.advance(starts, now)
        while firsts:
            firsts = {event: firsts[event] for event in self._judge(firsts, now)}

    def _is_dated(self, now: int) -> pl.Expr:
        return pl.col("start").is_between(UNDATED, now + CLOCK_SLACK, closed="right")

    def _judge(self, changed: dict[str, float], now: int) -> list[str]:
        """From each event's first changed window on. Returns those that were overtaken."""
        # States first: one that is newer than the timeline could be undone by it.
        stored = self._store.alert_states(list(changed))
        states = {event: decode_state(state) for event, state in stored.items()}
        firsts = {event: int(first) for event, first in changed.items() if first < math.inf}
        for event, state in list(states.items()):
            if state.deferred and self._still_waits(state.deferred, changed[event], now):
                del states[event]
                firsts.pop(event, None)
            elif state.deferred:
                firsts[event] = int(min(changed[event], state.deferred.start))
        windows = self._windows(firsts, now).filter(self._is_dated(now))
        followed = [event for event, state in states.items() if state.firing or state.lapsed]
        due, estimator = pl.col("start") >= pl.col("first"), self._model.estimator
        stories = self._catalog.current().catalog.words
        seen = observe(windows, due, followed, self._length, self._watchlist, estimator, stories)

        decisions = []
        for event in dict.fromkeys([*seen, *states]):
            before = states.get(event) or AlertState()
            state, transitions = self._decide(event, before, seen.get(event, []), now)
            if state != before:
                decisions.append(_Decision(event, stored.get(event), state, transitions))
        return self._save(decisions, windows, stories, now)

    def _still_waits(self, deferral: Deferral, changed: float, now: int) -> bool:
        """Whether judging it again could only defer it again."""
        unreached = self._progress.watermark <= deferral.start <= changed
        return unreached and now - deferral.since < self._patience(live=True)

    def _patience(self, live: bool) -> int:
        return min(_LIVE_DEFERRAL, self._length) if live else _LONGEST_DEFERRAL

    def _windows(self, firsts: dict[str, int], now: int) -> pl.DataFrame:
        """WINDOWS with their event's `first`, from at least a baseline before it.

        Changes are usually at an event's end, and then its last windows are enough.
        """
        length, start = self._length, pl.col("start")
        events = pl.DataFrame([list(firsts), list(firsts.values())], {"event": str, "first": int})
        lateness = max(now - min(firsts.values(), default=now), 0) // length
        spare = min(lateness, _LONGEST_TAIL) + _SPARE_WINDOWS
        last = reach(longest_baseline(self._watchlist)) + spare
        long = events.filter(np.array(self._store.window_counts(list(firsts)), np.int64) > last)
        tails = self._store.timelines(long["event"].to_list(), last).join(events, on="event")
        policies = (self._watchlist.default, *self._watchlist.policies.values())
        too_few = sample_size().sum() < min(policy.min_posts for policy in policies)
        earlier = sample_size().filter(start <= pl.col("first") - LONGEST_SPAN * length).sum()
        at_end = (start - pl.col("first")).max() <= spare * length
        tails = tails.filter((at_end & (too_few | (earlier >= BASELINE_POSTS))).over("event"))
        others = events.join(tails, on="event", how="anti")
        if others.is_empty():
            return tails
        whole = self._store.timelines(others["event"].to_list())
        return pl.concat([tails, whole.join(others, on="event")])

    def _decide(
        self, event: str, before: AlertState, seen: Sequence[Observation], now: int
    ) -> tuple[AlertState, list[Transition]]:
        state, transitions = self._follow(event, before, seen, math.inf)
        live = bool(seen) and self._is_recent(event, seen[-1].start, now)
        since = before.deferred.since if before.deferred else now
        overdue = now - since >= self._patience(live)
        routine = not before.deferred and (live or state == before)
        if overdue or (routine and all(self._is_sure(each, now) for each in transitions)):
            return state, transitions
        whole, end = state, self._progress.watermark
        state, transitions = self._follow(event, before, seen, end)
        if state != whole:
            # With no window left to judge, it is a silence that waits.
            left = [each.start for each in seen if each.start >= end]
            start = left[0] if left else max(each.seen for each in state.firing.values())
            same = before.deferred and start <= before.deferred.start
            state.deferred = Deferral(start, since if same else now)
        return state, transitions

    def _follow(
        self, event: str, before: AlertState, seen: Sequence[Observation], end: float
    ) -> tuple[AlertState, list[Transition]]:
        state = before.reopened()
        episodes = Episodes(
            event, state, self._watchlist.policy(event), self._length, self._progress.activity
        )
        return state, list(episodes.follow(seen, end))

    def _is_sure(self, transition: Transition, now: int) -> bool:
        """Missing posts leave shares as they are, but look like silence or a fall in volume."""
        alert = transition.alert
        for_lack_of_posts = alert.cause == "quiet" or (alert.cause and alert.kind == "surge")
        return not for_lack_of_posts and self._is_recent(alert.event, transition.start, now)

    def _is_recent(self, event: str, start: int, now: int) -> bool:
        return now - (start + self._length) <= self._watchlist.policy(event).max_age

    def _save(
        self, decisions: Sequence[_Decision], windows: pl.DataFrame, stories: StoryWords, now: int
    ) -> list[str]:
        transitions = [each for decision in decisions for each in decision.transitions]
        explained = iter(
            with_reasons(self._model, transitions, windows, self._store.samples, stories)
        )
        overtaken = []
        for event, stored, state, own in decisions:
            alerts = [next(explained) for _ in own]
            remember(state, alerts)
            messages = enqueue(state, self._addressed(event, state, own, alerts, now), now)
            queued, new = [encode_message(each) for each in messages], encode_state(state)
            # Whichever worker is left must find a deferral too.
            if not self._store.swap_alert_state(event, stored, new, queued, now, state.waiting):
                overtaken.append(event)
            elif alerts:
                self._monitor.count("alerts", len(alerts))
        return overtaken

    def _addressed(
        self,
        event: str,
        state: AlertState,
        transitions: Sequence[Transition],
        alerts: Sequence[Alert],
        now: int,
    ) -> Iterator[tuple[str | None, Alert]]:
        """Receivers are told of recent windows only, and then always of the end as well."""
        receivers = self._watchlist.receivers_of(event)
        for (_, start, episode, detection), alert in zip(transitions, alerts, strict=True):
            if detection:
                episode.paged = self._is_recent(event, start, now)
            yield from ((to, alert) for to in (None, *(receivers if episode.paged else ())))
        # An alert that began in a backlog and has lasted into the present is news after all.
        for episode in state.firing.values():
            if not episode.paged and self._is_recent(event, episode.seen, now):
                episode.paged = True
                (alert,) = (each for each in state.history if each.id == episode.latest.id)
                yield from ((to, alert) for to in receivers)
