"""The memory store's leased work: changed windows, due refreshes, the pool, the outbox, locks."""

from collections import deque
from collections.abc import Hashable, Sequence
from heapq import nsmallest
from itertools import islice
from typing import Generic, TypeVar

import polars as pl

from weanstream.pipeline.pool import POOL_BYTES
from weanstream.ports import Document, NetworkSize, Refresh
from weanstream.state import policy
from weanstream.state.memory.views import MemoryView

Item = TypeVar("Item", bound=Hashable)


class Queue(dict[Item, int], Generic[Item]):
    """When each item is due."""

    def due(self, now: int, limit: int, lane: int = 0) -> list[Item]:
        first = lane * policy.LANE_WIDTH
        found = [item for item, place in self.items() if first <= place <= first + now]
        return nsmallest(limit, found, key=self.__getitem__)

    def lease(self, now: int, until: int, limit: int) -> list[Item]:
        items = self.due(now, limit)
        self.update(dict.fromkeys(items, until))
        return items

    def lease_in_turn(self, now: int, until: int, limit: int) -> list[Item]:
        """In the order queued or last leased, so that a backlog is not sorted each time."""
        items = list(islice((item for item, due in self.items() if due <= now), limit))
        for item in items:
            del self[item]
            self[item] = until
        return items


class Pool:
    def __init__(self) -> None:
        self.blocks = deque[tuple[int, bytes]]()
        """Each with its arrival."""
        self.dropped = self._bytes = 0

    def add(self, block: bytes, now: int) -> None:
        if block:
            self.blocks.append((now, block))
            self._bytes += len(block)
        while self._bytes > POOL_BYTES and len(self.blocks) > 1:
            self._drop()

    def expire(self, before: int) -> None:
        while self.blocks and self.blocks[0][0] < before:
            self._drop()

    def _drop(self) -> None:
        self._bytes -= len(self.blocks.popleft()[1])
        self.dropped += 1


class MemoryQueues(MemoryView):
    def __init__(self) -> None:
        super().__init__()
        self._changed = Queue[tuple[str, int]]()
        self._refreshes = Queue[str]()
        self._outbox = Queue[bytes]()
        self._locks: dict[str, int] = {}
        self._pool = Pool()

    def pool_end(self) -> int:
        with self._lock:
            return self._pool.dropped + len(self._pool.blocks)

    def pool(self, first: int) -> tuple[int, int, list[bytes]]:
        with self._lock:
            oldest = self._pool.dropped
            later = islice(self._pool.blocks, max(0, first - oldest), None)
            return oldest, max(oldest, first), [block for _, block in later]

    def lease_windows(self, now: int, until: int, limit: int) -> pl.DataFrame:
        with self._lock:
            return self._windows(self._changed.lease_in_turn(now, until, limit))

    def window_counts(self, events: Sequence[str]) -> list[int]:
        return [len(self._event(event).windows) for event in events]

    def release_windows(self, windows: pl.DataFrame, now: int) -> None:
        with self._lock:
            for event, start, posts in windows.select("event", "start", "posts").rows():
                if (event, start) in self._changed:
                    self._changed[event, start] = now + policy.PUBLISH_DELAY
                    if self._events[event].windows[start].totals[0] == posts:
                        del self._changed[event, start]

    def lease_refreshes(self, now: int, until: int, rows: int) -> list[Refresh]:
        with self._lock:
            lanes = [self._refreshes.due(now, policy.MAX_REFRESHES, n) for n in range(policy.LANES)]
            sizes = policy.choose((self._size(event) for lane in lanes for event in lane), rows)
            self._refreshes.update((size.event, policy.place(size, until)) for size in sizes)
            return [
                self._events[s.event].network.lease(s.event, policy.extends(s), policy.room(s))
                for s in sizes
            ]

    def finish_refreshes(
        self, leases: Sequence[Refresh], words: pl.DataFrame, edges: pl.DataFrame, now: int
    ) -> None:
        words_of, edges_of = (table.partition_by("event", as_dict=True) for table in (words, edges))
        no_words, no_edges = words.clear(), edges.clear()
        with self._lock:
            for lease in leases:
                network, key = self._event(lease.event).network, (lease.event,)
                if network.leased and network.version == lease.version:
                    found = words_of.get(key, no_words), edges_of.get(key, no_edges)
                    network.finish(lease, *found, now)
                    del self._refreshes[lease.event]
                    if network.grown or lease.added is not None:
                        self._queue_refresh(lease.event, now)

    def swap_alert_state(
        self,
        event: str,
        old: bytes | None,
        new: bytes,
        messages: Sequence[bytes],
        now: int,
        firing: bool | None = None,
    ) -> bool:
        with self._lock:
            if event not in self._events or self._events[event].alerts != old:
                return False
            self._events[event].alerts = new
            self._outbox.update(dict.fromkeys(messages, now))
            if firing is not None:
                (self._firing.add if firing else self._firing.discard)(event)
            if firing and event in self._refreshes:
                self._refreshes[event] %= policy.LANE_WIDTH
        return True

    def lease_outbox(self, now: int, until: int, limit: int) -> list[bytes]:
        with self._lock:
            return self._outbox.lease(now, until, limit)

    def settle_outbox(self, message: bytes, retry_at: int | None) -> None:
        with self._lock:
            if self._outbox.pop(message, None) is not None and retry_at is not None:
                self._outbox[message] = retry_at

    def try_lock(self, name: str, now: int, until: int) -> bool:
        with self._lock:
            self._locks = {held: end for held, end in self._locks.items() if end > now}
            if name in self._locks:
                return False
            self._locks[name] = until
        return True

    def swap_document(self, name: str, version: int, value: bytes | None, now: int) -> bool:
        with self._lock:
            if self.document(name).version != version:
                return False
            self._documents[name] = Document(max(now, version + 1), value)
            if value is None:
                del self._documents[name]
        return True

    def _size(self, event: str) -> NetworkSize:
        held = self._events[event].network
        return NetworkSize(event, held.rows, held.grown, held.extended, event in self._firing)

    def _queue_refresh(self, event: str, now: int) -> None:
        place = policy.next_place(self._size(event), now)
        self._refreshes[event] = min(place, self._refreshes.get(event, place))
