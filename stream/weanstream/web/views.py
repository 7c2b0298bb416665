"""The page's views of a group's state. It must not know about HTTP, or which store it reads."""

import dataclasses
from collections.abc import Sequence

from msgspec.structs import replace

from weanstream.alerts.dates import UNDATED
from weanstream.alerts.record import iso
from weanstream.errors import WeanstreamError
from weanstream.fingerprint import Fingerprint
from weanstream.methods.model import Model
from weanstream.pipeline.engine import Engine
from weanstream.settings import Windows
from weanstream.web import graph, mixes, stories
from weanstream.web.answers import (
    Bucket,
    Detail,
    EventQuery,
    Explanation,
    Mark,
    Network,
    NetworkQuery,
    Range,
    ReasonsQuery,
)
from weanstream.web.history import History
from weanstream.web.listing import EventList
from weanstream.web.marks import all_marks, compared, focus, milliseconds, placed
from weanstream.web.reasons import Stretch, explain_stretches


class UnknownEventError(WeanstreamError):
    def __init__(self) -> None:
        super().__init__("no event of that name is stored; it may have expired")


class Views(EventList):
    """The list, and the views of one event."""

    def detail(self, query: EventQuery) -> Detail:
        event, now = self.stories.whole(query.event), self.clock()
        model, history = self.history(event)
        alerts = self._marks(event)
        known = history.believable(now)
        firing = any(mark.firing for mark in alerts)
        span = known.best_span(now, firing) if query.span == "auto" else query.span
        start, end = _times(query, known)
        zoomed = known.between(start, end)[: None if query.start or query.end else 0]
        shown = (zoomed or known.within(span)).readable()
        # Whole buckets, so that each is what `explanation` finds between its start and its end.
        if shown.start > UNDATED:
            shown = known.between(shown.start, shown.end).merged(shown.length)
        buckets = mixes.buckets(shown, model.estimator)
        undated = history[history.starts <= UNDATED].size if known.start > UNDATED else 0
        splits, check = self.state.splits(event), self.checks([event]).get(event)
        hashtags = mixes.splits(splits, "hashtag", model.estimator)
        return Detail(
            event=event,
            total=Bucket(
                **mixes.total(history, model.estimator), **mixes.bounds(known.start, known.end)
            ),
            span=span,
            range=Range(iso(start), iso(end)) if zoomed else None,
            step_seconds=shown.length // 1000,
            buckets=buckets,
            focus=buckets[focus(shown, alerts)].start,
            outside=history.size - shown.size - undated,
            undated=undated,
            alerts=[placed(mark, known) for mark in alerts],
            platforms=mixes.splits(splits, "platform", model.estimator),
            categories=mixes.splits(splits, "category", model.estimator),
            hashtags=hashtags,
            threads=mixes.splits(splits, "thread", model.estimator),
            story=stories.found(self.stories, event, hashtags),
            labels=check.basis if check else None,
        )

    def explanation(self, query: ReasonsQuery) -> Explanation:
        return self.explanations(query.event, [query])[0]

    def explanations(self, event: str, queries: Sequence[ReasonsQuery]) -> list[Explanation]:
        """With no start, a stretch is the whole event; with no end, it is one window."""
        model, history = self.history(event)
        known, stretches = history.believable(self.clock()), []
        alerts = self._marks(event)
        for query in queries:
            start, end = _times(query, known)
            end = start + history.length if query.start and not query.end else end
            stretches.append(Stretch(start, end, compared(alerts, query.alert) or (start, end)))
        return explain_stretches(model, event, history, stretches, self.state.samples)

    def network(self, query: NetworkQuery) -> Network:
        """The workers' network is of the newest posts only, so another time's is built anew."""
        event, windows = query.event, self._windows()
        known = self.history(event)[1].believable(self.clock())
        if query.start or query.end or known.start <= UNDATED:
            return self.networks([query])[0]
        latest = known.latest(windows.reach)
        found = graph.network_of(self.state.words([event]), self.state.edges(event))
        posts = graph.sample(self.state, event, latest)
        return replace(graph.as_written(found, posts), **mixes.bounds(latest.start, latest.end))

    def networks(self, queries: Sequence[NetworkQuery]) -> list[Network]:
        """From the sampled posts of each stretch."""
        found = {event: self.history(event) for event in {query.event for query in queries}}
        samples, spans = [], []
        for query in queries:
            model, history = found[query.event]
            known = history.believable(self.clock())
            part = known.between(*_times(query, known))
            samples.append(graph.sample(self.state, query.event, part))
            spans.append(mixes.bounds(part.start, part.end) if part else {})
        built = graph.networks_of(Engine(model, self._windows()), samples)
        return [replace(network, **span) for network, span in zip(built, spans, strict=True)]

    def history(self, event: str) -> tuple[Model, History]:
        """If the event has labels, the model's estimator is the event's own."""
        fingerprint = self._fingerprint()
        if not (found := History.by_event(self.state.timelines([event]), fingerprint.window)):
            raise UnknownEventError
        model, check = self.model_for(fingerprint), self.checks([event]).get(event)
        return dataclasses.replace(model, estimator=check.estimator) if check else model, found[
            event
        ]

    def _marks(self, event: str) -> list[Mark]:
        states = self.state.alert_states(list(self.stories.parts([event])))
        return all_marks(states.values(), self.clock())

    def _windows(self) -> Windows:
        fingerprint = self._fingerprint()
        return Windows(fingerprint.window, fingerprint.network_window)

    def _fingerprint(self) -> Fingerprint:
        if (fingerprint := self.state.fingerprint()) is None:
            raise UnknownEventError
        return fingerprint


def _times(query: EventQuery | ReasonsQuery | NetworkQuery, known: History) -> tuple[int, int]:
    return (
        milliseconds(query.start) if query.start else known.start,
        milliseconds(query.end) if query.end else known.end,
    )
