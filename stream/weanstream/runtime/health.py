"""Whether a worker is alive, and whether its servers are. An outage is logged once."""

import logging
from threading import Lock
from time import monotonic

from weanstream.errors import UnavailableError
from weanstream.ports import Monitor

log = logging.getLogger(__name__)

STALLED_SECONDS = 180
"""Longer than any call to a server can wait."""


class Health:
    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor
        self._lock = Lock()
        self._turns: dict[str, float] = {}
        self._waiting: dict[str, UnavailableError] = {}
        self._stale: dict[str, set[str]] = {}
        """For each task, the servers that have come back during its present turn."""

    def report(self, task: str, outage: UnavailableError | None) -> None:
        """A task has finished a turn, or has been stopped by an outage."""
        with self._lock:
            self._turns[task] = monotonic()
            before, stale = self._servers(), self._stale.get(task, set())
            if outage is None:
                self._waiting.pop(task, None)
            # A call made during an outage can time out after another task has seen it end.
            elif outage.server not in stale:
                self._waiting[task] = outage
                if outage.server not in before:
                    log.warning("%s; waiting for it", outage)
                    self._monitor.count("outages")
            after = self._servers()
            for server in before - after:
                log.info("%s is back", server)
                for servers in self._stale.values():
                    servers.add(server)
            self._stale[task] = set()
            self._monitor.level("waiting", bool(after))

    def not_alive(self) -> str | None:
        """Why the worker should be restarted. An outage is no reason."""
        with self._lock:
            oldest = monotonic() - STALLED_SECONDS
            return next(
                (f"{task} has stalled" for task, at in self._turns.items() if at < oldest), None
            )

    def not_ready(self) -> str | None:
        with self._lock:
            if not self._turns:
                return "starting"
            return next(map(str, self._waiting.values()), None)

    def _servers(self) -> set[str]:
        return {outage.server for outage in self._waiting.values()}
