"""The log that posts come from and records go to, and the monitor that watches them pass."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True)
class Fetched:
    """Consecutive committed messages of one partition. Offsets rise, with gaps."""

    partition: int
    offsets: list[int]
    timestamps: list[int]
    values: list[bytes | None]


class Source(Protocol):
    """One member of a consumer group on the input topic. Used by one thread."""

    def poll(self, limit: int, timeout: float) -> list[Fetched]:
        """Up to `limit` messages, as soon as there are any. Unplaced partitions yield none."""

    def assignment(self) -> set[int]: ...

    def unplaced(self) -> set[int]:
        """Partitions that were assigned, or fell outside their log, since their last `seek`."""

    def seek(self, partition: int, offset: int) -> None:
        """Read from `offset` next. Does nothing if the partition is no longer assigned."""

    def bounds(self, partition: int) -> tuple[int, int]:
        """The log's first offset and the one after its last, as the broker has them now."""

    def offset_at(self, partition: int, time: int) -> int:
        """The first offset stamped at or after `time`, or the log's end."""

    def topic_id(self) -> str:
        """Asked of the broker. It changes when the topic is deleted and made again."""

    def commit(self, offsets: Mapping[int, int]) -> None:
        """Tell lag monitors the next offsets. It neither waits nor fails."""

    def lag(self) -> int:
        """Messages not yet polled from the assigned partitions, without asking the broker."""

    def close(self) -> None: ...


class Sink(Protocol):
    """A producer, shared by threads."""

    def publish(self, topic: str, keys: Sequence[bytes], values: Sequence[bytes]) -> dict[int, str]:
        """Wait until every message is acknowledged or refused for being what it is (too large).

        Returns the reason for each refused one, by its index.
        """

    def close(self) -> None: ...


class Monitor(Protocol):
    """Where a worker's figures go. `runtime.metrics` lists the names."""

    def count(self, name: str, amount: float = 1) -> None: ...

    def observe(self, name: str, value: float) -> None: ...

    def level(self, name: str, value: float) -> None: ...
