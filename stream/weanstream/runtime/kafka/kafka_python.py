"""The member and the producer on kafka-python."""

import time
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from zlib import crc32

from kafka import (
    ConsumerRebalanceListener,
    KafkaConsumer,
    KafkaProducer,
    OffsetAndMetadata,
    TopicPartition,
    errors,
)

from weanstream.ports import Fetched
from weanstream.runtime.kafka import clients
from weanstream.runtime.kafka.connection import CONNECT_MS, connect, unavailable
from weanstream.settings import Kafka

_JOIN_SECONDS = 3
_JOIN_POLL_MS = 100
_CLOSE_MS = 2_000
_TOO_LARGE = (errors.MessageSizeTooLargeError, errors.RecordListTooLargeError)


class PythonMember(ConsumerRebalanceListener):  # type: ignore[misc]
    def __init__(
        self,
        settings: Kafka,
        group: str,
        partitions: int,
        assigned: Callable[[Collection[int]], None],
    ) -> None:
        self._settings = settings
        self._assigned = assigned
        self._joining = True
        self._consumer = connect(
            KafkaConsumer,
            settings,
            group_id=group,
            isolation_level="read_committed",
            auto_offset_reset="none",
            enable_auto_commit=False,
            allow_auto_create_topics=False,
            session_timeout_ms=clients.SESSION_MS,
            heartbeat_interval_ms=clients.HEARTBEAT_MS,
            metadata_max_age_ms=clients.METADATA_AGE_MS,
            fetch_max_wait_ms=clients.FETCH_WAIT_MS,
            fetch_max_bytes=clients.FETCH_BYTES,
            # It fetches only once a poll, so with less a worker of one partition would starve.
            max_partition_fetch_bytes=clients.partition_fetch_bytes(partitions, 160 << 10),
            metrics_enabled=False,
        )
        self._consumer.subscribe([settings.input_topic], listener=self)

    # The two listeners run on the library's I/O thread while `poll` waits, and must not block.

    def on_partitions_revoked(self, revoked: set[TopicPartition]) -> None:
        # When new partitions begin a join, the library forgets it if that poll ends first, and the
        # member waits for ever. There is no public way to say that a join is still needed.
        self._consumer._coordinator.request_rejoin()
        self._joining = True
        self._assigned(())

    def on_partitions_assigned(self, assigned: set[TopicPartition]) -> None:
        self._consumer.pause(*assigned)
        for partition in assigned:
            self._consumer.seek(partition, 0)  # never read from, but `poll` fails without one
        self._joining = False
        self._assigned([partition.partition for partition in assigned])

    def poll(self, limit: int, timeout: float) -> list[Fetched]:
        try:
            polled = {} if self._joining else self._consumer.poll(timeout * 1000, limit)
            # The library throws away a join that completes between two polls, so leave no gap.
            deadline = time.monotonic() + _JOIN_SECONDS
            while self._joining and time.monotonic() < deadline:
                self._consumer.poll(_JOIN_POLL_MS)
        except (errors.OffsetOutOfRangeError, errors.LogTruncationError):
            self.on_partitions_assigned(self._consumer.assignment())
            return []
        except (errors.KafkaError, OSError) as error:
            raise unavailable(self._settings, repr(error), self._settings.input_topic) from None
        return [
            Fetched(
                key.partition,
                [record.offset for record in records],
                [record.timestamp for record in records],
                [record.value for record in records],
            )
            for key, records in polled.items()
        ]

    def seek(self, partition: int, offset: int) -> None:
        self._consumer.seek(self._key(partition), offset)
        self._consumer.resume(self._key(partition))

    def position(self, partition: int) -> int | None:
        try:
            position: int | None = self._consumer.position(self._key(partition), timeout_ms=0)
        except errors.KafkaError as error:
            raise unavailable(self._settings, repr(error), self._settings.input_topic) from None
        return position

    def end(self, partition: int) -> int | None:
        end: int | None = self._consumer.highwater(self._key(partition))
        return end

    def commit(self, offsets: Mapping[int, int]) -> None:
        with suppress(errors.KafkaError):
            self._consumer.commit_async(
                {self._key(p): OffsetAndMetadata(offset, "", -1) for p, offset in offsets.items()}
            )

    def close(self) -> None:
        self._assigned = lambda _: None  # a slow close must not disturb the next member
        self._consumer.close(autocommit=False, timeout_ms=_CLOSE_MS)

    def _key(self, partition: int) -> TopicPartition:
        return TopicPartition(self._settings.input_topic, partition)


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
