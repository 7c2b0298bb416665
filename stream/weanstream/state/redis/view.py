"""Reads a group's state from Redis."""

from collections.abc import Mapping, Sequence
from itertools import chain, compress
from typing import Any

import polars as pl

from weanstream.fingerprint import Fingerprint
from weanstream.network.edges import strongest_first
from weanstream.network.slices import read_slices
from weanstream.pipeline.aggregate import last_starts
from weanstream.pipeline.samples import read_samples
from weanstream.records import EDGES, WORDS
from weanstream.state.redis.connection import Connection
from weanstream.state.redis.packing import unpack_hashes, unpack_totals


def _windows(events: Sequence[str], held: Sequence[Mapping[Any, bytes]]) -> pl.DataFrame:
    """From each event's packed totals, by their starts."""
    keys = pl.DataFrame(
        {
            "event": [event for event, starts in zip(events, held, strict=True) for _ in starts],
            "start": [int(start) for starts in held for start in starts],
        },
        {"event": pl.String, "start": pl.Int64},
    )
    return unpack_totals(keys, b"".join([b"".join(windows.values()) for windows in held]))


def _present(fields: Sequence[Any], values: Sequence[bytes | None]) -> dict[Any, bytes]:
    return {field: value for field, value in zip(fields, values, strict=True) if value}


class RedisView:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self._prefix = connection.prefix

    def layout(self) -> Fingerprint | None:
        with self.connection.client() as client:
            stored = client.get(self._prefix + "layout")
        return None if stored is None else Fingerprint.decode(stored)

    def events(self, limit: int | None = None) -> list[str]:
        if limit == 0:
            return []
        with self.connection.client() as client:
            names = client.zrevrange(self._prefix + "heat", 0, (limit or 0) - 1)
        return [name.decode() for name in names]

    def timelines(self, events: Sequence[str], last: int | None = None) -> pl.DataFrame:
        held = self._hashes("windows", events) if last is None else self._last_windows(events, last)
        return _windows(events, held).sort("event", "start")

    def samples(self, wanted: Mapping[str, Sequence[int]]) -> pl.DataFrame:
        asked = {event: sorted(set(starts)) for event, starts in wanted.items() if starts}
        with self.connection.client() as client, client.pipeline() as together:
            for event, starts in asked.items():
                together.hmget(f"{self._prefix}windows:{event}", starts)
                together.mget([f"{self._prefix}samples:{start}:{event}" for start in starts])
            replies = together.execute()
        totals, blocks = replies[::2], replies[1::2]
        windows = _windows(list(asked), list(map(_present, asked.values(), totals)))
        seen = windows.select("event", "start", pl.col("posts") - pl.col("spam")).rows()
        found = compress(chain.from_iterable(blocks), chain.from_iterable(totals))
        return read_samples(seen, [block or b"" for block in found])

    def facets(self, event: str) -> pl.DataFrame:
        (fields,) = self._hashes("facets", [event])
        names = [(event, *name.decode().split(":", 1)) for name in fields]
        keys = pl.DataFrame(
            names, dict.fromkeys(("event", "facet", "value"), pl.String), orient="row"
        )
        return unpack_totals(keys, b"".join(fields.values())).sort("facet", "value")

    def network_rows(self, events: Sequence[str]) -> pl.DataFrame:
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
            numbers = self._fields(f"words:{event}", words)
            hashes.append(_present([word.encode() for word in words], numbers))
        return unpack_hashes(list(wanted), hashes, WORDS)

    def edges(self, event: str) -> pl.DataFrame:
        return strongest_first(unpack_hashes([event], self._hashes("edges", [event]), EDGES))

    def alert_states(self, events: Sequence[str] | None = None) -> dict[str, bytes]:
        if events is not None:
            return _present(events, self._fields("alerts", events))
        with self.connection.client() as client:
            held = client.hgetall(self._prefix + "alerts")
        return {event.decode(): state for event, state in held.items()}

    def _last_windows(self, events: Sequence[str], last: int) -> list[dict[Any, bytes]]:
        layout = self.layout()
        with self.connection.client() as client, client.pipeline(transaction=False) as pipeline:
            for event in events:
                pipeline.hlen(f"{self._prefix}windows:{event}")
            wanted = [
                (last_starts(int(newest), layout.window, last) if newest and layout else (), size)
                for newest, size in zip(
                    self._fields("newest", events), pipeline.execute(), strict=True
                )
            ]
            # Most events have far fewer windows than are asked for.
            for event, (starts, size) in zip(events, wanted, strict=True):
                key = f"{self._prefix}windows:{event}"
                if 0 < len(starts) < size:
                    pipeline.hmget(key, list(starts))
                else:
                    pipeline.hgetall(key)
            return [
                {start: totals for start, totals in reply.items() if int(start) in starts}
                if isinstance(reply, dict)
                else _present(starts, reply)
                for (starts, _), reply in zip(wanted, pipeline.execute(), strict=True)
            ]

    def _fields(self, name: str, fields: Sequence[str]) -> list[bytes | None]:
        with self.connection.client() as client:
            return list(client.hmget(self._prefix + name, list(fields))) if fields else []

    def _hashes(self, kind: str, events: Sequence[str]) -> list[dict[bytes, bytes]]:
        with self.connection.client() as client, client.pipeline(transaction=False) as pipeline:
            for event in events:
                pipeline.hgetall(f"{self._prefix}{kind}:{event}")
            return list(pipeline.execute())
