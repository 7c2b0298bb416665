"""The member and the producer on confluent-kafka, which wraps librdkafka."""

import time
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from itertools import groupby
from typing import Any

from confluent_kafka import (
    Consumer,
    KafkaError,
    KafkaException,
    Message,
    Producer,
    TopicPartition,
)

from weanstream.ports import Fetched
from weanstream.runtime.kafka import clients
from weanstream.runtime.kafka.connection import CONNECT_MS, librdkafka_options, unavailable
from weanstream.settings import Kafka

_STRAYED = (KafkaError._AUTO_OFFSET_RESET, KafkaError._LOG_TRUNCATION)
_STARTING = (KafkaError._STATE, KafkaError._PREV_IN_PROGRESS)
_TOO_LARGE = (KafkaError.MSG_SIZE_TOO_LARGE, KafkaError.RECORD_LIST_TOO_LARGE)


class ConfluentMember:
    def __init__(
        self,
        settings: Kafka,
        group: str,
        partitions: int,
        assigned: Callable[[Collection[int]], None],
    ) -> None:
        self._settings = settings
        self._assigned = assigned
        self._seeks: dict[int, int] = {}
        self._sought = 0.0
        tuning = {
            "group.id": group,
            "isolation.level": "read_committed",
            "auto.offset.reset": "error",
            "enable.auto.commit": False,
            "enable.auto.offset.store": False,
            "check.crcs": True,
            "session.timeout.ms": clients.SESSION_MS,
            "heartbeat.interval.ms": clients.HEARTBEAT_MS,
            "topic.metadata.refresh.interval.ms": clients.METADATA_AGE_MS,
            "fetch.wait.max.ms": clients.FETCH_WAIT_MS,
            "fetch.max.bytes": clients.FETCH_BYTES,
            "max.partition.fetch.bytes": clients.partition_fetch_bytes(partitions, 20 << 10),
            "queued.min.messages": 20_000,
            "queued.max.messages.kbytes": clients.FETCH_BYTES >> 10,
            "fetch.queue.backoff.ms": 10,  # by default, a full queue stops fetching for a second
        }
        self._consumer = Consumer(librdkafka_options(settings) | tuning)
        self._consumer.subscribe(
            [settings.input_topic], on_assign=self._on_assign, on_revoke=self._on_revoke
        )

    def poll(self, limit: int, timeout: float) -> list[Fetched]:
        try:
            self._apply_seeks()
            # Asked for many, `consume` waits until it has them all.
            messages = self._consumer.consume(1, timeout)
            if messages and limit > 1:
                messages += self._consumer.consume(limit - 1, 0)
            if troubles := list(filter(None, map(Message.error, messages))):
                self._recover(troubles)
                return []
        except KafkaException as error:
            raise unavailable(self._settings, error, self._settings.input_topic) from None
        runs: dict[Any, list[Any]] = {}
        for partition, run in groupby(messages, Message.partition):
            runs.setdefault(partition, []).extend(run)
        return [
            Fetched(
                partition,
                [message.offset() for message in run],
                [message.timestamp()[1] for message in run],
                [message.value() for message in run],
            )
            for partition, run in runs.items()
            if partition not in self._seeks
        ]

    def seek(self, partition: int, offset: int) -> None:
        self._seeks[partition] = offset
        self._sought = time.monotonic()

    def position(self, partition: int) -> int | None:
        offset = self._consumer.position([self._key(partition)])[0].offset
        return offset if offset >= 0 else None

    def end(self, partition: int) -> int | None:
        _, end = self._consumer.get_watermark_offsets(self._key(partition), cached=True)
        return end if end >= 0 else None

    def commit(self, offsets: Mapping[int, int]) -> None:
        with suppress(KafkaException):
            self._consumer.commit(offsets=[self._key(*item) for item in offsets.items()])

    def close(self) -> None:
        self._assigned = lambda _: None  # a slow close must not disturb the next member
        self._consumer.close()

    def _key(self, partition: int, offset: int = 0) -> TopicPartition:
        return TopicPartition(self._settings.input_topic, partition, offset)

    def _on_assign(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        # Offset 0 is never read from. It must be a number: the library looks up a named one, such
        # as the end, and a late answer would override our seek and skip messages.
        keys = [self._key(partition.partition) for partition in partitions]
        self._seeks.clear()
        consumer.pause(keys)  # those that it has held before would start fetching at once
        consumer.assign(keys)
        consumer.pause(keys)
        self._assigned([key.partition for key in keys])

    def _on_revoke(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        self._seeks.clear()
        self._assigned(())

    def _apply_seeks(self) -> None:
        """Seeks wait for a poll, since the library refuses one until the partition has started."""
        for partition, offset in list(self._seeks.items()):
            try:
                self._consumer.seek(self._key(partition, offset))
            except KafkaException as error:
                overdue = time.monotonic() - self._sought > CONNECT_MS / 1000
                if overdue or error.args[0].code() not in _STARTING:
                    raise
            else:
                self._consumer.resume([self._key(partition)])
                del self._seeks[partition]

    def _recover(self, troubles: list[KafkaError]) -> None:
        """A partition that left its log stops for good, and only a whole assignment restarts it."""
        for trouble in troubles:
            if trouble.code() not in _STRAYED:
                raise KafkaException(trouble)
        self._on_assign(self._consumer, self._consumer.assignment())


class ConfluentProducer:
    def __init__(self, settings: Kafka) -> None:
        self._settings = settings
        self._failed: list[tuple[KafkaError, Message]] = []
        self._trouble: list[KafkaError] = []
        tuning = {
            "acks": "all",
            "partitioner": "consistent",
            "allow.auto.create.topics": False,
            "linger.ms": clients.LINGER_MS,
            "batch.size": clients.BATCH_BYTES,
            "message.max.bytes": clients.MESSAGE_BYTES,
            "delivery.timeout.ms": clients.DELIVERY_MS,
            "topic.metadata.refresh.interval.ms": clients.METADATA_AGE_MS,
            "topic.metadata.propagation.max.ms": CONNECT_MS,
            "delivery.report.only.error": True,
            "on_delivery": lambda *failure: self._failed.append(failure),
            "error_cb": self._trouble.append,
        }
        self._producer = Producer(librdkafka_options(settings) | tuning)

    def send(self, topic: str, keys: Sequence[bytes], values: Sequence[bytes]) -> dict[int, str]:
        self._failed.clear()
        self._trouble.clear()
        refused = {}
        produce = self._producer.produce
        for index, (key, value) in enumerate(zip(keys, values, strict=True)):
            try:
                produce(topic, value, key)
            except KafkaException as error:
                if error.args[0].code() not in _TOO_LARGE:
                    raise unavailable(self._settings, error, topic) from None
                refused[index] = clients.TOO_LARGE
            except BufferError as error:
                raise unavailable(self._settings, error, topic) from None
        if self._producer.flush(clients.FLUSH_SECONDS):
            raise unavailable(self._settings, "timed out", topic)
        for failure, _ in self._failed:
            if failure.code() not in _TOO_LARGE:
                # A message only ever times out. Why it did was reported apart.
                raise unavailable(self._settings, (failure, *self._trouble[:2]), topic)
        if self._failed:
            failed = {(message.key() or b"", message.value() or b"") for _, message in self._failed}
            pairs = enumerate(zip(keys, values, strict=True))
            refused |= {index: clients.TOO_LARGE for index, pair in pairs if pair in failed}
        return refused

    def close(self) -> None:
        self._producer.purge()
        self._producer.close()
