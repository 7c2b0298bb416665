"""The page's views of a group's state. It must not know about HTTP, or which store it reads."""

from collections.abc import Callable, Collection, Sequence
from datetime import datetime

from weanstream.alerts.dates import UNDATED
from weanstream.alerts.state import decode_state, firing_now
from weanstream.errors import SettingError, WeanstreamError
from weanstream.fingerprint import Fingerprint
from weanstream.methods.model import Model
from weanstream.ports import StateView
from weanstream.web import mixes
from weanstream.web.answers import (
    Bucket,
    Detail,
    EventQuery,
    Explanation,
    Listing,
    ListQuery,
    Mark,
    Network,
    NetworkQuery,
    ReasonsQuery,
    Summary,
)
from weanstream.web.graph import network_of
from weanstream.web.history import History
from weanstream.web.reasons import explain_stretches

_SPARK_STEPS = 24
_YEARS = range(1971, 9999)


class UnknownEventError(WeanstreamError):
    def __init__(self) -> None:
        super().__init__("no event of that name is stored; it may have expired")


def milliseconds(moment: datetime | str) -> int:
    parsed = datetime.fromisoformat(moment) if isinstance(moment, str) else moment
    return round(parsed.timestamp() * 1000)


def marks(stored: bytes | None, now: int) -> list[Mark]:
    """One for each alert in an event's alert state, oldest first."""
    state = decode_state(stored)
    firing, causes = firing_now(state, now), {alert.id: alert.cause for alert in state.history}
    return [
        Mark(
            alert.kind,
            alert.emotion,
            alert.id in firing,
            alert.window_start,
            value=alert.posts if alert.kind == "surge" else alert.share,
            baseline=alert.usual_posts if alert.kind == "surge" else alert.baseline,
            since=alert.since,
            end=alert.window_end,
            cause=causes[alert.id],
        )
        for alert in state.history
        if alert.state == "firing"
    ]


class Views:
    """Shared by threads. `model_for` gives the model that scored a fingerprint's totals."""

    def __init__(
        self,
        state: StateView,
        model_for: Callable[[Fingerprint], Model],
        clock: Callable[[], int],
        *,
        demo: bool = False,
    ) -> None:
        self.state, self.model_for, self.clock, self._demo = state, model_for, clock, demo

    def firing(self) -> dict[str, list[Mark]]:
        """The alerts that are firing, by event, in order of trending score."""
        states = self.state.alert_states(self.state.firing())
        found = {
            event: [m for m in marks(state, self.clock()) if m.firing]
            for event, state in states.items()
        }
        return {event: raised for event, raised in found.items() if raised}

    def leading(self, count: int, firing: Collection[str]) -> list[str]:
        """So many events: those with an alert firing, then the others by trending score."""
        return list(dict.fromkeys([*firing, *self.state.events(count)]))[:count]

    def listing(self, query: ListQuery) -> Listing:
        fingerprint = self.state.fingerprint()
        if fingerprint is None:
            return Listing(None, self._demo, 0, 0, 0, [])
        total, firing = self.state.event_count(), self.firing()
        if terms := query.q.replace("#", " ").split():
            matched, found = self.state.search(terms)
            events = sorted(found, key=lambda event: event not in firing)
        else:
            matched, events = total, self.leading(min(total, query.offset + query.limit), firing)
        rows = self.summaries(fingerprint, events[query.offset :][: query.limit], firing)
        return Listing(fingerprint.method, self._demo, total, matched, len(firing), rows)

    def summaries(
        self, fingerprint: Fingerprint, events: Sequence[str], alerts: dict[str, list[Mark]]
    ) -> list[Summary]:
        estimator, now = self.model_for(fingerprint).estimator, self.clock()
        histories = History.by_event(self.state.timelines(events), fingerprint.window)
        rows = []
        for event in filter(histories.__contains__, events):
            raised = alerts.get(event, [])
            known = histories[event].believable(now)
            volume = known.within(known.best_span(now, bool(raised))).volume(_SPARK_STEPS)
            total = mixes.total(histories[event], estimator)
            rows.append(Summary(**total, event=event, volume=volume, alerts=raised))
        return rows

    def detail(self, query: EventQuery) -> Detail:
        event, now = query.event, self.clock()
        model, history = self._history(event)
        alerts = marks(self.state.alert_states([event]).get(event), now)
        known = history.believable(now)
        firing = any(mark.firing for mark in alerts)
        span = known.best_span(now, firing) if query.span == "auto" else query.span
        shown = known.within(span).readable()
        # Whole buckets, so that each is what `explanation` finds between its start and its end.
        if shown.start > UNDATED:
            shown = known.between(shown.start, shown.end).merged(shown.length)
        buckets = mixes.buckets(shown, model.estimator)
        undated = history[history.starts <= UNDATED].size if known.start > UNDATED else 0
        splits = self.state.splits(event)
        return Detail(
            event=event,
            total=Bucket(
                **mixes.total(history, model.estimator), **mixes.bounds(known.start, known.end)
            ),
            span=span,
            step_seconds=shown.length // 1000,
            buckets=buckets,
            focus=buckets[_focus(shown, alerts)].start,
            outside=history.size - shown.size - undated,
            undated=undated,
            alerts=alerts,
            platforms=mixes.splits(splits, "platform", model.estimator),
            categories=mixes.splits(splits, "category", model.estimator),
        )

    def explanation(self, query: ReasonsQuery) -> Explanation:
        if query.start and query.end and query.end <= query.start:
            raise SettingError("`end` must be later than `start`")
        if any(moment and moment.year not in _YEARS for moment in (query.start, query.end)):
            raise SettingError(f"`start` and `end` must be from {_YEARS[0]} to {_YEARS[-1]}")
        return self.explanations(query.event, [(query.start, query.end)])[0]

    def explanations(
        self, event: str, stretches: Sequence[tuple[datetime | str | None, datetime | str | None]]
    ) -> list[Explanation]:
        """With no start, a stretch is the whole event; with no end, it is one window."""
        model, history = self._history(event)
        known = history.believable(self.clock())
        times = []
        for start, end in stretches:
            first = milliseconds(start) if start else known.start
            last = first + history.length if start else known.end
            times.append((first, milliseconds(end) if end else last))
        return explain_stretches(model, event, history, times, self.state.samples)

    def network(self, query: NetworkQuery) -> Network:
        words = self.state.words([query.event])
        if words.is_empty():
            self._history(query.event)
        return network_of(words, self.state.edges(query.event))

    def _history(self, event: str) -> tuple[Model, History]:
        fingerprint = self.state.fingerprint()
        found = fingerprint and History.by_event(self.state.timelines([event]), fingerprint.window)
        if not fingerprint or not found:
            raise UnknownEventError
        return self.model_for(fingerprint), found[event]


def _focus(shown: History, alerts: Sequence[Mark]) -> int:
    """The bucket of the newest alert, preferring one that is firing; else the busiest."""
    for mark in sorted(alerts, key=lambda mark: mark.firing)[::-1]:
        raised = milliseconds(mark.start)
        if shown.start <= raised < shown.end:
            return int(shown.starts.searchsorted(raised, side="right")) - 1
    return int(shown.posts.argmax())
