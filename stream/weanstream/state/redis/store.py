"""Writes a group's state to Redis. Each write of more than one key is a script in lua/."""

from collections.abc import Sequence

import msgspec
import polars as pl

from weanstream.fingerprint import Fingerprint
from weanstream.pipeline.changes import Changes
from weanstream.ports import Move, Position, Refresh
from weanstream.state.redis.packing import (
    START,
    columns,
    pack_changes,
    pack_hashes,
    unpack_totals,
)
from weanstream.state.redis.view import RedisView


def _position(position: Position | None) -> str:
    return "" if position is None else f"{position.offset} {position.topic_id}"


class RedisStore(RedisView):
    _claimed = ""
    """The stored layout's text. A commit is refused if it has gone or changed."""

    def claim(self, layout: Fingerprint) -> None:
        key = self._prefix + "layout"
        with self.connection.client() as client:
            # Read first: a full Redis refuses SET, and must still be read and swept.
            stored = client.get(key) or client.set(key, layout.encode(), nx=True, get=True)
        stored = stored or layout.encode()
        layout.require_same(Fingerprint.decode(stored))
        self._claimed = stored.decode()

    def switch_model(self, layout: Fingerprint) -> None:
        """Workers that still run the old model have their next commit refused, and stop."""
        with self.connection.client() as client:
            client.set(self._prefix + "layout", layout.encode())

    def positions(self) -> dict[int, Position]:
        with self.connection.client() as client:
            held = client.hgetall(self._prefix + "positions")
        parts = {int(partition): held[partition].decode().split(" ", 1) for partition in held}
        return {key: Position(topic_id, int(offset)) for key, (offset, topic_id) in parts.items()}

    def seen(self, ids: Sequence[str]) -> list[bool]:
        found = [False] * len(ids)
        for index in self.connection.run("seen", ids=ids):
            found[index] = True
        return found

    def commit(
        self, moves: Sequence[Move], changes: Changes, now: int, repeats: Sequence[str] = ()
    ) -> bool:
        moved = [(move.partition, _position(move.old), _position(move.new)) for move in moves]
        totals, rest = pack_changes(changes)
        rest |= {"layout": self._claimed, "moves": moved, "repeats": repeats, "now": now}
        return bool(self.connection.run("commit", totals, **rest))

    def lease_windows(self, now: int, until: int, limit: int) -> pl.DataFrame:
        names, totals = self.connection.run("lease_windows", now=now, until_=until, limit=limit)
        event, start = (pl.Series(each, dtype=pl.String) for each in msgspec.msgpack.decode(names))
        return unpack_totals(pl.DataFrame({"event": event, "start": start.cast(pl.Int64)}), totals)

    def release_windows(self, windows: pl.DataFrame, now: int) -> None:
        published = columns(windows, "event", START, "posts")
        self.connection.run("release_windows", windows=published, now=now)

    def lease_refreshes(self, now: int, until: int, rows: int) -> list[Refresh]:
        leased = self.connection.run("lease_refreshes", now=now, until_=until, rows=rows)
        return [
            Refresh(event.decode(), version.decode(), *rest) for event, version, *rest in leased
        ]

    def finish_refreshes(
        self, leases: Sequence[Refresh], words: pl.DataFrame, edges: pl.DataFrame, now: int
    ) -> None:
        words_of, edges_of = pack_hashes(words), pack_hashes(edges)
        results = [
            (
                event,
                version,
                grown,
                added is not None,
                words_of.get(event, []),
                edges_of.get(event, []),
            )
            for event, version, grown, added in leases
        ]
        self.connection.run("finish_refreshes", leases=results, now=now)

    def swap_alert_state(
        self, event: str, old: bytes | None, new: bytes, letters: Sequence[bytes], now: int
    ) -> bool:
        values = (old or b"", new, *letters)
        return bool(self.connection.run("swap_alert_state", *values, event=event, now=now))

    def lease_letters(self, now: int, until: int, limit: int) -> list[bytes]:
        return list(self.connection.run("lease_letters", now=now, until_=until, limit=limit))

    def settle_letter(self, letter: bytes, retry_at: int | None) -> None:
        with self.connection.client() as client:
            if retry_at is None:
                client.zrem(self._prefix + "due-letters", letter)
            else:
                client.zadd(self._prefix + "due-letters", {letter: retry_at}, xx=True)

    def take_turn(self, name: str, now: int, until: int) -> bool:
        return bool(self.connection.run("take_turn", name=name, now=now, until_=until))

    def sweep(self, before: int) -> bool:
        return bool(self.connection.run("sweep", before=before))
