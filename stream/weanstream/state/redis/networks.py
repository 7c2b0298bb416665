"""Each event's network in Redis: its rows, what was solved from them, and the queue to do so."""

from collections.abc import Mapping, Sequence

import polars as pl

from weanstream.network.edges import strongest_first
from weanstream.network.slices import read_slices
from weanstream.ports import NetworkSize, Refresh
from weanstream.records import EDGES, WORDS
from weanstream.state import policy
from weanstream.state.redis.packing import pack_hashes, unpack, unpack_hashes
from weanstream.state.redis.views import Keys


class RedisNetworks(Keys):
    def network_rows(self, events: Sequence[str]) -> pl.DataFrame:
        found = self.connection.run("read_slices", events=events)
        slices = [(event.decode(), seen) for event, seen, _ in found]
        return read_slices(slices, [block for _, _, block in found])

    def versions(self, events: Sequence[str]) -> list[str]:
        held = self._fields("versions", events)
        return [held.get(event, b"").decode() for event in events]

    def words(self, events: Sequence[str]) -> pl.DataFrame:
        return unpack_hashes(events, self._hashes("words", events), WORDS)

    def some_words(self, wanted: Mapping[str, Sequence[str]]) -> pl.DataFrame:
        found = (self._fields(f"words:{event}", words) for event, words in wanted.items())
        hashes = [{word.encode(): numbers for word, numbers in each.items()} for each in found]
        return unpack_hashes(list(wanted), hashes, WORDS)

    def edges(self, event: str) -> pl.DataFrame:
        return strongest_first(unpack_hashes([event], self._hashes("edges", [event]), EDGES))

    def lease_refreshes(self, now: int, until: int, rows: int) -> list[Refresh]:
        due = self.connection.run("due_refreshes", now=now, limit=policy.MAX_REFRESHES)
        sizes = policy.choose(unpack(due, list[NetworkSize]), rows)
        chosen = [(size.event, policy.place(size, until), policy.room(size)) for size in sizes]
        leased = self.connection.run("lease_refreshes", chosen=chosen, now=now) if sizes else []
        extended = {size.event.encode() for size in sizes if policy.extends(size)}
        return [
            Refresh(event.decode(), version.decode(), grown, added if event in extended else None)
            for event, version, grown, added in leased
        ]

    def finish_refreshes(
        self, leases: Sequence[Refresh], words: pl.DataFrame, edges: pl.DataFrame, now: int
    ) -> None:
        hashes = pack_hashes(words), pack_hashes(edges)
        results = [
            (event, version, grown, added is not None, *(each.get(event, []) for each in hashes))
            for event, version, grown, added in leases
        ]
        last_place = policy.last_place(now)
        left = self.connection.run(
            "finish_refreshes", leases=results, now=now, last_place=last_place
        )
        self._queue_refreshes(unpack(left, list[NetworkSize]), now)

    def _queue_refreshes(self, sizes: Sequence[NetworkSize], now: int) -> None:
        if sizes:
            places = [size.event for size in sizes], [policy.next_place(s, now) for s in sizes]
            self.connection.run("queue_refreshes", places=places)
