"""Judges the windows that a worker has just published.

An event's new state and its letters are written together, and only over the state they were
decided from. So a restart, a rebalance or a second worker can judge again, and never tell twice.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import polars as pl

from weanstream.events.alerts.episodes import Episodes, Turn, with_reasons
from weanstream.events.alerts.signs import Look, is_judged, look, reach
from weanstream.events.alerts.state import AlertState, decode_state, encode_state, remember
from weanstream.events.explain import Case
from weanstream.records import WINDOWS
from weanstream.runtime.alerting.letters import Letter, encode_letter, unexpired
from weanstream.runtime.alerting.samples import fetch_samples
from weanstream.runtime.ports import Monitor, Store
from weanstream.settings import MINUTE, Windows
from weanstream.watchlist import Watchlist

if TYPE_CHECKING:
    from weanstream.scoring.model import Model

_CLOCK_SKEW = 10 * MINUTE
"""A window further ahead than this has a wrong date, and is not judged."""
_LONGEST_TAIL = 5_000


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
            believable = self._judged & (pl.col("start") <= now + _CLOCK_SKEW)
            if (worth := changed.filter(believable)).height:
                self._judge(worth, believable, now)
        if self._next_round is None:
            # After an outage, events look quiet until the backlog has been read.
            self._next_round = now + MINUTE
        elif now >= self._next_round:
            self._next_round = now + min(self._length, MINUTE)
            if self._store.take_turn("quiet-alerts", now, self._next_round):
                self._expire(now)

    def _judge(self, changed: pl.DataFrame, believable: pl.Expr, now: int) -> None:
        # A late post also bears on the windows after its own.
        oldest: dict[str, int] = dict(changed.group_by("event").agg(pl.min("start")).iter_rows())
        while oldest:
            events = sorted(oldest)
            # States first: one that is newer than the timeline could be undone by it.
            stored = self._store.alert_states(events)
            states = {event: decode_state(stored.get(event)) for event in events}
            timeline = self._timeline(events, min(oldest.values()), now)
            judged = believable & (pl.col("start") >= pl.col("event").replace_strict(oldest))
            firing = [event for event in events if states[event].firing]
            confusion = self._model.confusion
            looks = look(timeline, judged, firing, self._length, self._watchlist, confusion)
            oldest = {
                event: oldest[event]
                for event in looks
                if not self._follow(
                    event, stored.get(event), states[event], looks[event], timeline, now
                )
            }

    def _timeline(self, events: Sequence[str], oldest: int, now: int) -> pl.DataFrame:
        """From a baseline before `oldest` onwards."""
        tail = (now + _CLOCK_SKEW - oldest) // self._length + 1 + self._reach
        timeline = self._store.timelines(events, tail if tail <= _LONGEST_TAIL else None)
        return timeline.filter(pl.col("start") >= oldest - self._reach * self._length)

    def _follow(
        self,
        event: str,
        stored: bytes | None,
        state: AlertState,
        looks: Sequence[Look],
        timeline: pl.DataFrame,
        now: int,
    ) -> bool:
        """False if another worker changed the state first."""
        before = encode_state(state)
        turns = list(self._episodes(event, state).follow(looks))
        if encode_state(state) == before:
            return True
        state.touched = now
        return self._save(event, stored, state, turns, timeline, now)

    def _expire(self, now: int) -> None:
        for event, stored in self._store.alert_states().items():
            state = decode_state(stored)
            # A replay is always behind the clock, so its posts must also have stopped arriving.
            patience = self._watchlist.policy(event).quiet_windows * self._length
            stopped = state.firing and now - state.touched >= patience
            if stopped and (turns := list(self._episodes(event, state).expire(now))):
                self._save(event, stored, state, turns, pl.DataFrame(schema=WINDOWS), now)

    def _save(
        self,
        event: str,
        stored: bytes | None,
        state: AlertState,
        turns: Sequence[Turn],
        timeline: pl.DataFrame,
        now: int,
    ) -> bool:
        policy = self._watchlist.policy(event)
        baseline = policy.baseline_windows * self._length
        cases = [
            Case(
                *fetch_samples(self._store, timeline, event, since, start, baseline), alert.emotion
            )
            for alert, since, start, _ in turns
            if alert.state == "firing"
        ]
        alerts = with_reasons(self._model, turns, cases)
        letters = []
        for turn, alert in zip(turns, alerts, strict=True):
            if alert.state == "firing":
                turn.episode.paged = now - (turn.start + self._length) <= policy.max_age
            receivers = self._watchlist.receivers_of(event) if turn.episode.paged else ()
            letters += [Letter(to, alert, now) for to in (None, *receivers)]
        state.unsent = unexpired(state.unsent, now) + [letter.ticket for letter in letters]
        remember(state, alerts)
        queued = [encode_letter(letter) for letter in letters]
        if not self._store.swap_alert_state(event, stored, encode_state(state), queued, now):
            return False
        self._monitor.count("alerts", len(alerts))
        return True

    def _episodes(self, event: str, state: AlertState) -> Episodes:
        return Episodes(event, state, self._watchlist.policy(event), self._length)
