"""What `doctor` looks at. A fault stops a worker; a warning is a risk to the totals."""

from collections.abc import Iterator
from contextlib import closing
from typing import Literal

from weanstream.errors import WeanstreamError
from weanstream.fingerprint import Fingerprint
from weanstream.runtime.kafka import ClusterFacts, TopicFacts, client_name, inspect_cluster
from weanstream.settings import DAY, Kafka, Outputs, Redis
from weanstream.state.redis import open_store
from weanstream.state.redis.store import RedisStore

Finding = tuple[Literal["ok", "warning", "fault"], str]

POLICY_UNKNOWN = (
    "does not show this user its maxmemory-policy; allow INFO, or make sure that the policy is "
    "noeviction or volatile-*"
)

_FULL = 0.8
_RECORD_BYTES = 20_000


def check_kafka(settings: Kafka, outputs: Outputs) -> Iterator[Finding]:
    try:
        client = client_name(settings)
        cluster = inspect_cluster(settings, [settings.input_topic, *outputs.topics])
    except WeanstreamError as error:
        yield "fault", str(error)
        return
    yield "ok", f"Kafka at {settings.kafka} has {cluster.brokers} broker(s); {client} writes to it"
    for name, topic in cluster.topics.items():
        if topic is None:
            yield "warning", f"topic {name} is missing; a worker creates it, if it is allowed to"
            continue
        findings = list(_topic(name, topic, cluster, is_input=name == settings.input_topic))
        yield from findings or [("ok", f"topic {name} has {topic.partitions} partition(s)")]


def _topic(
    name: str, topic: TopicFacts, cluster: ClusterFacts, is_input: bool
) -> Iterator[Finding]:
    if topic.offline:
        yield (
            "fault",
            f"topic {name} has {topic.offline} partition(s) with no leader; start their brokers",
        )
    if topic.replicas == 1 and cluster.brokers > 1:
        yield "warning", f"topic {name} has one replica; raise its replication factor"
    if is_input and 0 <= int(topic.config.get("retention.ms", -1)) < DAY:
        yield (
            "warning",
            f"topic {name} keeps posts for under a day; raise retention.ms to outlast an outage",
        )
    if not is_input and "compact" in topic.config.get("cleanup.policy", ""):
        yield (
            "warning",
            f"topic {name} is compacted and may lose the highest revision; stop compacting it",
        )
    if not is_input and int(topic.config.get("max.message.bytes", _RECORD_BYTES)) < _RECORD_BYTES:
        yield "warning", f"topic {name} may refuse records; raise max.message.bytes"


def check_redis(settings: Redis, fingerprint: Fingerprint) -> Iterator[Finding]:
    try:
        store = open_store(settings)
        with closing(store.connection):
            yield from _server(store)
            stored = store.stored_fingerprint()
            fingerprint.require_compatible(stored or fingerprint)
            state = (
                f"state of format {stored.format}, with these settings"
                if stored
                else "no state yet"
            )
            yield "ok", f"group {settings.group} has {state}"
    except WeanstreamError as error:
        yield "fault", str(error)


def _server(store: RedisStore) -> Iterator[Finding]:
    name, info = f"Redis at {store.connection.address}", store.connection.info()
    faults = store.connection.faults()
    if info["role"] != "master":
        faults.append("it is a replica; give the primary's address, or --redis-sentinel")
    for fault in faults:
        yield "fault", f"{name}: {fault}"
    if "maxmemory_policy" not in info:
        yield "warning", f"{name} {POLICY_UNKNOWN}"
        return
    if not faults:
        yield "ok", f"{name} is version {info['redis_version']} and evicts none of our keys"
    if not info.get("aof_enabled"):
        yield (
            "warning",
            f"{name} replays from its last snapshot after a restart; set appendonly yes",
        )
    if info.get("maxmemory") and info["used_memory"] > _FULL * info["maxmemory"]:
        yield "warning", f"{name} is nearly full; raise maxmemory, or lower --retention"
