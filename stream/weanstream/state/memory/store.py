"""Writes the memory store. It keeps the same contract as Redis, under one lock."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import polars as pl

from weanstream.fingerprint import Fingerprint
from weanstream.pipeline.aggregate import SAMPLE_SIZE
from weanstream.pipeline.changes import Changes
from weanstream.ports import Move, Position, Refresh
from weanstream.records import TOTALS
from weanstream.state import pacing
from weanstream.state.memory.state import EventState, Queue, Sample, added
from weanstream.state.memory.view import MemoryView


class MemoryStore(MemoryView):
    def __init__(self) -> None:
        super().__init__()
        self._positions: dict[int, Position] = {}
        self._seen: set[str] = set()
        self._ids: defaultdict[int, list[str]] = defaultdict(list)
        self._arrivals = Queue[int]()
        self._due_windows = Queue[tuple[str, int]]()
        self._due_refreshes = Queue[str]()
        self._due_letters = Queue[bytes]()
        self._turns: dict[str, int] = {}

    def claim(self, layout: Fingerprint) -> None:
        with self._lock:
            self._layout = self._layout or layout
            layout.require_same(self._layout)

    def positions(self) -> dict[int, Position]:
        return dict(self._positions)

    def seen(self, ids: Sequence[str]) -> list[bool]:
        return [each in self._seen for each in ids]

    def commit(
        self, moves: Sequence[Move], changes: Changes, now: int, repeats: Sequence[str] = ()
    ) -> bool:
        spans = changes.ids.select("start", "id").rows()
        with self._lock:
            moved = any(self._positions.get(move.partition) != move.old for move in moves)
            known = any(self._seen.intersection(ids) for _, ids in spans)
            if self._layout is None or moved or known or not self._seen.issuperset(repeats):
                return False
            self._positions.update((move.partition, move.new) for move in moves)
            for start, ids in spans:
                self._seen.update(ids)
                self._ids[start] += ids
                self._arrivals[start] = now
            self._add_totals(changes, now)
            self._add_networks(changes, now)
        return True

    def _add_totals(self, changes: Changes, now: int) -> None:
        windows = changes.windows.select("event", "start", "block", *TOTALS)
        for event, start, block, *totals in windows.rows():
            if event not in self._events:
                self._events[event] = EventState()
            state = self._events[event]
            state.windows[start] = added(state.windows.get(start), totals)
            state.samples.setdefault(start, Sample()).add(totals[0] - totals[1], block, SAMPLE_SIZE)
            self._due_windows.setdefault((event, start), now + pacing.PUBLISH_DELAY)
        for event, facet, value, *totals in changes.facets.rows():
            self._events[event].add_facet(facet, value, totals)

    def _add_networks(self, changes: Changes, now: int) -> None:
        slices = defaultdict(list)
        for event, start, seen, block in changes.slices.rows():
            slices[event].append((start, seen, block))
        for event, newest, heat in changes.events.rows():
            state = self._events[event]
            state.heat = np.logaddexp2(state.heat, heat)
            if (
                state.add_network(newest, slices[event], changes.spans.reach)
                and not state.refreshing
            ):
                due = now + state.refresh_delay
                self._due_refreshes[event] = min(due, self._due_refreshes.get(event, due))

    def lease_windows(self, now: int, until: int, limit: int) -> pl.DataFrame:
        with self._lock:
            return self._windows(self._due_windows.lease(now, until, limit))

    def release_windows(self, windows: pl.DataFrame, now: int) -> None:
        with self._lock:
            for event, start, posts in windows.select("event", "start", "posts").rows():
                if (event, start) in self._due_windows:
                    self._due_windows[event, start] = now + pacing.PUBLISH_DELAY
                    if self._events[event].windows[start][0] == posts:
                        del self._due_windows[event, start]

    def lease_refreshes(self, now: int, until: int, rows: int) -> list[Refresh]:
        leases = []
        with self._lock:
            for event in self._due_refreshes.due(now, pacing.MAX_REFRESHES):
                state = self._events[event]
                self._due_refreshes[event] = until
                leases.append(state.lease(event))
                rows -= state.grown if leases[-1].added else state.rows
                if rows <= 0:
                    break
        return leases

    def finish_refreshes(
        self, leases: Sequence[Refresh], words: pl.DataFrame, edges: pl.DataFrame, now: int
    ) -> None:
        words_of, edges_of = (table.partition_by("event", as_dict=True) for table in (words, edges))
        with self._lock:
            for lease in leases:
                state, key = self._event(lease.event), (lease.event,)
                if state.version != lease.version or not state.refreshing:
                    continue
                found = words_of.get(key, words.clear()), edges_of.get(key, edges.clear())
                state.finish(lease, *found, now)
                del self._due_refreshes[lease.event]
                if state.grown or state.extended:
                    self._due_refreshes[lease.event] = now + state.refresh_delay

    def swap_alert_state(
        self, event: str, old: bytes | None, new: bytes, letters: Sequence[bytes], now: int
    ) -> bool:
        with self._lock:
            if event not in self._events or self._events[event].alerts != old:
                return False
            self._events[event].alerts = new
            self._due_letters.update(dict.fromkeys(letters, now))
        return True

    def lease_letters(self, now: int, until: int, limit: int) -> list[bytes]:
        with self._lock:
            return self._due_letters.lease(now, until, limit)

    def settle_letter(self, letter: bytes, retry_at: int | None) -> None:
        with self._lock:
            if self._due_letters.pop(letter, None) is not None and retry_at is not None:
                self._due_letters[letter] = retry_at

    def take_turn(self, name: str, now: int, until: int) -> bool:
        with self._lock:
            if self._turns.get(name, now) > now:
                return False
            self._turns[name] = until
        return True

    def sweep(self, before: int) -> bool:
        with self._lock:
            expired = set(self._arrivals.due(before - 1, len(self._arrivals)))
            expired -= {start for _, start in self._due_windows} if expired else set()
            for start in expired:
                self._seen.difference_update(self._ids.pop(start))
                del self._arrivals[start]
            for event, state in list(self._events.items()) if expired else ():
                for start in expired & state.windows.keys():
                    del state.windows[start], state.samples[start]
                if not state.windows:
                    del self._events[event]
                    self._due_refreshes.pop(event, None)
        return False
