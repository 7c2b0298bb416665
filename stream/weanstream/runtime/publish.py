"""Changed windows to event records, and old windows out of the store. Any worker does either."""

import polars as pl

from weanstream.alerts.alerter import Alerter
from weanstream.errors import UnavailableError
from weanstream.pipeline.engine import Engine
from weanstream.pipeline.output import json_lines
from weanstream.ports import Ports
from weanstream.settings import Progress

LEASE = 10_000
"""Milliseconds until a dead worker's windows go to another."""
_LIMIT = 20_000
_SWEEP_EVERY = 1_000


class Publisher:
    def __init__(self, ports: Ports, engine: Engine, topic: str, progress: Progress) -> None:
        self._ports = ports
        self._engine = engine
        self._topic = topic
        self._lifetimes = progress.retention, max(progress.retention, progress.totals_retention)
        self._alerter = Alerter(
            ports.store, engine.model, engine.windows, engine.watchlist, ports.monitor
        )
        self._swept = 0

    def step(self, now: int, behind: bool = False) -> bool:
        """True if more work is waiting. `behind` is the consumer's."""
        store = self._ports.store
        unswept = self._sweep(now)
        windows = store.lease_windows(now, now + LEASE, _LIMIT)
        refused = self._publish(windows) if len(windows) else {}
        self._alerter.review(windows, now, behind)
        if len(windows):
            # A refused window keeps its mark, and is tried again when its lease ends.
            store.release_windows(windows.filter(~pl.int_range(pl.len()).is_in(list(refused))), now)
            self._ports.monitor.count("event_records", len(windows) - len(refused))
        for reason in refused.values():
            raise UnavailableError("Kafka", f"{self._topic} refused an event record: {reason}")
        return unswept or len(windows) == _LIMIT

    def _sweep(self, now: int) -> bool:
        """True if more is waiting to expire."""
        if abs(now - self._swept) < _SWEEP_EVERY:
            return False
        unswept = self._ports.store.sweep(*(now - lifetime for lifetime in self._lifetimes))
        if not unswept:
            self._swept = now
        return unswept

    def _publish(self, windows: pl.DataFrame) -> dict[int, str]:
        records = self._engine.event_records(windows)
        keys = ("event:" + records["window_start"] + ":" + records["event"]).cast(pl.Binary)
        return self._ports.sink.publish(self._topic, keys.to_list(), json_lines(records))
