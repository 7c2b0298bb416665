"""Brings the word emotions of changed networks up to date. Any worker does it, beside consuming."""

from time import perf_counter

from weanstream.engine import Engine
from weanstream.runtime.ports import Monitor, Store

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
        if not leases:
            return False
        began = perf_counter()
        events = [lease.event for lease in leases]
        refreshed = self._engine.refresh(self._store.evidence(events), self._store.words(events))
        self._store.finish_refreshes(leases, refreshed.words, refreshed.edges, now)
        self._monitor.count("refreshes", len(leases))
        self._monitor.observe("refresh_seconds", perf_counter() - began)
        self._monitor.observe("refresh_iterations", refreshed.iterations)
        return True
