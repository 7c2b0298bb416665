"""The producer on kafka-python: `batches` encodes, and the library routes, sends and retries.

This queues batches in the library's private accumulator, so its minor version is pinned.
"""

import time
from collections import defaultdict
from collections.abc import Sequence
from zlib import crc32

from kafka import KafkaProducer, TopicPartition, errors
from kafka.producer.future import FutureProduceResult
from kafka.producer.producer_batch import ProducerBatch
from kafka.record import MemoryRecordsBuilder

from weanstream.runtime.kafka import clients
from weanstream.runtime.kafka.batches import encode_batches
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
            max_request_size=clients.MESSAGE_BYTES,
            delivery_timeout_ms=clients.DELIVERY_MS,
            max_block_ms=CONNECT_MS,
            metadata_max_age_ms=clients.METADATA_AGE_MS,
            metrics_enabled=False,
        )

    def send(self, topic: str, keys: Sequence[bytes], values: Sequence[bytes]) -> dict[int, str]:
        refused: list[int] = []
        queued: list[tuple[list[int], FutureProduceResult]] = []
        now = int(time.time() * 1000)
        try:
            for partition, left in self._by_partition(topic, keys).items():
                messages = [(keys[index], values[index]) for index in left]
                for count, batch in encode_batches(messages, now, clients.BATCH_BYTES):
                    held, left = left[:count], left[count:]
                    if len(batch) > clients.MESSAGE_BYTES:
                        refused += held
                    else:
                        queued.append((held, self._queue(TopicPartition(topic, partition), batch)))
            self._producer.flush(clients.FLUSH_SECONDS)
            # `flush` only logs failures.
            for held, result in queued:
                _, _, failure_of = result.value
                if failure_of and not isinstance(failure_of(0), _TOO_LARGE):
                    raise failure_of(0)
                refused += held if failure_of else []
        except (errors.KafkaError, OSError) as error:
            raise unavailable(self._settings, repr(error), topic) from None
        return dict.fromkeys(refused, clients.TOO_LARGE)

    def close(self) -> None:
        # It first flushes, and gives up on closing if that times out. Batches expire by then.
        self._producer.close(clients.FLUSH_SECONDS)

    def _by_partition(self, topic: str, keys: Sequence[bytes]) -> dict[int, list[int]]:
        try:
            count = len(self._producer.partitions_for(topic))
        except errors.KafkaTimeoutError:
            cause = "no broker answers, or the topic does not exist"
            raise unavailable(self._settings, cause, topic) from None
        indexes = defaultdict(list)
        for index, checksum in enumerate(map(crc32, keys)):
            indexes[checksum % count].append(index)
        return indexes

    def _queue(self, partition: TopicPartition, encoded: bytes) -> FutureProduceResult:
        # The library counts no records in it, and so leaves splitting a refused one to the sink.
        records = MemoryRecordsBuilder(2, 0, 0)
        records.close()
        records._buffer = encoded
        batch, accumulator = ProducerBatch(partition, records), self._producer._accumulator
        with accumulator._tp_lock(partition):
            accumulator._batches[partition].append(batch)
            accumulator._incomplete.add(batch)
        return batch.produce_future
