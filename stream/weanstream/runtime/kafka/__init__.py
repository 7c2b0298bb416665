"""Kafka as the log: a source and a sink on either client library, and the cluster's topics."""

from collections.abc import Sequence
from contextlib import closing
from functools import partial
from importlib.util import find_spec

from weanstream.errors import SettingError
from weanstream.ports import Sink, Source
from weanstream.runtime.kafka.clients import Member, Producer
from weanstream.runtime.kafka.cluster import Cluster, ClusterFacts, TopicFacts
from weanstream.runtime.kafka.sink import KafkaSink
from weanstream.runtime.kafka.source import KafkaSource
from weanstream.settings import Kafka

__all__ = [
    "ClusterFacts",
    "TopicFacts",
    "ensure_topics",
    "inspect_cluster",
    "open_sink",
    "open_source",
]


def open_source(settings: Kafka, group: str) -> Source:
    """A member of `group` on the input topic, which must exist."""
    member, _ = _clients(settings)
    cluster, topic = Cluster(settings), settings.input_topic
    return KafkaSource(
        cluster,
        topic,
        lambda assigned: member(settings, group, cluster.partitions(topic), assigned),
    )


def open_sink(settings: Kafka) -> Sink:
    """It connects on first use."""
    _, producer = _clients(settings)
    return KafkaSink(partial(producer, settings))


def ensure_topics(settings: Kafka, names: Sequence[str]) -> None:
    """Create the topics that are missing, and wait until all can be used."""
    with closing(Cluster(settings)) as cluster:
        cluster.ensure_topics(names)


def inspect_cluster(settings: Kafka, names: Sequence[str]) -> ClusterFacts:
    with closing(Cluster(settings)) as cluster:
        return cluster.inspect(names)


def _clients(settings: Kafka) -> tuple[type[Member], type[Producer]]:
    if settings.kafka_client == "kafka-python":
        from weanstream.runtime.kafka.kafka_python import PythonMember, PythonProducer

        return PythonMember, PythonProducer
    if find_spec("confluent_kafka") is None:
        raise SettingError("--kafka-client confluent needs weanstream's `confluent` extra")
    from weanstream.runtime.kafka.confluent import ConfluentMember, ConfluentProducer

    return ConfluentMember, ConfluentProducer
