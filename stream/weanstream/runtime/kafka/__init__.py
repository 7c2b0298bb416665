"""Kafka as the log: a source, a sink on either client library, and the cluster's topics."""

from collections.abc import Sequence
from contextlib import closing
from functools import partial
from importlib.util import find_spec

from weanstream.errors import SettingError
from weanstream.ports import Sink, Source
from weanstream.runtime.kafka.clients import Producer
from weanstream.runtime.kafka.cluster import Cluster, ClusterFacts, TopicFacts
from weanstream.runtime.kafka.kafka_python import PythonProducer
from weanstream.runtime.kafka.member import Member
from weanstream.runtime.kafka.sink import KafkaSink
from weanstream.runtime.kafka.source import KafkaSource
from weanstream.settings import Kafka

__all__ = [
    "ClusterFacts",
    "TopicFacts",
    "client_name",
    "ensure_topics",
    "inspect_cluster",
    "open_sink",
    "open_source",
]


def open_source(settings: Kafka, group: str) -> Source:
    """A member of `group` on the input topic, which must exist."""
    return KafkaSource(Cluster(settings), settings.input_topic, partial(Member, settings, group))


def open_sink(settings: Kafka) -> Sink:
    """It connects on first use."""
    return KafkaSink(partial(_producer(settings), settings))


def ensure_topics(settings: Kafka, names: Sequence[str]) -> None:
    """Create the topics that are missing, and wait until all can be used."""
    with closing(Cluster(settings)) as cluster:
        cluster.ensure_topics(names)


def inspect_cluster(settings: Kafka, names: Sequence[str]) -> ClusterFacts:
    with closing(Cluster(settings)) as cluster:
        return cluster.inspect(names)


def client_name(settings: Kafka) -> str:
    """The library that writes: the one asked for, or else the faster if it is installed."""
    installed = find_spec("confluent_kafka") is not None
    if settings.kafka_client == "confluent" and not installed:
        raise SettingError("--kafka-client confluent needs weanstream's `confluent` extra")
    return settings.kafka_client or ("confluent" if installed else "kafka-python")


def _producer(settings: Kafka) -> type[Producer]:
    if client_name(settings) == "kafka-python":
        return PythonProducer
    from weanstream.runtime.kafka.confluent import ConfluentProducer

    return ConfluentProducer
