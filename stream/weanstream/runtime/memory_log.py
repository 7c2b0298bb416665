"""Partitioned topics and consumer groups. A topic exists as soon as it is named."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping, Sequence
from threading import Condition
from time import time_ns
from typing import NamedTuple
from uuid import uuid4
from zlib import crc32

from weanstream.ports import Fetched
from weanstream.runtime.quota import Quota

MAX_MESSAGE_BYTES = 1_048_576


class Message(NamedTuple):
    key: bytes
    value: bytes | None
    timestamp: int


class MemoryLog:
    def __init__(self, partitions: int = 1) -> None:
        self.partitions = partitions
        self.changed = Condition()
        self.topics: defaultdict[str, list[list[Message]]] = defaultdict(
            lambda: [[] for _ in range(partitions)]
        )
        self.topic_ids: defaultdict[str, str] = defaultdict(lambda: uuid4().hex)
        self.committed: defaultdict[tuple[str, str], dict[int, int]] = defaultdict(dict)
        self._members: defaultdict[tuple[str, str], list[MemorySource]] = defaultdict(list)

    def append(self, topic: str, partition: int, key: bytes, value: bytes | None) -> None:
        with self.changed:
            self.topics[topic][partition].append(Message(key, value, time_ns() // 1_000_000))
            self.changed.notify_all()

    def values(self, topic: str) -> list[bytes | None]:
        """Partition by partition."""
        with self.changed:
            return [message.value for messages in self.topics[topic] for message in messages]

    def publish(self, topic: str, keys: Sequence[bytes], values: Sequence[bytes]) -> dict[int, str]:
        refused = {}
        with self.changed:
            for index, (key, value) in enumerate(zip(keys, values, strict=True)):
                if len(key) + len(value) > MAX_MESSAGE_BYTES:
                    refused[index] = "the message is too large"
                else:
                    self.append(topic, crc32(key) % self.partitions, key, value)
        return refused

    def sink(self) -> "MemoryLog":
        return self

    def close(self) -> None:
        """The log outlives its sinks."""

    def source(self, topic: str, group: str) -> "MemorySource":
        source = MemorySource(self, topic, group)
        with self.changed:
            self._members[topic, group].append(source)
            self._rebalance(topic, group)
        return source

    def remove(self, source: "MemorySource") -> None:
        """The member is not told, so it goes on reading as a paused worker would."""
        with self.changed:
            members = self._members[source.topic, source.group]
            if source in members:
                members.remove(source)
                self._rebalance(source.topic, source.group)

    def _rebalance(self, topic: str, group: str) -> None:
        members = self._members[topic, group]
        for index, member in enumerate(members):
            member.offsets = dict.fromkeys(range(index, self.partitions, len(members)))
        self.changed.notify_all()


class MemorySource:
    def __init__(self, log: MemoryLog, topic: str, group: str) -> None:
        self._log = log
        self.topic = topic
        self.group = group
        self.offsets: dict[int, int | None] = {}
        """The next offset of each assigned partition; None while it is unplaced."""

    def poll(self, limit: int, timeout: float) -> list[Fetched]:
        fetched, quota = [], Quota(limit)
        with self._log.changed:
            self._log.changed.wait_for(self.lag, timeout)
            for partition, offset in self.offsets.items():
                if offset is None:
                    continue
                if offset > len(self._messages(partition)):
                    self.offsets[partition] = None
                    continue
                ahead = enumerate(self._messages(partition)[offset : offset + limit], offset)
                if part := quota.take(partition, ((n, m.timestamp, m.value) for n, m in ahead)):
                    self.offsets[partition] = part.offsets[-1] + 1
                    fetched.append(part)
        return fetched

    def assignment(self) -> set[int]:
        return set(self.offsets)

    def unplaced(self) -> set[int]:
        return {partition for partition, offset in self.offsets.items() if offset is None}

    def seek(self, partition: int, offset: int) -> None:
        with self._log.changed:
            if partition in self.offsets:
                self.offsets[partition] = offset

    def bounds(self, partition: int) -> tuple[int, int]:
        return 0, len(self._messages(partition))

    def offset_at(self, partition: int, time: int) -> int:
        return bisect_left(self._messages(partition), time, key=lambda message: message.timestamp)

    def topic_id(self) -> str:
        return self._log.topic_ids[self.topic]

    def commit(self, offsets: Mapping[int, int]) -> None:
        self._log.committed[self.topic, self.group].update(offsets)

    def lag(self) -> int:
        return sum(
            max(0, len(self._messages(partition)) - offset)
            for partition, offset in self.offsets.items()
            if offset is not None
        )

    def close(self) -> None:
        self._log.remove(self)

    def _messages(self, partition: int) -> list[Message]:
        return self._log.topics[self.topic][partition]
