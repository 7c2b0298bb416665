"""The producer that each client library must provide, and the figures that both are tuned to.

A client that has raised `UnavailableError` is closed and replaced, so none needs to recover.
"""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Protocol

from weanstream.settings import Kafka

METADATA_AGE_MS = 3_000  # how soon added partitions are noticed

# Never waited out, since `send` flushes. It stops the first messages from leaving one by one.
LINGER_MS = 200
BATCH_BYTES = 256 << 10
MESSAGE_BYTES = 16 << 20  # well above a broker's default, so that the topic's own limit decides
DELIVERY_MS = 10_000
FLUSH_SECONDS = 20  # a backstop: every message has been delivered or has expired long before

TOO_LARGE = "larger than the topic's max.message.bytes"

_CLOSE_SECONDS = 3


class Producer(Protocol):
    """Used by one thread at a time. A key goes to partition CRC-32(key) modulo their number."""

    def __init__(self, settings: Kafka) -> None: ...

    def send(self, topic: str, keys: Sequence[bytes], values: Sequence[bytes]) -> dict[int, str]:
        """As `Sink.publish`, but it may also refuse the messages batched with a bad one."""

    def close(self) -> None: ...


def discard(close: Callable[[], None]) -> None:
    """Close a client without failing or hanging: both libraries can wait on a lost broker."""

    def quietly() -> None:
        with suppress(Exception):
            close()

    thread = threading.Thread(target=quietly, name="kafka-close", daemon=True)
    thread.start()
    thread.join(_CLOSE_SECONDS)
