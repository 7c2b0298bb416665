"""The little that each client library must provide, and the figures that both are tuned to.

A client that has raised `UnavailableError` is closed and replaced, so none needs to recover.
"""

import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from typing import Protocol

from weanstream.ports import Fetched
from weanstream.settings import Kafka

SESSION_MS = 10_000
HEARTBEAT_MS = 1_000  # also how soon a member learns of a rebalance
METADATA_AGE_MS = 3_000  # how soon added partitions are noticed
# A partition that has run dry joins no fetch until the one in flight returns.
FETCH_WAIT_MS = 100
FETCH_BYTES = 8 << 20
_ROUND_BYTES = 1_280 << 10  # about one batch of short posts

# Never waited out, since `send` flushes. It stops the first messages from leaving one by one.
LINGER_MS = 200
BATCH_BYTES = 256 << 10
MESSAGE_BYTES = 16 << 20  # well above a broker's default, so that the topic's own limit decides
DELIVERY_MS = 10_000
FLUSH_SECONDS = 20  # a backstop: every message has been delivered or has expired long before

TOO_LARGE = "larger than the topic's max.message.bytes"

_CLOSE_SECONDS = 3


def partition_fetch_bytes(partitions: int, least: int) -> int:
    """Small, so that a batch from a backlog covers the same minutes of every partition. Otherwise
    each window would be written and published once for each partition.
    """
    return max(least, _ROUND_BYTES // partitions)


class Member(Protocol):
    """A consumer in a group. It reads committed messages, and never picks an offset itself.

    `poll` calls `assigned` with the whole assignment when that changes, and when a position has
    left its log. Every partition then yields nothing until its `seek`.
    """

    def __init__(
        self,
        settings: Kafka,
        group: str,
        partitions: int,
        assigned: Callable[[Collection[int]], None],
    ) -> None: ...

    def poll(self, limit: int, timeout: float) -> list[Fetched]: ...

    def seek(self, partition: int, offset: int) -> None: ...

    def position(self, partition: int) -> int | None:
        """The next offset, past any transaction markers, without asking the broker."""

    def end(self, partition: int) -> int | None:
        """The log's end as of the latest fetch."""

    def commit(self, offsets: Mapping[int, int]) -> None: ...

    def close(self) -> None: ...


class Producer(Protocol):
    """Used by one thread at a time. A key goes to partition CRC-32(key) modulo their number."""

    def __init__(self, settings: Kafka) -> None: ...

    def send(self, topic: str, keys: Sequence[bytes], values: Sequence[bytes]) -> dict[int, str]:
        """As `Sink.publish`, but it may also refuse the messages batched with a bad one."""

    def close(self) -> None: ...


def discard(client: Member | Producer) -> None:
    """Close a client without failing or hanging: both libraries can wait on a lost broker."""

    def close() -> None:
        with suppress(Exception):
            client.close()

    thread = threading.Thread(target=close, name="kafka-close", daemon=True)
    thread.start()
    thread.join(_CLOSE_SECONDS)
