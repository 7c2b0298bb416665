"""Questions for the brokers. kafka-python asks them, whichever client writes."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from kafka import IsolationLevel, KafkaAdminClient, OffsetSpec, TopicPartition, errors
from kafka.admin import ConfigResource, ConfigResourceType

from weanstream.errors import SettingError
from weanstream.runtime.kafka.connection import CONNECT_MS, connect, unavailable
from weanstream.settings import Kafka

Answer = TypeVar("Answer")

_PAUSE_SECONDS = 0.1


@dataclass(frozen=True)
class TopicFacts:
    id: str
    partitions: int
    replicas: int
    """The fewest that any partition has."""
    offline: int
    """Partitions with no leader."""
    config: dict[str, str]
    """Such as `retention.ms`. Empty if this user may not read it."""


@dataclass(frozen=True)
class ClusterFacts:
    brokers: int
    topics: dict[str, TopicFacts | None]
    """None for a topic that is missing, or hidden from this user."""


class Cluster:
    """Used by one thread."""

    def __init__(self, settings: Kafka) -> None:
        self._settings = settings
        self._admin: KafkaAdminClient | None = None

    def topic_id(self, topic: str) -> str:
        # Brokers before 2.8 have no ids, so there a topic made again is not told from the old.
        return str(self._ask(lambda admin: _describe(admin, topic), topic).get("topic_id") or "")

    def bounds(self, topic: str, partition: int) -> tuple[int, int]:
        first = self._offset(topic, partition, OffsetSpec.EARLIEST)
        return first, self._offset(topic, partition, OffsetSpec.LATEST)

    def offset_at(self, topic: str, partition: int, time: int) -> int:
        # The end comes first, or a message that arrived between the two would be skipped.
        end = self._offset(topic, partition, OffsetSpec.LATEST)
        found = self._offset(topic, partition, max(time, 0))
        return end if found < 0 else found

    def ensure_topics(self, names: Sequence[str]) -> None:
        # Asking first spares users who may use a topic but not create one.
        described = self._ask(lambda admin: admin.describe_topics(sorted(set(names))))
        missing = [topic["name"] for topic in described if topic["error_code"]]
        if not missing:
            return
        wanted = {name: {"num_partitions": self._settings.partitions} for name in missing}
        created = self._ask(lambda admin: admin.create_topics(wanted, raise_errors=False))
        for topic in created["topics"]:
            error = errors.for_code(topic["error_code"])
            if error in (errors.NoError, errors.TopicAlreadyExistsError):
                continue
            if issubclass(error, errors.RetriableError):
                raise unavailable(self._settings, error(), topic["name"])
            raise SettingError(
                f"topic {topic['name']} is missing or hidden from this user, and Kafka at "
                f"{self._settings.kafka} would not create it: "
                f"{topic.get('error_message') or error.message}"
            )
        self._ask(lambda admin: admin.wait_for_topics(missing))

    def inspect(self, names: Sequence[str]) -> ClusterFacts:
        return self._ask(lambda admin: _inspect(admin, names))

    def close(self) -> None:
        admin, self._admin = self._admin, None
        if admin is not None:
            admin.close()

    def _offset(self, topic: str, partition: int, spec: int) -> int:
        key = TopicPartition(topic, partition)
        found = self._ask(
            lambda admin: admin.list_partition_offsets({key: spec}, IsolationLevel.READ_COMMITTED),
            topic,
        )
        return int(found[key].offset)

    def _ask(
        self, question: Callable[[KafkaAdminClient], Answer], topic: str | None = None
    ) -> Answer:
        """Retries for a few seconds, which rides out one lost broker or a change of leader."""
        deadline = time.monotonic() + CONNECT_MS / 1000
        while True:
            if self._admin is None:
                self._admin = connect(
                    KafkaAdminClient, self._settings, request_timeout_ms=CONNECT_MS
                )
            try:
                return question(self._admin)
            except (errors.KafkaError, OSError) as error:
                self.close()  # the next client starts afresh from the given addresses
                if isinstance(error, errors.AuthorizationError) or time.monotonic() > deadline:
                    raise unavailable(self._settings, repr(error), topic) from None
                time.sleep(_PAUSE_SECONDS)


def _describe(admin: KafkaAdminClient, name: str) -> dict[str, Any]:
    topic: dict[str, Any] = admin.describe_topics([name])[0]
    if topic["error_code"]:
        raise errors.for_code(topic["error_code"])
    return topic


def _inspect(admin: KafkaAdminClient, names: Sequence[str]) -> ClusterFacts:
    topics: dict[str, TopicFacts | None] = dict.fromkeys(names)
    for topic in admin.describe_topics(list(topics)):
        if topic["error_code"]:
            continue
        name, partitions = topic["name"], topic["partitions"]
        resource = ConfigResource(ConfigResourceType.TOPIC, name)
        config = admin.describe_configs([resource], config_filter="all")["topic"][name]
        topics[name] = TopicFacts(
            id=str(topic.get("topic_id") or ""),
            partitions=len(partitions),
            replicas=min(len(partition["replica_nodes"]) for partition in partitions),
            offline=sum(partition["leader_id"] < 0 for partition in partitions),
            config={key: entry["value"] for key, entry in config.items()},
        )
    # The library's `describe_cluster` raises KeyError on brokers before 3.7.
    return ClusterFacts(len(admin._manager.cluster.brokers()), topics)
