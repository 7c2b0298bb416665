"""Counts posts into the memory store, and expires them. It keeps Redis's contract, under a lock."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from heapq import heappop, heappush, nlargest
from math import inf
from sys import intern

import numpy as np
import polars as pl

from weanstream.fingerprint import Fingerprint
from weanstream.pipeline.aggregate import SAMPLE_SIZE
from weanstream.pipeline.changes import Changes
from weanstream.ports import ClosedWindowsError, Move, Position
from weanstream.records import COUNTED
from weanstream.state import policy
from weanstream.state.memory.parts import Event, Network, Sample, Window
from weanstream.state.memory.queues import MemoryQueues
from weanstream.state.totals import to_units

Heap = list[tuple[int, str, int]]
"""An arrival, and the event and start of its window."""


def _older(heap: Heap, before: int) -> Iterator[tuple[str, int]]:
    while heap and heap[0][0] < before:
        yield heappop(heap)[1:]


class MemoryStore(MemoryQueues):
    def __init__(self) -> None:
        super().__init__()
        self._positions: dict[int, Position] = {}
        self._counted: dict[str, tuple[str, ...]] = {}
        self._open: Heap = []
        self._closed: Heap = []
        self._watermarks: dict[str, int] = {}

    def claim(self, fingerprint: Fingerprint) -> None:
        with self._lock:
            self._fingerprint = self._fingerprint or fingerprint
            fingerprint.require_same(self._fingerprint)

    def positions(self) -> dict[int, Position]:
        return dict(self._positions)

    def counted(self, ids: Sequence[str]) -> pl.DataFrame:
        with self._lock:
            found = list(filter(self._counted.__contains__, ids))
            events = [list(self._counted[each]) for each in found]
        return pl.DataFrame([found, events], COUNTED, orient="col")

    def commit(
        self, moves: Sequence[Move], changes: Changes, now: int, known: pl.DataFrame | None = None
    ) -> bool:
        expected = {} if known is None else {each: set(events) for each, events in known.rows()}
        members = changes.members.group_by("event", "start").agg("id").sort("event").rows()
        with self._lock:
            moved = any(self._positions.get(move.partition) != move.old for move in moves)
            asked = expected.keys() | {each for _, _, ids in members for each in ids}
            found = {each: set(self._counted[each]) for each in self._counted.keys() & asked}
            if self._fingerprint is None or moved or found != expected:
                return False
            if closed := [(e, start) for e, start, _ in members if self._is_closed(e, start)]:
                raise ClosedWindowsError(closed)
            self._positions.update((move.partition, move.new) for move in moves)
            self._add_totals(changes, now)
            self._add_networks(changes, now)
            self._pool.add(changes.pool.encode(), now)
            for event, start, ids in members:
                self._events[event].windows[start].ids += ids
                again = {each: (*self._counted[each], event) for each in self._counted.keys() & ids}
                self._counted |= dict.fromkeys(ids, (intern(event),)) | again
        return True

    def _is_closed(self, event: str, start: int) -> bool:
        window = self._event(event).windows.get(start)
        return window.sample is None if window else start <= self._watermarks.get(event, -inf)

    def _add_totals(self, changes: Changes, now: int) -> None:
        windows, splits = changes.arrivals(now), changes.splits
        rows = windows.select(
            "event", "start", pl.col("posts") - pl.col("spam"), "block", "arrival"
        )
        for (name, start, seen, block, arrival), totals in zip(
            rows.rows(), to_units(windows), strict=True
        ):
            name = intern(name)
            if name not in self._events:
                self._events[name], self._names = Event(), None
            held = self._events[name].windows
            if window := held.get(start):
                window.totals, window.arrival = window.totals + totals, max(window.arrival, arrival)
            else:
                window = held[start] = Window(totals, arrival, Sample())
                heappush(self._open, (arrival, name, start))
            assert window.sample
            window.sample.add(seen, block, SAMPLE_SIZE)
            self._changed.setdefault((name, start), now + policy.PUBLISH_DELAY)
        keys = splits.select("event", "start", "dimension", "value").rows()
        for (name, start, dimension, value), totals in zip(keys, to_units(splits), strict=True):
            self._events[name].add_cell(start, dimension, value, totals)

    def _add_networks(self, changes: Changes, now: int) -> None:
        slices = defaultdict(list)
        for name, start, seen, block in changes.slices.rows():
            slices[name].append((start, seen, block))
        for name, newest, trending in changes.events.rows():
            event = self._events[name]
            event.trending = float(np.logaddexp2(event.trending, trending))
            if newest is not None:
                event.newest = newest if event.newest is None else max(event.newest, newest)
                event.network.arrival = now
                changed = event.network.add(slices[name], event.newest - changes.spans.reach)
                if changed and not event.network.leased:
                    self._queue_refresh(name, now)

    def sweep(self, before: int, totals_before: int) -> bool:
        with self._lock:
            self._pool.expire(before)
            for name, start in _older(self._open, before):
                window = self._events[name].windows[start]
                renewed = window.arrival >= before
                heappush(self._open if renewed else self._closed, (window.arrival, name, start))
                if not renewed:
                    self._close(name, window, before)
            for name, start in _older(self._closed, totals_before):
                if (name, start) in self._changed:
                    heappush(self._closed, (totals_before, name, start))
                else:
                    self._drop(name, start, totals_before)
            if len(self._watermarks) > 2 * policy.MAX_WATERMARKS:
                marks = self._watermarks.items()
                self._watermarks = dict(nlargest(policy.MAX_WATERMARKS, marks, lambda m: m[1]))
        return False

    def _close(self, name: str, window: Window, before: int) -> None:
        for each in window.ids:
            if others := tuple(event for event in self._counted.pop(each) if event != name):
                self._counted[each] = others
        window.sample, window.ids = None, []
        if self._events[name].network.arrival < before:
            self._events[name].network = Network()
            self._refreshes.pop(name, None)

    def _drop(self, name: str, start: int, before: int) -> None:
        self._events[name].drop_window(start)
        # A window dated ahead must not shut out the present.
        if start < before:
            self._watermarks[name] = max(start, self._watermarks.get(name, start))
        if not self._events[name].windows:
            del self._events[name]
            self._names = None
            self._firing.discard(name)
            self._refreshes.pop(name, None)
