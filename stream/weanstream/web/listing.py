"""The list of events. Its cost must not grow with their number."""

from collections.abc import Callable, Collection, Sequence
from typing import cast

import polars as pl

from weanstream.fingerprint import Fingerprint
from weanstream.labelling.group import GroupLabels
from weanstream.methods.model import Model
from weanstream.pipeline.checks import Checks
from weanstream.ports import Store
from weanstream.state.merged import MergedStories
from weanstream.web import mixes, ranking
from weanstream.web.answers import (
    Listing,
    ListQuery,
    Mark,
    Summary,
)
from weanstream.web.history import History
from weanstream.web.marks import all_marks
from weanstream.web.sharing import Rationed

_SPARK_STEPS = 24
_LONG = 5_000
"""Windows. Reading more is dear, so the list keeps them: a second for every thousand."""


class EventList:
    """Shared by threads. `model_for` gives the model that scored a fingerprint's totals."""

    def __init__(
        self,
        state: Store,
        model_for: Callable[[Fingerprint], Model],
        clock: Callable[[], int],
        *,
        demo: bool = False,
        checks: Checks | None = None,
    ) -> None:
        """`checks` are those of totals that were stored already corrected, as a report's are."""
        self.stories = MergedStories(state)
        self.labels, self._checks = GroupLabels(cast(Store, self.stories), model_for), checks
        self.state = self.labels.state
        self.model_for, self.clock, self._demo = model_for, clock, demo
        self._ranking = Rationed[pl.DataFrame]()
        self._firing = Rationed[dict[str, list[Mark]]]()
        self._long: dict[str, tuple[int, History]] = {}
        """Each with the time until which it is used."""

    def checks(self, events: Sequence[str]) -> Checks:
        return self._checks or self.labels.checks(events)

    def firing(self) -> dict[str, list[Mark]]:
        """The alerts that are firing, by event, in order of trending score."""
        return self._firing.get(self._read_firing)

    def _read_firing(self) -> dict[str, list[Mark]]:
        states = self.state.alert_states(self.state.firing())
        found = {
            event: [m for m in all_marks(own, self.clock()) if m.firing]
            for event, own in self.stories.by_whole(states).items()
        }
        return {event: raised for event, raised in found.items() if raised}

    def leading(self, count: int, firing: Collection[str]) -> list[str]:
        """So many events: those with an alert firing, then the others by trending score."""
        return list(dict.fromkeys([*firing, *self.state.events(count)]))[:count]

    def listing(self, query: ListQuery) -> Listing:
        fingerprint = self.state.fingerprint()
        if fingerprint is None:
            return Listing(None, self._demo, 0, 0, 0, 0, [])
        total, firing = self.state.event_count(), self.firing()
        estimator = self.model_for(fingerprint).estimator
        if terms := query.q.replace("#", " ").replace("＃", " ").split():
            matched, found = self.state.search(terms)
            if query.sort == "trending":
                events = sorted(found, key=lambda event: event not in firing)
            else:
                table = ranking.scores(self.state, estimator, found[: ranking.MOST_RANKED])
                events = ranking.ordered(table, query.sort)
            ranked = len(events)
        elif query.sort == "trending":
            events = self.leading(min(total, query.offset + query.limit), firing)
            matched = ranked = total
        else:
            table = self._ranking.get(
                lambda: ranking.scores(
                    self.state, estimator, self.state.events(ranking.MOST_RANKED)
                )
            )
            events = ranking.ordered(table, query.sort)
            matched, ranked = total, min(total, ranking.MOST_RANKED)
        rows = self.summaries(fingerprint, events[query.offset :][: query.limit], firing)
        return Listing(fingerprint.method, self._demo, total, matched, ranked, len(firing), rows)

    def summaries(
        self, fingerprint: Fingerprint, events: Sequence[str], alerts: dict[str, list[Mark]]
    ) -> list[Summary]:
        estimator, now = self.model_for(fingerprint).estimator, self.clock()
        histories = self._histories(events, fingerprint.window, now)
        rows, checks = [], self.checks(events)
        for event in filter(histories.__contains__, events):
            raised = alerts.get(event, [])
            known = histories[event].believable(now)
            volume = known.within(known.best_span(now, bool(raised))).volume(_SPARK_STEPS)
            check = checks.get(event)
            total = mixes.total(histories[event], check.estimator if check else estimator)
            basis = check.basis if check else None
            rows.append(Summary(**total, event=event, volume=volume, alerts=raised, labels=basis))
        return rows

    def _histories(self, events: Sequence[str], window: int, now: int) -> dict[str, History]:
        kept = {event: held for event, held in self._long.items() if now < held[0]}
        unread = [event for event in events if event not in kept]
        found = History.by_event(self.state.timelines(unread), window)
        long = {
            event: (now + len(each), each) for event, each in found.items() if len(each) > _LONG
        }
        self._long = kept | long
        return {event: history for event, (_, history) in kept.items()} | found
