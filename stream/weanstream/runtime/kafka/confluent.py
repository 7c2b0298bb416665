"""The producer on confluent-kafka, which wraps librdkafka."""

from collections.abc import Sequence

from confluent_kafka import KafkaError, KafkaException, Message, Producer

from weanstream.runtime.kafka import clients
from weanstream.runtime.kafka.connection import CONNECT_MS, librdkafka_options, unavailable
from weanstream.settings import Kafka

_TOO_LARGE = (KafkaError.MSG_SIZE_TOO_LARGE, KafkaError.RECORD_LIST_TOO_LARGE)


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
