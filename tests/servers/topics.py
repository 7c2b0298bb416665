"""A topic as others see it: the crawler that writes it, its reader and its administrator."""

from collections.abc import Iterable
from contextlib import closing
from uuid import uuid4

from confluent_kafka import OFFSET_BEGINNING, Consumer, Message, Producer, TopicPartition
from confluent_kafka.admin import (
    AdminClient,
    AlterConfigOpType,
    ConfigEntry,
    ConfigResource,
    NewPartitions,
    NewTopic,
    ResourceType,
)

from tests.servers.process import wait_for


def unique(stem: str) -> str:
    return f"{stem}-{uuid4().hex[:8]}"


def _finish(futures: dict) -> None:
    for future in futures.values():
        future.result(60)


class Topic:
    def __init__(self, address: str, name: str | None = None) -> None:
        self.name = name or unique("topic")
        self.options = {
            "bootstrap.servers": address,
            "log_level": 0,
            "reconnect.backoff.max.ms": 500,
        }
        self._admin = AdminClient(self.options)

    def create(self, partitions: int = 1, config: dict[str, str] | None = None) -> "Topic":
        _finish(self._admin.create_topics([NewTopic(self.name, partitions, config=config or {})]))
        wait_for(lambda: self.partitions() == partitions, "the topic to appear")
        return self

    def delete(self) -> None:
        _finish(self._admin.delete_topics([self.name]))
        wait_for(lambda: not self.partitions(), "the topic to go")

    def grow(self, partitions: int) -> None:
        _finish(self._admin.create_partitions([NewPartitions(self.name, partitions)]))
        wait_for(lambda: self.partitions() == partitions, "the partitions to appear")

    def configure(self, key: str, value: object) -> None:
        entry = ConfigEntry(key, str(value), incremental_operation=AlterConfigOpType.SET)
        resource = ConfigResource(ResourceType.TOPIC, self.name, incremental_configs=[entry])
        _finish(self._admin.incremental_alter_configs([resource]))

    def truncate(self, partition: int, before: int) -> None:
        """Drop the oldest messages, as retention does."""
        _finish(self._admin.delete_records([TopicPartition(self.name, partition, before)]))

    def partitions(self) -> int:
        return len(self._admin.list_topics(self.name, 60).topics[self.name].partitions)

    def producer(self, **options: object) -> Producer:
        dotted = {key.replace("_", "."): value for key, value in options.items()}
        return Producer(self.options | dotted)

    def write(
        self,
        messages: Iterable[tuple[bytes | None, bytes | None]],
        partition: int = -1,
        timestamp: int = 0,
        producer: Producer | None = None,
    ) -> None:
        """Keys and values. By default the key picks the partition, and the time is now."""
        if producer is None:
            producer = self.producer(enable_idempotence=False)
        errors = []
        for key, value in messages:
            producer.produce(
                self.name,
                value,
                key,
                partition,
                lambda error, _: errors.append(error),
                timestamp=timestamp,
            )
        assert producer.flush(60) == 0
        assert not any(errors)

    def read(self) -> list[Message]:
        """Every committed message that is there now."""
        options = {"group.id": "reader", "enable.partition.eof": True, "fetch.wait.max.ms": 10}
        with closing(Consumer(self.options | options | {"enable.auto.commit": False})) as consumer:
            left = set(range(self.partitions()))
            consumer.assign([TopicPartition(self.name, p, OFFSET_BEGINNING) for p in left])
            messages = []
            while left:
                for message in consumer.consume(10_000, 0.02):
                    if message.error():
                        left.discard(message.partition())
                    else:
                        messages.append(message)
            return messages

    def ends(self) -> dict[int, int]:
        """The offset after each partition's last committed message."""
        return {message.partition(): message.offset() + 1 for message in self.read()}

    def committed(self, group: str) -> dict[int, int]:
        with closing(Consumer(self.options | {"group.id": group})) as consumer:
            keys = [TopicPartition(self.name, p) for p in range(self.partitions())]
            found = consumer.committed(keys, 60)
        return {key.partition: key.offset for key in found if key.offset >= 0}

    def members(self, group: str) -> list[set[int]]:
        """Each member's partitions, or nothing while the group is rebalancing."""
        described = self._admin.describe_consumer_groups([group])[group]
        if described.exception(60) or described.result().state.name != "STABLE":
            return []
        return [
            {key.partition for key in member.assignment.topic_partitions}
            for member in described.result().members
        ]
