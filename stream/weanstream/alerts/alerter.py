"""Judges the windows that a worker has just published.

An event's new state and its letters are written together, and only over the state they were
decided from. So a restart, a rebalance or a second worker can judge again, and never tell twice.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import polars as pl

from weanstream.alerts import Alert
from weanstream.alerts.episodes import Episodes, Turn
from weanstream.alerts.outbox import Letter, encode_letter, unexpired
from weanstream.alerts.reasons import with_reasons
from weanstream.alerts.samples import fetch_samples
from weanstream.alerts.signs import is_judged, look, reach
from weanstream.alerts.state import AlertState, decode_state, encode_state, remember
from weanstream.pipeline.changes import CLOCK_SLACK
from weanstream.ports import Monitor, Store
from weanstream.records import WINDOWS
from weanstream.settings import MINUTE, Windows
from weanstream.watchlist import Watchlist

if TYPE_CHECKING:
    from weanstream.methods.model import Model

_LONGEST_TAIL = 1_000  # windows; past this it is cheaper to read all that an event has
_SPARE_WINDOWS = 3


class _Decision(NamedTuple):
    event: str
    stored: bytes | None
    state: AlertState
    turns: list[Turn]


class Alerter:
    def __init__(
        self, store: Store, model: "Model", windows: Windows, watchlist: Watchlist, monitor: Monitor
    ) -> None:
        self._store, self._model, self._monitor = store, model, monitor
        self._watchlist, self._length = watchlist, windows.window
        self._judged = is_judged(watchlist)
        self._reach = reach(watchlist)
        self._next_round: int | None = None

    def review(self, changed: pl.DataFrame, now: int) -> None:
        """Judge changed WINDOWS, and now and then resolve the alerts of events gone quiet."""
        if changed.height:
            believable = self._judged & (pl.col("start") <= now + CLOCK_SLACK)
            if (worth := changed.filter(believable)).height:
                self._judge(worth, believable, now)
        if self._next_round is None:
            # After an outage, events look quiet until the backlog has been read.
            self._next_round = now + MINUTE
        elif now >= self._next_round:
            self._next_round = now + min(self._length, MINUTE)
            if self._store.try_lock("quiet-alerts", now, self._next_round):
                self._expire(now)

    def _judge(self, changed: pl.DataFrame, believable: pl.Expr, now: int) -> None:
        # A late post also bears on the windows after its own, for as long as it is their baseline.
        spans = changed.group_by("event").agg(first=pl.min("start"), last=pl.max("start"))
        reach = self._reach * self._length
        start, first = pl.col("start"), pl.col("first")
        while spans.height:
            # States first: one that is newer than the timeline could be undone by it.
            stored = self._store.alert_states(spans["event"].to_list())
            timeline = self._timeline(spans).join(spans, on="event")
            timeline = timeline.filter(start.is_between(first - reach, pl.col("last") + reach))
            decisions = list(self._decide(timeline, believable & (start >= first), stored, now))
            overtaken = self._save(decisions, timeline, now)
            spans = spans.filter(pl.col("event").is_in(overtaken))

    def _timeline(self, spans: pl.DataFrame) -> pl.DataFrame:
        """At least from a baseline before each span. Changes are usually at an event's end."""
        longest = spans.select((pl.col("last") - pl.col("first")).max()).item() // self._length
        spare = min(longest, _LONGEST_TAIL) + _SPARE_WINDOWS
        tails = self._store.timelines(spans["event"].to_list(), self._reach + spare + 1)
        newest = tails.group_by("event").agg(pl.max("start")).join(spans, on="event")
        covered = newest.filter(pl.col("start") - pl.col("first") <= spare * self._length)
        others = spans.join(covered, on="event", how="anti")["event"].to_list()
        if not others:
            return tails
        return pl.concat(
            [tails.join(covered, on="event", how="semi"), self._store.timelines(others)]
        )

    def _decide(
        self, timeline: pl.DataFrame, judged: pl.Expr, stored: dict[str, bytes], now: int
    ) -> Iterator[_Decision]:
        states = {event: decode_state(state) for event, state in stored.items()}
        firing = [event for event, state in states.items() if state.firing]
        looks = look(timeline, judged, firing, self._length, self._watchlist, self._model.estimator)
        for event in looks:
            state = states.get(event) or AlertState()
            before = encode_state(state)
            turns = list(self._episodes(event, state).follow(looks[event]))
            if encode_state(state) != before:
                state.touched = now
                yield _Decision(event, stored.get(event), state, turns)

    def _expire(self, now: int) -> None:
        decisions = []
        for event, stored in self._store.alert_states(self._store.firing()).items():
            state = decode_state(stored)
            # A replay is always behind the clock, so its posts must also have stopped arriving.
            patience = self._watchlist.policy(event).quiet_windows * self._length
            stopped = now - state.touched >= patience
            if stopped and (turns := list(self._episodes(event, state).expire(now))):
                decisions.append(_Decision(event, stored, state, turns))
        self._save(decisions, WINDOWS.to_frame(), now)

    def _save(self, decisions: Sequence[_Decision], timeline: pl.DataFrame, now: int) -> list[str]:
        """Returns the events whose state another worker changed first."""
        turns = [turn for decision in decisions for turn in decision.turns]
        samples_of = partial(fetch_samples, self._store, timeline)
        explained = iter(with_reasons(self._model, turns, samples_of))
        overtaken = []
        for event, stored, state, own in decisions:
            alerts = [next(explained) for _ in own]
            remember(state, alerts)
            letters = [*self._letters(own, alerts, now), *self._overdue(state, now)]
            state.unsent = unexpired(state.unsent, now) + [letter.ticket for letter in letters]
            queued = [encode_letter(letter) for letter in letters]
            new, firing = encode_state(state), bool(state.firing)
            if not self._store.swap_alert_state(event, stored, new, queued, now, firing):
                overtaken.append(event)
            elif alerts:
                self._monitor.count("alerts", len(alerts))
        return overtaken

    def _letters(
        self, turns: Sequence[Turn], alerts: Sequence[Alert], now: int
    ) -> Iterator[Letter]:
        """Receivers hear of recent windows only, and then always hear the end as well."""
        for turn, alert in zip(turns, alerts, strict=True):
            if alert.state == "firing":
                turn.episode.paged = self._is_recent(alert.event, turn.start, now)
            receivers = self._watchlist.receivers_of(alert.event) if turn.episode.paged else ()
            yield from (Letter(receiver, alert, now) for receiver in (None, *receivers))

    def _overdue(self, state: AlertState, now: int) -> Iterator[Letter]:
        """An alert that began in a backlog and has lasted into the present is news after all."""
        untold = {e.latest.id: e for e in state.firing.values() if not e.paged}
        for alert in (alert for alert in state.history if alert.id in untold):
            if self._is_recent(alert.event, untold[alert.id].seen, now):
                untold[alert.id].paged = True
                yield from (
                    Letter(to, alert, now) for to in self._watchlist.receivers_of(alert.event)
                )

    def _is_recent(self, event: str, start: int, now: int) -> bool:
        return now - (start + self._length) <= self._watchlist.policy(event).max_age

    def _episodes(self, event: str, state: AlertState) -> Episodes:
        return Episodes(event, state, self._watchlist.policy(event), self._length)
