"""The producer on kafka-python."""

import time
from collections.abc import Sequence
from contextlib import suppress
from zlib import crc32

from kafka import KafkaProducer, errors

from weanstream.runtime.kafka import clients
from weanstream.runtime.kafka.connection import CONNECT_MS, connect, unavailable
from weanstream.settings import Kafka

_TOO_LARGE = (errors.MessageSizeTooLargeError, errors.RecordListTooLargeError)


class PythonProducer:
    def __init__(self, settings: Kafka) -> None:
        self._settings = settings
        self._producer = connect(
            KafkaProducer,
            settings,
            acks="all",
            enable_idempotence=False,  # outputs are at least once in any case
            max_in_flight_requests_per_connection=1,
            allow_auto_create_topics=False,
            linger_ms=clients.LINGER_MS,
            batch_size=clients.BATCH_BYTES,
            max_request_size=clients.MESSAGE_BYTES,
            delivery_timeout_ms=clients.DELIVERY_MS,
            max_block_ms=CONNECT_MS,
            metadata_max_age_ms=clients.METADATA_AGE_MS,
            metrics_enabled=False,
        )

    def send(self, topic: str, keys: Sequence[bytes], values: Sequence[bytes]) -> dict[int, str]:
        refused: dict[int, str] = {}
        futures = {}
        try:
            # The library's own partitioner hashes in Python, and costs more than the send.
            count = self._partitions(topic)
            now = int(time.time() * 1000)
            for index, (key, value) in enumerate(zip(keys, values, strict=True)):
                try:
                    futures[index] = self._producer.send(
                        topic, value, key, partition=crc32(key) % count, timestamp_ms=now
                    )
                except _TOO_LARGE:
                    refused[index] = clients.TOO_LARGE
            for index, future in futures.items():
                while not future.is_done:
                    with suppress(errors.UnknownError):  # raised when it splits a refused batch
                        self._producer.flush(clients.FLUSH_SECONDS)
                # `flush` only logs failures.
                if isinstance(future.exception, _TOO_LARGE):
                    refused[index] = clients.TOO_LARGE
                elif future.exception is not None:
                    raise future.exception
        except (errors.KafkaError, OSError, ValueError) as error:
            # ValueError is the library's answer when the topic has just lost partitions.
            raise unavailable(self._settings, repr(error), topic) from None
        return refused

    def close(self) -> None:
        # It first flushes, and gives up on closing if that times out. Batches expire by then.
        self._producer.close(clients.FLUSH_SECONDS)

    def _partitions(self, topic: str) -> int:
        try:
            return len(self._producer.partitions_for(topic))
        except errors.KafkaTimeoutError:
            cause = "no broker answers, or the topic does not exist"
            raise unavailable(self._settings, cause, topic) from None
