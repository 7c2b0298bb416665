"""A group's state as a reader should see it: stories that proved to be one, shown as one.

Each keeps its own totals in the store, since none is ever lowered. A post is counted in one story
at most, so they can be added up as they are read.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import polars as pl

from weanstream.ports import Matches, StateView
from weanstream.records import TOTALS
from weanstream.state.stories import StoredCatalog
from weanstream.stories.catalog import Catalog


class MergedStories:
    """Stands in for the store. Threads may share one."""

    def __init__(self, store: StateView) -> None:
        self._store, self._stored = store, StoredCatalog(store)
        self._hidden: tuple[object, int] = None, 0

    def __getattr__(self, name: str) -> Any:
        return getattr(self._store, name)

    def catalog(self) -> Catalog:
        return self._stored.current().catalog

    def whole(self, event: str) -> str:
        """The story that took this one in, or else itself."""
        return self.catalog().into.get(event, event)

    def parts(self, events: Iterable[str]) -> dict[str, str]:
        """These events and the stories that they took in, each with the event that it is in."""
        own = {event: event for event in events}
        return {part: into for part, into in self.catalog().into.items() if into in own} | own

    def events(self, limit: int | None = None, offset: int = 0) -> list[str]:
        if not (into := self.catalog().into):
            return self._store.events(limit, offset)
        wanted = None if limit is None else offset + limit + len(into)
        return self._wholes(self._store.events(wanted))[offset:][:limit]

    def event_count(self) -> int:
        into, count = self.catalog().into, self._store.event_count()
        if into and self._hidden[0] != (key := (self.catalog().merged, count)):
            stored = self._store.timelines([*into, *set(into.values())], 1)["event"].unique()
            self._hidden = key, len(stored) - len(self._wholes(stored))
        return count - self._hidden[1] * bool(into)

    def search(self, terms: Sequence[str]) -> Matches:
        total, events = self._store.search(terms)
        found = self._wholes(events)
        return Matches(total - len(events) + len(found), found)

    def timelines(self, events: Sequence[str], last: int | None = None) -> pl.DataFrame:
        parts = self.parts(events)
        windows = _added(self._store.timelines(list(parts), last), parts, "start")
        if last is None or len(parts) == len(events) or not (stored := self._store.fingerprint()):
            return windows
        return windows.filter(
            pl.col("start") > pl.max("start").over("event") - last * stored.window
        )

    def cells(self, event: str, starts: Sequence[int] | None = None) -> pl.DataFrame:
        parts = self.parts([event])
        cells = pl.concat(self._store.cells(part, starts) for part in parts)
        return _added(cells, parts, "start", "dimension", "value")

    def splits(self, event: str) -> pl.DataFrame:
        parts = self.parts([event])
        return _added(pl.concat(map(self._store.splits, parts)), parts, "dimension", "value")

    def samples(self, wanted: Mapping[str, Sequence[int]]) -> pl.DataFrame:
        parts = self.parts(wanted)
        posts = self._store.samples({part: wanted[event] for part, event in parts.items()})
        return posts.with_columns(pl.col("event").replace(parts))

    def by_whole(self, states: Mapping[str, bytes]) -> dict[str, list[bytes]]:
        """Alert states, which stay each story's own, under the story that has them now."""
        found, into = defaultdict(list), self.catalog().into
        for event, state in states.items():
            found[into.get(event, event)].append(state)
        return found

    def _wholes(self, events: Iterable[str]) -> list[str]:
        into = self.catalog().into
        return list(dict.fromkeys(into.get(event, event) for event in events))


def _added(table: pl.DataFrame, parts: Mapping[str, str], *keys: str) -> pl.DataFrame:
    if all(part == event for part, event in parts.items()):
        return table
    renamed = table.with_columns(pl.col("event").replace(parts))
    return renamed.group_by("event", *keys).agg(pl.col(TOTALS).sum()).sort("event", *keys)
