"""Reads the memory store."""

from collections.abc import Iterable, Mapping, Sequence
from threading import RLock

import polars as pl

from weanstream.fingerprint import Fingerprint
from weanstream.network.slices import read_slices
from weanstream.pipeline.aggregate import last_starts
from weanstream.pipeline.samples import read_samples
from weanstream.records import FACETS, WINDOWS, WORDS
from weanstream.state.memory.state import EventState

_NOTHING = EventState()


class MemoryView:
    def __init__(self) -> None:
        self._lock = RLock()
        self._layout: Fingerprint | None = None
        self._events: dict[str, EventState] = {}

    def layout(self) -> Fingerprint | None:
        return self._layout

    def events(self, limit: int | None = None) -> list[str]:
        with self._lock:
            heats = [(s.heat, name) for name, s in self._events.items() if s.newest is not None]
        return [name for _, name in sorted(heats, reverse=True)[:limit]]

    def timelines(self, events: Sequence[str], last: int | None = None) -> pl.DataFrame:
        with self._lock:
            names = [(event, start) for event in events for start in self._starts(event, last)]
            return self._windows(sorted(names))

    def samples(self, wanted: Mapping[str, Sequence[int]]) -> pl.DataFrame:
        with self._lock:
            held = {
                (event, start): sample
                for event, starts in wanted.items()
                for start in starts
                if (sample := self._event(event).samples.get(start))
            }
            windows = [(*window, sample.seen) for window, sample in held.items()]
            return read_samples(windows, [sample.block for sample in held.values()])

    def facets(self, event: str) -> pl.DataFrame:
        with self._lock:
            rows = [(event, *key, *totals) for key, totals in self._event(event).facets.items()]
        return pl.DataFrame(sorted(rows), FACETS, orient="row")

    def network_rows(self, events: Sequence[str]) -> pl.DataFrame:
        with self._lock:
            held = [(name, each) for name in events for each in self._event(name).slices.values()]
            return read_slices([(name, s.seen) for name, s in held], [s.block for _, s in held])

    def versions(self, events: Sequence[str]) -> list[str]:
        return [self._event(event).version for event in events]

    def words(self, events: Sequence[str]) -> pl.DataFrame:
        return pl.concat([WORDS.to_frame(), *(self._event(event).words for event in events)])

    def some_words(self, wanted: Mapping[str, Sequence[str]]) -> pl.DataFrame:
        found = (
            self.words([event]).filter(pl.col("word").is_in(wanted[event])) for event in wanted
        )
        return pl.concat([WORDS.to_frame(), *found])

    def edges(self, event: str) -> pl.DataFrame:
        return self._event(event).edges

    def alert_states(self, events: Sequence[str] | None = None) -> dict[str, bytes]:
        with self._lock:
            names = self._events if events is None else events
            return {name: state for name in names if (state := self._event(name).alerts)}

    def _event(self, name: str) -> EventState:
        return self._events.get(name, _NOTHING)

    def _starts(self, event: str, last: int | None) -> Iterable[int]:
        state = self._event(event)
        if last is None:
            return state.windows
        if state.newest is None or self._layout is None:
            return ()
        return state.windows.keys() & last_starts(state.newest, self._layout.window, last)

    def _windows(self, names: Sequence[tuple[str, int]]) -> pl.DataFrame:
        rows = [(event, start, *self._events[event].windows[start]) for event, start in names]
        return pl.DataFrame(rows, WINDOWS, orient="row")
