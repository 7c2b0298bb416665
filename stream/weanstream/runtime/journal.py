"""A memory store whose alerts to receivers outlast the process, in SQLite.

Totals are counted again from the files. What cannot be is who has been told: the alert state of
each event that has sent a message, and the messages still to send.
"""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from weanstream.alerts.outbox import decode_message
from weanstream.alerts.state import decode_state
from weanstream.errors import StateError
from weanstream.settings import DAY
from weanstream.state.memory import MemoryStore

_KEPT = 7 * DAY
"""After its last change. By then an alert is far too old to be sent."""
_SCHEMA = """
PRAGMA user_version = 1;
CREATE TABLE IF NOT EXISTS states (event TEXT PRIMARY KEY, state BLOB, changed INTEGER);
CREATE TABLE IF NOT EXISTS outbox (message BLOB PRIMARY KEY, event TEXT);
"""


class JournalledStore(MemoryStore):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path
        self._journalled: set[str] = set()
        with self._transaction() as journal:
            journal.executescript(_SCHEMA)

    def restore(self, now: int) -> None:
        """Once the events have been counted again, and before they are judged."""
        with self._transaction() as journal:
            journal.execute("DELETE FROM states WHERE changed < ?", [now - _KEPT])
            journal.execute("DELETE FROM outbox WHERE event NOT IN (SELECT event FROM states)")
            for event, stored in journal.execute("SELECT event, state FROM states").fetchall():
                queued = journal.execute("SELECT message FROM outbox WHERE event = ?", [event])
                state, messages = decode_state(stored), [message for (message,) in queued]
                waiting = bool(state.firing or state.deferred)
                super().swap_alert_state(event, None, stored, messages, now, waiting)
                self._journalled.add(event)

    def swap_alert_state(
        self,
        event: str,
        old: bytes | None,
        new: bytes,
        messages: Sequence[bytes],
        now: int,
        firing: bool | None = None,
    ) -> bool:
        # Under the lock, so that no message can be leased before it is on disk.
        with self._lock:
            if not super().swap_alert_state(event, old, new, messages, now, firing):
                return False
            if any(each and each.receiver for each in map(decode_message, messages)):
                self._journalled.add(event)
            if event in self._journalled:
                with self._transaction() as journal:
                    journal.execute("REPLACE INTO states VALUES (?, ?, ?)", [event, new, now])
                    queued = [(message, event) for message in messages]
                    journal.executemany("REPLACE INTO outbox VALUES (?, ?)", queued)
        return True

    def settle_outbox(self, message: bytes, retry_at: int | None) -> None:
        super().settle_outbox(message, retry_at)
        sent = decode_message(message) if retry_at is None else None
        if sent and sent.alert.event in self._journalled:
            with self._transaction() as journal:
                journal.execute("DELETE FROM outbox WHERE message = ?", [message])

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with self._lock, closing(sqlite3.connect(self._path)) as journal, journal:
                yield journal
        except (sqlite3.Error, OSError) as error:
            raise StateError(
                f"cannot keep sent alerts in {self._path} ({error}); choose another --state"
            ) from error
