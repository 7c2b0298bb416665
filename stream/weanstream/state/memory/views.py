"""Reads the memory store."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from heapq import nlargest
from threading import RLock

import polars as pl

from weanstream.fingerprint import Fingerprint
from weanstream.network.slices import read_slices
from weanstream.pipeline.samples import read_samples
from weanstream.ports import Document, Matches
from weanstream.records import CELLS, SPLITS, WINDOWS, WORDS, floor_time
from weanstream.state.memory.parts import Event
from weanstream.state.names import Names
from weanstream.state.totals import from_units

_NOTHING = Event()


class MemoryView:
    def __init__(self) -> None:
        self._lock = RLock()
        self._fingerprint: Fingerprint | None = None
        self._events: dict[str, Event] = {}
        self._names: Names | None = None
        """Made again for the next search, once events have come or gone."""
        self._firing: set[str] = set()
        self._documents: dict[str, Document] = {}

    def fingerprint(self) -> Fingerprint | None:
        return self._fingerprint

    def events(self, limit: int | None = None, offset: int = 0) -> list[str]:
        with self._lock:
            return self._ranked(self._events, None if limit is None else offset + limit)[offset:]

    def event_count(self) -> int:
        return len(self._events)

    def search(self, terms: Sequence[str]) -> Matches:
        with self._lock:
            if self._names is None:
                self._names = Names()
                self._names.add(list(self._events))
            found = self._ranked(self._names.holding(terms).to_list())
        return Matches(len(found), found)

    def firing(self) -> list[str]:
        with self._lock:
            return self._ranked(self._firing)

    def alert_states(self, events: Sequence[str] | None = None) -> dict[str, bytes]:
        with self._lock:
            names = self._events if events is None else events
            return {name: state for name in names if (state := self._event(name).alerts)}

    def timelines(self, events: Sequence[str], last: int | None = None) -> pl.DataFrame:
        with self._lock:
            return self._windows([(e, start) for e in events for start in self._starts(e, last)])

    def cells(self, event: str, starts: Sequence[int] | None = None) -> pl.DataFrame:
        with self._lock:
            held = self._event(event).cells
            cells = {
                (event, start, *key): totals
                for start in (held if starts is None else starts)
                for key, totals in held.get(start, {}).items()
            }
        return from_units(CELLS, list(cells), list(cells.values()))

    def splits(self, event: str) -> pl.DataFrame:
        with self._lock:
            held = dict(self._event(event).splits)
        return from_units(SPLITS, [(event, *key) for key in held], list(held.values()))

    def samples(self, wanted: Mapping[str, Sequence[int]]) -> pl.DataFrame:
        with self._lock:
            held = {
                (event, start, window.sample.seen): window.sample.block
                for event, starts in wanted.items()
                for start in starts
                if (window := self._event(event).windows.get(start)) and window.sample
            }
        return read_samples(list(held), list(held.values()))

    def network_rows(self, events: Sequence[str]) -> pl.DataFrame:
        with self._lock:
            held = [(e, each) for e in events for each in self._event(e).network.slices.values()]
            return read_slices([(name, s.seen) for name, s in held], [s.block for _, s in held])

    def versions(self, events: Sequence[str]) -> list[str]:
        return [self._event(event).network.version for event in events]

    def words(self, events: Sequence[str]) -> pl.DataFrame:
        return pl.concat([WORDS.to_frame(), *(self._event(e).network.words for e in events)])

    def some_words(self, wanted: Mapping[str, Sequence[str]]) -> pl.DataFrame:
        found = (self.words([e]).filter(pl.col("word").is_in(wanted[e])) for e in wanted)
        return pl.concat([WORDS.to_frame(), *found])

    def edges(self, event: str) -> pl.DataFrame:
        return self._event(event).network.edges

    def document(self, name: str) -> Document:
        return self._documents.get(name, Document())

    def document_versions(self, names: Sequence[str] | None = None) -> dict[str, int]:
        with self._lock:
            held = self._documents
            return {n: held[n].version for n in (held if names is None else names) if n in held}

    def _event(self, name: str) -> Event:
        return self._events.get(name, _NOTHING)

    def _ranked(self, names: Collection[str], limit: int | None = None) -> list[str]:
        scored = [(self._events[name].trending, name) for name in names]
        return [name for _, name in nlargest(len(names) if limit is None else limit, scored)]

    def _starts(self, name: str, last: int | None) -> Iterable[int]:
        event = self._event(name)
        if last is None:
            return event.windows
        if event.newest is None or self._fingerprint is None:
            return ()
        length = self._fingerprint.window
        newest = floor_time(event.newest, length)
        starts = range(newest, newest - last * length, -length)
        if len(event.windows) < last:
            return filter(starts.__contains__, event.windows)
        return event.windows.keys() & starts

    def _windows(self, keys: Sequence[tuple[str, int]]) -> pl.DataFrame:
        totals = [self._events[event].windows[start].totals for event, start in keys]
        return from_units(WINDOWS, keys, totals)
