"""A finished run as one HTML file: the page's views of its main events, worked out in advance."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from weanstream.alerts import Alert, state_of
from weanstream.alerts.dates import UNDATED
from weanstream.pipeline.engine import Engine
from weanstream.records import floor_time
from weanstream.runtime.replay import Step
from weanstream.runtime.worker import wall_clock
from weanstream.state.memory import MemoryStore
from weanstream.web.answers import Bucket, Detail, EventQuery, Listing, Network, Span
from weanstream.web.bundle import bundle
from weanstream.web.graph import network_of
from weanstream.web.views import Views, marks, milliseconds

LARGEST, ALERTED = 30, 20
"""How many events are shown for their size, and how many more for their alerts."""
EXPLAINED = 300
"""Buckets explained, divided among the events by size, over a few for each."""

_FEWEST_EXPLAINED = 3
_ALERTS_SHOWN = 40


class Report:
    def __init__(self, engine: Engine, title: str = "") -> None:
        self._engine, self._title = engine, title
        self._steps: list[Step] = []
        self._now = wall_clock()
        self._fingerprint = engine.fingerprint(input_topic="")

    def add(self, step: Step) -> None:
        self._steps.append(step)

    def write(self, path: Path) -> None:
        path.write_text(bundle({"title": self._title, **self._contents()}), encoding="utf-8")

    def _contents(self) -> dict[str, object]:
        if not self._steps:
            return {"listing": Listing(self._fingerprint.method, False, 0, 0, 0, []), "events": []}
        alerts: dict[str, list[Alert]] = defaultdict(list)
        for step in self._steps:
            for alert in step.alerts:
                alerts[alert.event].append(alert)
        windows = pl.concat(step.windows.select("event", "start", "posts") for step in self._steps)
        sizes = windows.group_by("event").agg(pl.col("posts").sum())
        chosen = _choose(sizes, list(alerts))
        events = chosen["event"].to_list()

        store = self._store(events)
        states = {event: state_of(_latest(alerts[event])) for event in events if event in alerts}
        for event, state in states.items():
            store.swap_alert_state(event, None, state, [], self._now)
        views = Views(store, lambda _: self._engine.model, lambda: self._now)
        rows = views.summaries(
            self._fingerprint, events, {e: marks(s, self._now) for e, s in states.items()}
        )
        networks = self._networks(windows.filter(pl.col("event").is_in(events)))
        quotas = chosen["posts"] * EXPLAINED // chosen["posts"].sum() + _FEWEST_EXPLAINED
        return {
            "listing": Listing(self._fingerprint.method, False, len(sizes), len(rows), 0, rows),
            "events": [
                _entry(views, event, quota) | {"network": networks[event]}
                for event, quota in zip(events, quotas, strict=True)
            ],
        }

    def _store(self, events: Sequence[str], ends: dict[str, int] | None = None) -> MemoryStore:
        """These events' posts: all, or those of the network window before each one's end."""
        store = MemoryStore()
        store.claim(self._fingerprint)
        wanted = pl.col("events").is_in(events)
        if ends:
            age = pl.col("events").replace_strict(ends, default=None) - pl.col("time")
            wanted &= age.is_between(1, self._engine.windows.reach)
        for step in self._steps:
            members = step.posts.with_columns(pl.col("time").fill_null(UNDATED)).explode("events")
            posts = members.filter(wanted).with_columns(events=pl.concat_list("events"))
            if len(posts):
                store.commit([], self._engine.changes(posts, self._now), self._now)
        return store

    def _networks(self, windows: pl.DataFrame) -> dict[str, Network]:
        """Each event's network when it held most posts. Its last is a trickle of late replies."""
        spans = self._engine.windows
        last = floor_time(pl.col("start").fill_null(UNDATED) + spans.window - 1, spans.slice)
        slices = windows.group_by("event", end=last + spans.slice).agg(pl.col("posts").sum())
        held = pl.col("posts").rolling_sum_by("end", f"{spans.reach}i").over("event")
        busiest = slices.sort("end").sort(held, descending=True, maintain_order=True)
        ends = dict(busiest.group_by("event").agg(pl.col("end").first()).iter_rows())
        events = sorted(ends)
        found = self._engine.refresh(self._store(events, ends).network_rows(events))
        return {
            event: network_of(found.words.filter(event=event), found.edges.filter(event=event))
            for event in events
        }


def _choose(sizes: pl.DataFrame, alerted: Sequence[str]) -> pl.DataFrame:
    """Events that raised an alert, then the others, each part from the largest down."""
    ranked = sizes.sort("posts", "event", descending=[True, False]).with_columns(
        alerted=pl.col("event").is_in(pl.Series(alerted, dtype=pl.String).implode())
    )
    chosen = pl.concat([ranked[:LARGEST], ranked[LARGEST:].filter("alerted")[:ALERTED]])
    return chosen.sort("alerted", descending=True, maintain_order=True)


def _latest(records: Sequence[Alert]) -> list[Alert]:
    kept = set([alert.id for alert in records if alert.state == "firing"][-_ALERTS_SHOWN:])
    return [alert for alert in records if alert.id in kept]


def _entry(views: Views, event: str, quota: int) -> dict[str, object]:
    first = views.detail(EventQuery(event))
    spans: tuple[Span, ...] = ("peak", "all")
    details = [first]
    for span in spans:
        if span != first.span:
            other = views.detail(EventQuery(event, span))
            if all(other.buckets != known.buckets for known in details):
                details.append(other)
    stretches = dict.fromkeys(
        (bucket.start, bucket.end)
        for detail in details
        for bucket in _worth_explaining(detail)[: quota if detail is first else 1]
    )
    return {"views": details, "reasons": views.explanations(event, list(stretches))}


def _worth_explaining(detail: Detail) -> list[Bucket]:
    """The bucket shown first, then those with alerts, then the busiest."""
    raised = [milliseconds(mark.start) for mark in detail.alerts]

    def worth(bucket: Bucket) -> tuple[bool, bool, int]:
        start, end = (
            milliseconds(time) if time else UNDATED for time in (bucket.start, bucket.end)
        )
        return bucket.start == detail.focus, any(start <= at < end for at in raised), bucket.posts

    return sorted(detail.buckets, key=worth, reverse=True)
