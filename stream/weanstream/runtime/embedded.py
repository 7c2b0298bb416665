"""A worker's log with no Kafka: posts come from this process, and records go nowhere."""

from collections import deque
from collections.abc import Mapping, Sequence
from threading import Condition

import polars as pl

from weanstream.ports import Fetched
from weanstream.posts.encode import encode_messages

_PART = 20_000


class PostQueue:
    """A `Source` of one partition, which holds posts only until they are committed."""

    def __init__(self) -> None:
        self._changed = Condition()
        self._parts: deque[pl.DataFrame] = deque()
        self._first = self._end = 0
        self._next: int | None = None

    def add(self, posts: pl.DataFrame) -> None:
        """POSTS, all with an id and a time."""
        with self._changed:
            self._parts.extend(posts.iter_slices(_PART))
            self._end += len(posts)
            self._changed.notify_all()

    def poll(self, limit: int, timeout: float) -> list[Fetched]:
        with self._changed:
            if not self._changed.wait_for(self.lag, timeout) or self._next is None:
                return []
            start = self._next
            posts = pl.concat(self._parts).slice(start - self._first, limit)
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
        return self._first, self._end

    def offset_at(self, partition: int, time: int) -> int:
        """Files are always read whole."""
        return self._first

    def topic_id(self) -> str:
        return "files"

    def commit(self, offsets: Mapping[int, int]) -> None:
        with self._changed:
            while self._parts and self._first + len(self._parts[0]) <= offsets.get(0, 0):
                self._first += len(self._parts.popleft())

    def lag(self) -> int:
        return 0 if self._next is None else self._end - self._next

    def close(self) -> None:
        self._parts.clear()


class NullSink:
    def publish(self, topic: str, keys: Sequence[bytes], values: Sequence[bytes]) -> dict[int, str]:
        return {}

    def close(self) -> None:
        """It holds nothing."""
