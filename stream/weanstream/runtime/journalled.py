"""A memory store that journals what cannot be counted again from the files.

That is who has been told of which alert, the users' labels, and the stories: which ones a stream
finds, and their names, depend on the order in which its posts came.
"""

from collections.abc import Sequence

import polars as pl

from weanstream.alerts.outbox import decode_message
from weanstream.alerts.state import decode_state
from weanstream.pipeline.changes import Changes
from weanstream.ports import Move
from weanstream.records import OTHER_EVENT
from weanstream.runtime.journal import Journal
from weanstream.settings import DAY
from weanstream.state.memory import MemoryStore
from weanstream.state.stories import CATALOG
from weanstream.stories.catalog import Catalog

_DOCUMENTS = (CATALOG, "labels:")
_ALERTS_KEPT = 7 * DAY
"""After their last change. By then they are far too old to be sent."""
_PLACED = pl.Schema({"id": pl.String(), "event": pl.String()})
_TEXTS = pl.Schema({"id": pl.String(), "hash": pl.UInt64()})


def _texts(posts: pl.DataFrame) -> pl.DataFrame:
    return posts.select("id", hash=pl.col("text").hash())


class JournalledStore(MemoryStore):
    def __init__(self, journal: Journal, rules: str) -> None:
        """A post's story is recalled only under the same `rules` for placing posts."""
        super().__init__()
        self._journal, self._rules = journal, rules
        self._alerting: set[str] = set()
        self.stories = {OTHER_EVENT}
        """The events whose posts are journalled."""
        self._earlier = journal.read("SELECT coalesce(max(number), 0) FROM frames") or [(0,)]
        for name, value in journal.read("SELECT name, value FROM documents"):
            super().swap_document(name, 0, value, 0)

    def expect(self, unnamed: pl.DataFrame) -> None:
        """POSTS that name no event. Their texts tell them from later posts with the same ids."""
        self._append("texts", _texts(unnamed))

    def recall(self, unnamed: pl.DataFrame) -> pl.DataFrame:
        """`id` and `events`, for those of the POSTS that an earlier run placed."""
        same = _texts(unnamed).join(self._frames("texts", _TEXTS), _TEXTS.names(), "semi")
        placed = self._frames("placed", _PLACED).join(same, "id", "semi").unique()
        self.stories.update(placed["event"].unique())
        return placed.group_by("id").agg(events=pl.col("event").sort())

    def resume(self, now: int) -> None:
        """Once the files have been counted again, and before their alerts are judged."""
        self._journal.prune(
            ("DELETE FROM frames WHERE number <= ?", self._earlier[0]),
            ("DELETE FROM alert_states WHERE changed < ?", [now - _ALERTS_KEPT]),
            ("DELETE FROM outbox WHERE event NOT IN (SELECT event FROM alert_states)", []),
        )
        for event, stored in self._journal.read("SELECT event, state FROM alert_states"):
            queued = self._journal.read("SELECT message FROM outbox WHERE event = ?", event)
            state, messages = decode_state(stored), [message for (message,) in queued]
            super().swap_alert_state(event, None, stored, messages, now, state.waiting)
            self._alerting.add(event)

    def commit(
        self, moves: Sequence[Move], changes: Changes, now: int, known: pl.DataFrame | None = None
    ) -> bool:
        if taken := super().commit(moves, changes, now, known):
            placed = changes.members.filter(pl.col("event").is_in(list(self.stories)))
            self._append("placed", placed.select(_PLACED.names()))
        return taken

    def swap_document(self, name: str, version: int, value: bytes | None, now: int) -> bool:
        with self._lock:
            swapped = super().swap_document(name, version, value, now)
            if swapped and name.startswith(_DOCUMENTS):
                self._journal.write([("REPLACE INTO documents VALUES (?, ?)", [name, value])])
            if swapped and name == CATALOG:
                self.stories = self.stories | Catalog.decode(value).words.keys()
        return swapped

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
            swapped = super().swap_alert_state(event, old, new, messages, now, firing)
            if swapped and any(each and each.receiver for each in map(decode_message, messages)):
                self._alerting.add(event)
            if swapped and event in self._alerting:
                state = "REPLACE INTO alert_states VALUES (?, ?, ?)", [event, new, now]
                queued = (("REPLACE INTO outbox VALUES (?, ?)", [m, event]) for m in messages)
                self._journal.write([state, *queued])
        return swapped

    def settle_outbox(self, message: bytes, retry_at: int | None) -> None:
        super().settle_outbox(message, retry_at)
        sent = decode_message(message) if retry_at is None else None
        if sent and sent.alert.event in self._alerting:
            self._journal.write([("DELETE FROM outbox WHERE message = ?", [message])])

    def _append(self, kind: str, frame: pl.DataFrame) -> None:
        if len(frame):
            row = (
                f"{kind} {self._rules}",
                frame.write_ipc_stream(None, compression="zstd").getvalue(),
            )
            self._journal.write([("INSERT INTO frames (kind, frame) VALUES (?, ?)", row)])

    def _frames(self, kind: str, schema: pl.Schema) -> pl.DataFrame:
        query = "SELECT frame FROM frames WHERE kind = ? AND number <= ?"
        rows = self._journal.read(query, f"{kind} {self._rules}", *self._earlier[0])
        return pl.concat([schema.to_frame(), *(pl.read_ipc_stream(frame) for (frame,) in rows)])
