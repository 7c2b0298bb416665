"""A finished run as one HTML file: the page's views of its main events, worked out in advance."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from weanstream.alerts import Alert, state_of
from weanstream.alerts.dates import UNDATED
from weanstream.errors import SettingError
from weanstream.pipeline.checks import corrected_members
from weanstream.pipeline.engine import Engine
from weanstream.runtime.replay import Step
from weanstream.runtime.worker import wall_clock
from weanstream.state.memory import MemoryStore
from weanstream.state.stories import CATALOG
from weanstream.stories.catalog import Catalog
from weanstream.web import ranking
from weanstream.web.answers import Listing
from weanstream.web.bundle import bundle
from weanstream.web.entries import entries
from weanstream.web.marks import marks
from weanstream.web.views import Views

LARGEST, ALERTED = 30, 20
"""How many events are shown for their size, and how many more for their alerts."""
EXPLAINED = 300
"""Buckets explained, divided among the events by size, over a few for each."""

_FEWEST_EXPLAINED = 3
_ALERTS_SHOWN = 40
_NAMED = 10_000
"""Events that are left out, and can still be searched for."""


def require_html(path: Path) -> None:
    if path.suffix.lower() not in ("", ".html", ".htm"):
        raise SettingError(
            f"--report writes HTML, so name it {path.with_suffix('.html').name}; "
            "for a PDF, open that in a browser and print it"
        )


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
            nothing = Listing(self._fingerprint.method, False, 0, 0, 0, 0, [])
            return {"listing": nothing, "orders": {}, "omitted": [], "events": []}
        alerts: dict[str, list[Alert]] = defaultdict(list)
        for step in self._steps:
            for alert in step.alerts:
                alerts[alert.event].append(alert)
        windows = pl.concat(step.windows.select("event", "start", "posts") for step in self._steps)
        sizes = windows.group_by("event").agg(pl.col("posts").sum())
        chosen = _choose(sizes, list(alerts))
        events = chosen["event"].to_list()

        store, checks = self._store(events), self._steps[0].checks
        states = {event: state_of(_latest(alerts[event])) for event in events if event in alerts}
        for event, state in states.items():
            store.swap_alert_state(event, None, state, [], self._now)
        views = Views(store, lambda _: self._engine.model, lambda: self._now, checks=checks)
        rows = views.summaries(
            self._fingerprint, events, {e: marks(s, self._now) for e, s in states.items()}
        )
        quotas = chosen["posts"] * EXPLAINED // chosen["posts"].sum() + _FEWEST_EXPLAINED
        scores = ranking.scores(store, self._engine.model.estimator, events)
        omitted = sizes.join(chosen, on="event", how="anti")
        return {
            "listing": Listing(
                self._fingerprint.method, False, len(sizes), len(rows), len(rows), 0, rows
            ),
            "orders": {
                "trending": events,
                "negative": ranking.ordered(scores, "negative"),
                "posts": ranking.ordered(scores, "posts"),
            },
            "omitted": ranking.ordered(omitted, "posts")[:_NAMED],
            "events": entries(views, dict(zip(events, quotas, strict=True))),
        }

    def _store(self, events: Sequence[str]) -> MemoryStore:
        store = MemoryStore()
        store.claim(self._fingerprint)
        stories = [story for story in self._steps[0].stories.stories if story.name in events]
        store.swap_document(CATALOG, 0, Catalog(stories).encode(), self._now)
        for step in self._steps:
            members = step.posts.with_columns(pl.col("time").fill_null(UNDATED)).explode("events")
            posts = members.filter(pl.col("events").is_in(events))
            if len(posts):
                posts = corrected_members(posts.with_columns(event="events"), step.checks)
                posts = posts.drop("event").with_columns(events=pl.concat_list("events"))
                store.commit([], self._engine.changes(posts, self._now), self._now)
        return store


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
