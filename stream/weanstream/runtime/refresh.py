"""Brings the word emotions of changed networks up to date. Any worker does it, beside consuming."""

from collections.abc import Callable
from time import perf_counter

from weanstream.network.slices import read_slices
from weanstream.network.words import BASE_WORD
from weanstream.pipeline.engine import Engine, Refreshed
from weanstream.ports import Monitor, Refresh, Store

LEASE = 30_000
_ROWS = 20_000
"""Events are leased together until they hold this many rows."""


class Refresher:
    def __init__(self, store: Store, engine: Engine, monitor: Monitor) -> None:
        self._store = store
        self._engine = engine
        self._monitor = monitor

    def step(self, now: int) -> bool:
        """True if any refresh was due."""
        leases = self._store.lease_refreshes(now, now + LEASE, _ROWS)
        if not self._engine.extends:
            leases = [lease._replace(added=None) for lease in leases]
        self._run(self._solve, [lease for lease in leases if lease.added is None], now)
        self._run(self._extend, [lease for lease in leases if lease.added is not None], now)
        return bool(leases)

    def _solve(self, leases: list[Refresh]) -> Refreshed:
        events = [lease.event for lease in leases]
        return self._engine.refresh(self._store.network_rows(events), self._store.words(events))

    def _extend(self, leases: list[Refresh]) -> Refreshed:
        events = [lease.event for lease in leases]
        rows = read_slices([(event, 0) for event in events], [each.added or b"" for each in leases])
        used = rows.select("event", "words").explode("words").unique().group_by("event").all()
        wanted = {event: [BASE_WORD] for event in events}
        for event, words in used.rows():
            wanted[event] += words
        return self._engine.extend(rows, self._store.some_words(wanted))

    def _run(
        self, work: Callable[[list[Refresh]], Refreshed], leases: list[Refresh], now: int
    ) -> None:
        if not leases:
            return
        began = perf_counter()
        refreshed = work(leases)
        self._store.finish_refreshes(leases, refreshed.words, refreshed.edges, now)
        self._monitor.count("refreshes", len(leases))
        self._monitor.observe("refresh_seconds", perf_counter() - began)
        self._monitor.observe("refresh_iterations", refreshed.iterations)
