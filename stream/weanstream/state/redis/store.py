"""Writes a group's state to Redis. Each write of more than one key is a script in lua/."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from weanstream.fingerprint import FORMAT, Fingerprint
from weanstream.pipeline.changes import Changes
from weanstream.ports import ClosedWindowsError, Move, NetworkSize, Position
from weanstream.records import COUNTED
from weanstream.state import policy
from weanstream.state.redis.networks import RedisNetworks
from weanstream.state.redis.packing import START, columns, pack_changes, unpack, unpack_windows
from weanstream.state.redis.views import FINGERPRINT, RedisDocuments, RedisEvents, RedisTotals

log = logging.getLogger(__name__)

MIGRATION_STEP = 50_000
"""The work in one call, in ids' worth: a tenth of a second or so."""


def _position(position: Position | None) -> str:
    return "" if position is None else f"{position.offset} {position.topic_id}"


class RedisStore(RedisEvents, RedisTotals, RedisNetworks, RedisDocuments):
    _claimed = ""
    """The stored fingerprint's text. A commit is refused if it has gone or changed."""

    def claim(self, fingerprint: Fingerprint) -> None:
        key, ours = self._prefix + FINGERPRINT, fingerprint.encode()
        with self.connection.client() as client:
            # Read first: a full Redis refuses SET, and must still be read and swept.
            stored = client.get(key) or client.set(key, ours, nx=True, get=True) or ours
        found = Fingerprint.decode(stored)
        fingerprint.require_same(found)
        self._claimed = (stored if found.current else self._migrate(stored)).decode()

    def switch_model(self, fingerprint: Fingerprint) -> None:
        """Workers that still run the old model have their next commit refused, and stop."""
        key = self._prefix + FINGERPRINT
        with self.connection.client() as client:
            if (stored := client.get(key)) and not Fingerprint.decode(stored).current:
                self._migrate(stored)
            client.set(key, fingerprint.encode())

    def _migrate(self, stored: bytes) -> bytes:
        """From format 1, or from wherever another worker has got to. Returns the fingerprint."""
        during = replace(Fingerprint.decode(stored), format=FORMAT, migrating=True)
        after = replace(during, migrating=False).encode()
        texts = {"before": stored, "during": during.encode(), "after": after}
        arguments = {name: text.decode() for name, text in texts.items()}
        log.warning("migrating this group's state to format %d; older workers will stop", FORMAT)
        while self.connection.run(
            "migrate", window=during.window, work=MIGRATION_STEP, **arguments
        ):
            pass
        return after

    def positions(self) -> dict[int, Position]:
        held = self._fields("positions", None)
        parts = {int(partition): held[partition].decode().split(" ", 1) for partition in held}
        return {key: Position(topic_id, int(offset)) for key, (offset, topic_id) in parts.items()}

    def counted(self, ids: Sequence[str]) -> pl.DataFrame:
        found = unpack(self.connection.run("counted", ids=ids), tuple[list[str], list[list[str]]])
        return pl.DataFrame(found, COUNTED, orient="col")

    def commit(
        self, moves: Sequence[Move], changes: Changes, now: int, known: pl.DataFrame | None = None
    ) -> bool:
        raw, named = pack_changes(changes, now)
        reply = self.connection.run(
            "commit",
            *raw,
            **named,
            fingerprint=self._claimed,
            moves=[
                (str(move.partition), _position(move.old), _position(move.new)) for move in moves
            ],
            known=[[], []] if known is None else columns(known, *COUNTED),
            now=now,
            publish_at=now + policy.PUBLISH_DELAY,
            last_place=policy.last_place(now),
        )
        if not reply:
            return False
        closed, sizes = unpack(reply, tuple[list[tuple[str, int]], list[NetworkSize]])
        if closed:
            raise ClosedWindowsError(closed)
        self._queue_refreshes(sizes, now)
        return True

    def sweep(self, before: int, totals_before: int) -> bool:
        cutoffs = {"before": before, "totals_before": totals_before}
        return bool(self.connection.run("sweep", watermarks=policy.MAX_WATERMARKS, **cutoffs))

    def pool_end(self) -> int:
        return int(self.connection.run("read_pool"))

    def pool(self, first: int) -> tuple[int, int, list[bytes]]:
        oldest, first, entries = self.connection.run("read_pool", first=first)
        return oldest, first, [entry.partition(b" ")[2] for entry in entries]

    def lease_windows(self, now: int, until: int, limit: int) -> pl.DataFrame:
        return unpack_windows(
            *self.connection.run("lease_windows", now=now, until_=until, limit=limit)
        )

    def release_windows(self, windows: pl.DataFrame, now: int) -> None:
        published, due = columns(windows, "event", START, "posts"), now + policy.PUBLISH_DELAY
        self.connection.run("release_windows", windows=published, publish_at=due)

    def window_counts(self, events: Sequence[str]) -> list[int]:
        return list(self.connection.run("count_windows", events=events))

    def swap_alert_state(
        self,
        event: str,
        old: bytes | None,
        new: bytes,
        messages: Sequence[bytes],
        now: int,
        firing: bool | None = None,
    ) -> bool:
        values = (old or b"", new, *messages)
        run = self.connection.run
        return bool(run("swap_alert_state", *values, event=event, now=now, firing=firing))

    def lease_outbox(self, now: int, until: int, limit: int) -> list[bytes]:
        return list(self.connection.run("lease_outbox", now=now, until_=until, limit=limit))

    def settle_outbox(self, message: bytes, retry_at: int | None) -> None:
        self.connection.run("settle_outbox", message, retry_at=retry_at)

    def try_lock(self, name: str, now: int, until: int) -> bool:
        return bool(self.connection.run("try_lock", name=name, now=now, until_=until))

    def swap_document(self, name: str, version: int, value: bytes | None, now: int) -> bool:
        raw = () if value is None else (value,)
        return bool(self.connection.run("swap_document", *raw, name=name, version=version, now=now))
