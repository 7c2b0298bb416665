"""Reads a group's state from Redis."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
import polars as pl

from weanstream.adapters.redis.connection import Connection
from weanstream.adapters.redis.packing import unpack_hashes, unpack_totals
from weanstream.errors import StateError
from weanstream.events.samples import read_samples
from weanstream.events.windows import last_starts
from weanstream.layout import Layout
from weanstream.network.edges import strongest_first
from weanstream.network.slices import read_slices
from weanstream.records import EDGES, FACETS, WINDOWS, WORDS


def _totals(packed: bytes) -> list[int]:
    try:
        return msgspec.msgpack.decode(packed, type=list[int])
    except msgspec.DecodeError as error:
        raise StateError("stored totals are damaged") from error


class RedisView:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self._prefix = connection.prefix

    def layout(self) -> Layout | None:
        with self.connection.client() as client:
            stored = client.get(self._prefix + "layout")
        return None if stored is None else Layout.decode(stored)

    def events(self, limit: int | None = None) -> list[str]:
        if limit == 0:
            return []
        with self.connection.client() as client:
            names = client.zrevrange(self._prefix + "heat", 0, (limit or 0) - 1)
        return [name.decode() for name in names]

    def timelines(self, events: Sequence[str], last: int | None = None) -> pl.DataFrame:
        if last is None:
            held = [fields.items() for fields in self._hashes("windows", events)]
        else:
            held = self._last_windows(events, last)
        rows = [
            (event, int(start), _totals(packed))
            for event, windows in zip(events, held, strict=True)
            for start, packed in windows
            if packed
        ]
        return unpack_totals(rows, WINDOWS).sort("event", "start")

    def samples(self, event: str, starts: Sequence[int]) -> pl.DataFrame:
        if not starts:
            return read_samples([], [])
        with self.connection.client() as client, client.pipeline() as together:
            together.hmget(f"{self._prefix}windows:{event}", list(starts))
            together.mget([f"{self._prefix}samples:{start}:{event}" for start in starts])
            packed, blocks = together.execute()
        held = [
            found for found in zip(starts, packed, blocks, strict=True) if found[1] and found[2]
        ]
        counts = [_totals(totals) for _, totals, _ in held]
        windows = [(event, at[0], n[0] - n[1]) for at, n in zip(held, counts, strict=True)]
        return read_samples(windows, [block for _, _, block in held])

    def facets(self, event: str) -> pl.DataFrame:
        (fields,) = self._hashes("facets", [event])
        rows = [(event, *name.decode().split(":", 1), _totals(fields[name])) for name in fields]
        return unpack_totals(rows, FACETS).sort("facet", "value")

    def evidence(self, events: Sequence[str]) -> pl.DataFrame:
        found = self.connection.run("read_slices", events=events)
        slices = [(event.decode(), seen) for event, seen, _ in found]
        return read_slices(slices, [block for _, _, block in found])

    def versions(self, events: Sequence[str]) -> list[str]:
        return [(version or b"").decode() for version in self._fields("versions", events)]

    def words(self, events: Sequence[str]) -> pl.DataFrame:
        return unpack_hashes(events, self._hashes("words", events), WORDS)

    def some_words(self, wanted: Mapping[str, Sequence[str]]) -> pl.DataFrame:
        hashes = []
        for event, words in wanted.items():
            found = zip(words, self._fields(f"words:{event}", words), strict=True)
            hashes.append({word.encode(): numbers for word, numbers in found if numbers})
        return unpack_hashes(list(wanted), hashes, WORDS)

    def edges(self, event: str) -> pl.DataFrame:
        return strongest_first(unpack_hashes([event], self._hashes("edges", [event]), EDGES))

    def alert_states(self, events: Sequence[str] | None = None) -> dict[str, bytes]:
        if events is not None:
            states = zip(events, self._fields("alerts", events), strict=True)
            return {event: state for event, state in states if state}
        with self.connection.client() as client:
            held = client.hgetall(self._prefix + "alerts")
        return {event.decode(): state for event, state in held.items()}

    def _last_windows(self, events: Sequence[str], last: int) -> list[Any]:
        layout = self.layout()
        wanted = [
            last_starts(int(newest), layout.window, last) if newest and layout else range(0)
            for newest in self._fields("newest", events)
        ]
        with self.connection.client() as client, client.pipeline(transaction=False) as pipeline:
            for event, starts in zip(events, wanted, strict=True):
                if starts:
                    pipeline.hmget(f"{self._prefix}windows:{event}", list(starts))
            replies = iter(pipeline.execute())
        return [zip(starts, next(replies), strict=True) if starts else () for starts in wanted]

    def _fields(self, name: str, fields: Sequence[str]) -> list[bytes | None]:
        with self.connection.client() as client:
            return list(client.hmget(self._prefix + name, list(fields))) if fields else []

    def _hashes(self, kind: str, events: Sequence[str]) -> list[dict[bytes, bytes]]:
        with self.connection.client() as client, client.pipeline(transaction=False) as pipeline:
            for event in events:
                pipeline.hgetall(f"{self._prefix}{kind}:{event}")
            return list(pipeline.execute())
