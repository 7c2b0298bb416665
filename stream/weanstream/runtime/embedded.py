"""A worker's log with no Kafka: posts come from this process, and records go nowhere."""

from collections import deque
from collections.abc import Mapping, Sequence
from threading import Condition
from typing import NamedTuple

import polars as pl

from weanstream.ports import Fetched
from weanstream.posts.encode import encode_messages

_PART = 20_000


class _Part(NamedTuple):
    first: int
    end: int
    packed: bytes
    """Compressed, and sharing no memory with the rest, so that a backlog shrinks as it is read."""


class PostQueue:
    """A `Source` of one partition, which holds posts only until they are committed."""

    def __init__(self) -> None:
        self._changed = Condition()
        self._parts: deque[_Part] = deque()
        self._end = 0
        self._next: int | None = None

    def add(self, posts: pl.DataFrame) -> None:
        """POSTS, all with an id and a time."""
        for part in posts.iter_slices(_PART):
            packed = part.write_ipc_stream(None, compression="lz4").getvalue()
            with self._changed:
                self._parts.append(_Part(self._end, self._end + len(part), packed))
                self._end += len(part)
                self._changed.notify_all()

    def poll(self, limit: int, timeout: float) -> list[Fetched]:
        with self._changed:
            if not self._changed.wait_for(self.lag, timeout) or self._next is None:
                return []
            start = self._next
            parts = [
                part for part in self._parts if start < part.end and part.first < start + limit
            ]
            unpacked = pl.concat(pl.read_ipc_stream(part.packed) for part in parts)
            posts = unpacked.slice(start - parts[0].first, limit)
            self._next += len(posts)
        offsets = list(range(start, start + len(posts)))
        return [Fetched(0, offsets, [-1] * len(posts), [*encode_messages(posts)])]

    def assignment(self) -> set[int]:
        return {0}

    def unplaced(self) -> set[int]:
        return {0} if self._next is None else set()

    def seek(self, partition: int, offset: int) -> None:
        self._next = offset

    def bounds(self, partition: int) -> tuple[int, int]:
        with self._changed:
            return self._parts[0].first if self._parts else self._end, self._end

    def offset_at(self, partition: int, time: int) -> int:
        """Files are always read whole."""
        return self.bounds(partition)[0]

    def topic_id(self) -> str:
        return "files"

    def commit(self, offsets: Mapping[int, int]) -> None:
        with self._changed:
            while self._parts and self._parts[0].end <= offsets.get(0, 0):
                self._parts.popleft()

    def lag(self) -> int:
        return 0 if self._next is None else self._end - self._next

    def close(self) -> None:
        self._parts.clear()


class NullSink:
    def publish(self, topic: str, keys: Sequence[bytes], values: Sequence[bytes]) -> dict[int, str]:
        return {}

    def close(self) -> None:
        """It holds nothing."""
