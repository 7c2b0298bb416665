"""Reads a group's events, totals and documents from Redis."""

from collections.abc import Mapping, Sequence
from itertools import chain
from threading import Lock

import polars as pl

from weanstream.errors import UnavailableError
from weanstream.fingerprint import Fingerprint
from weanstream.pipeline.samples import read_samples
from weanstream.ports import Document, Matches
from weanstream.records import BEIJING_OFFSET, CELLS, SPLITS, WINDOWS
from weanstream.state.names import Names
from weanstream.state.redis.connection import Connection
from weanstream.state.redis.packing import unpack, unpack_windows
from weanstream.state.redis.scripts import UNDATED
from weanstream.state.totals import from_units

FINGERPRINT = "layout"
"""The key where every release looks for the format, and stops if it is a later one."""

_RANKED = 1_000
_STALE_NAMES = 1.1


class Keys:
    """Plain reads of the group's keys."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self._prefix = connection.prefix

    def stored_fingerprint(self) -> Fingerprint | None:
        """Also of a state that has yet to be migrated."""
        with self.connection.client() as client:
            stored = client.get(self._prefix + FINGERPRINT)
        return None if stored is None else Fingerprint.decode(stored)

    def _fields(self, name: str, fields: Sequence[str] | None) -> dict[str, bytes]:
        """Those of a hash's fields that are present, or all of them."""
        with self.connection.client() as client:
            if fields is None:
                held = client.hgetall(self._prefix + name)
                return {field.decode(): value for field, value in held.items()}
            values = client.hmget(self._prefix + name, list(fields)) if fields else []
        return {field: value for field, value in zip(fields, values, strict=True) if value}

    def _hashes(self, kind: str, events: Sequence[str]) -> list[dict[bytes, bytes]]:
        with self.connection.client() as client, client.pipeline(transaction=False) as pipeline:
            for event in events:
                pipeline.hgetall(f"{self._prefix}{kind}:{event}")
            return list(pipeline.execute())


class RedisEvents(Keys):
    def __init__(self, connection: Connection) -> None:
        super().__init__(connection)
        self._names, self._serial, self._searching = Names(), -1.0, Lock()

    def fingerprint(self) -> Fingerprint | None:
        stored = self.stored_fingerprint()
        if stored and not stored.current:
            raise UnavailableError(
                "this group's state", "it has format 1, until a worker of this release migrates it"
            )
        return stored

    def events(self, limit: int | None = None, offset: int = 0) -> list[str]:
        if limit == 0 or offset >= 2**32:
            return []
        last = -1 if limit is None else offset + limit - 1
        with self.connection.client() as client:
            names = client.zrevrange(self._prefix + "trending", offset, last)
        return [name.decode() for name in names]

    def event_count(self) -> int:
        with self.connection.client() as client:
            return int(client.zcard(self._prefix + "trending"))

    def search(self, terms: Sequence[str]) -> Matches:
        with self._searching:
            self._update_names()
            found = self._names.holding(terms)
        chosen = found.tail(_RANKED)
        if len(found) > _RANKED:
            leading = found.filter(found.is_in(self.events(_RANKED)))
            chosen = pl.concat([leading, chosen]).unique()
        ranked = self._by_trending(chosen.to_list())
        return Matches(len(found) - len(chosen) + len(ranked), ranked)

    def firing(self) -> list[str]:
        with self.connection.client() as client:
            names = client.smembers(self._prefix + "firing")
        return self._by_trending([name.decode() for name in names])

    def alert_states(self, events: Sequence[str] | None = None) -> dict[str, bytes]:
        return self._fields("alert-states", events)

    def _by_trending(self, events: list[str]) -> list[str]:
        """Less any that have expired."""
        with self.connection.client() as client:
            scores = client.zmscore(self._prefix + "trending", events) if events else []
        scored = [pair for pair in zip(scores, events, strict=True) if pair[0] is not None]
        return [event for _, event in sorted(scored, reverse=True)]

    def _update_names(self) -> None:
        """Fetch the new names; or all, once many have expired or Redis has lost some."""
        key = self._prefix + "names"
        with self.connection.client() as client:
            held = client.zcount(key, "-inf", self._serial)
            if not held <= len(self._names) <= _STALE_NAMES * held:
                self._names, self._serial = Names(), -1
            new = client.zrangebyscore(key, f"({self._serial}", "+inf", withscores=True)
        if new:
            self._names.add([name.decode() for name, _ in new])
            self._serial = new[-1][1]


class RedisTotals(Keys):
    def timelines(self, events: Sequence[str], last: int | None = None) -> pl.DataFrame:
        if last is None:
            distinct = sorted(set(events))
            held = self._hashes("windows", distinct)
            starts, values = chain.from_iterable(held), chain.from_iterable(map(dict.values, held))
            return unpack_windows(distinct, [*map(len, held)], b" ".join(starts), values)
        if (stored := self.stored_fingerprint()) is None:
            return WINDOWS.to_frame()
        grid = {"window": stored.window, "offset": BEIJING_OFFSET}
        return unpack_windows(
            *self.connection.run("read_timelines", events=events, count=last, **grid)
        )

    def cells(self, event: str, starts: Sequence[int] | None = None) -> pl.DataFrame:
        fields = None if starts is None else [str(start) for start in starts]
        cells = {
            (event, None if start == UNDATED else int(start), *name.split(":", 1)): totals
            for start, packed in self._fields(f"cells:{event}", fields).items()
            for name, totals in unpack(packed, dict[str, list[float]]).items()
        }
        return from_units(CELLS, list(cells), list(cells.values()))

    def splits(self, event: str) -> pl.DataFrame:
        sums = {
            (event, *name.split(":", 1)): unpack(packed, list[float])
            for name, packed in self._fields(f"splits:{event}", None).items()
            if ":" in name
        }
        return from_units(SPLITS, list(sums), list(sums.values()))

    def samples(self, wanted: Mapping[str, Sequence[int]]) -> pl.DataFrame:
        asked = [(event, str(start)) for event in wanted for start in set(wanted[event])]
        windows = [[event for event, _ in asked], [start for _, start in asked]]
        found = self.connection.run("read_samples", windows=windows)
        keys = [(event.decode(), start, seen) for event, start, seen, _ in found]
        return read_samples(keys, [block for *_, block in found])


class RedisDocuments(Keys):
    def document(self, name: str) -> Document:
        version, value = self.connection.run("read_document", name=name)
        return Document(int(version or 0), value)

    def document_versions(self, names: Sequence[str] | None = None) -> dict[str, int]:
        return {name: int(version) for name, version in self._fields("documents", names).items()}
