"""One Apache Kafka node, from jars that Maven resolves once."""

import hashlib
import os
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from confluent_kafka.admin import AdminClient

from tests.servers.process import HOST, Server, free_port, program

NEWEST, OLDEST = "4.1.1", "2.8.2"

_POM = Path(__file__).with_name("pom.xml")
_COPY_JARS = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
_CLUSTER_ID = "d2VhbnN0cmVhbS1sb2NhbA"

_SINGLE_NODE = {
    "process.roles": "broker,controller",
    "node.id": 1,
    "controller.listener.names": "CONTROLLER",
    "inter.broker.listener.name": "PLAINTEXT",
    "auto.create.topics.enable": "false",
    "offsets.topic.replication.factor": 1,
    "offsets.topic.num.partitions": 1,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "transaction.state.log.num.partitions": 1,
    "share.coordinator.state.topic.replication.factor": 1,
    "share.coordinator.state.topic.min.isr": 1,
    "group.initial.rebalance.delay.ms": 0,
    "group.min.session.timeout.ms": 1000,
    # A killed node may register again only once its old session has run out.
    "broker.session.timeout.ms": 6000,
    "broker.heartbeat.interval.ms": 500,
    "log.cleaner.dedupe.buffer.size": 4 << 20,
    "log.index.size.max.bytes": 1 << 20,
    "num.network.threads": 2,
    "num.io.threads": 2,
    "background.threads": 2,
}


def broker_jars(version: str = NEWEST) -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "weanstream"
    jars = cache / f"kafka-{version}-{hashlib.sha256(_POM.read_bytes()).hexdigest()[:12]}"
    if not jars.exists():
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            options = ["-DincludeScope=runtime", f"-DoutputDirectory={scratch}/jars"]
            options.append(f"-Dkafka.version={version}")
            _run([program("mvn", "maven"), "-q", "-B", "-f", str(_POM), _COPY_JARS, *options])
            with suppress(OSError):  # another run got there first
                Path(scratch, "jars").rename(jars)
    return jars


def _run(command: Sequence[str]) -> None:
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        raise RuntimeError(f"{command[0]} failed:\n{result.stdout[-2000:]}{result.stderr[-2000:]}")


def _java(version: str, tuned: bool = False) -> list[str]:
    return [
        program("java", "openjdk-17-jre-headless"),
        *(["-Xmx1g"] if tuned else ["-Xmx400m", "-XX:TieredStopAtLevel=1"]),
        *("-XX:+UseSerialGC", "-XX:-UsePerfData", "-cp", f"{broker_jars(version)}/*"),
        "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
        "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info",
        "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaServer=info",
    ]


class KafkaServer(Server):
    """`config` adds to server.properties. `protocols`, such as SASL_SSL, each get a listener.

    `scram` holds users and passwords. `tuned` spends start-up time on a faster broker, for
    benchmarks.
    """

    def __init__(
        self,
        config: Mapping[str, object] | None = None,
        *,
        port: int | None = None,
        protocols: Sequence[str] = (),
        scram: Mapping[str, str] | None = None,
        tuned: bool = False,
    ) -> None:
        self._java = _java(NEWEST, tuned)
        super().__init__(port)
        self.addresses = {"PLAINTEXT": self.address} | {
            protocol: f"{HOST}:{free_port()}" for protocol in protocols
        }
        controller = f"{HOST}:{free_port()}"
        listeners = ",".join(f"{name}://{address}" for name, address in self.addresses.items())
        self.config = {
            **_SINGLE_NODE,
            "log.dirs": self.folder / "data",
            "listeners": f"{listeners},CONTROLLER://{controller}",
            "advertised.listeners": listeners,
            "listener.security.protocol.map": ",".join(
                [*(f"{name}:{name}" for name in self.addresses), "CONTROLLER:PLAINTEXT"]
            ),
            "controller.quorum.voters": f"1@{controller}",
            **(config or {}),
        }
        self._scram = [
            f"--add-scram=SCRAM-SHA-{bits}=[name={user},password={password}]"
            for user, password in (scram or {}).items()
            for bits in (256, 512)
        ]
        self._properties = self.folder / "server.properties"

    def start(self) -> None:
        self._properties.write_text("".join(f"{k}={v}\n" for k, v in self.config.items()))
        if not (self.folder / "data").exists():
            storage = ["format", "-t", _CLUSTER_ID, "-c", str(self._properties), *self._scram]
            _run([*self._java, "kafka.tools.StorageTool", *storage])
        super().start()

    def peer(self, node: int) -> "KafkaServer":
        """A further broker, with this node's settings and under its controller."""
        peer = KafkaServer()
        listener = peer.config["advertised.listeners"]
        peer.config = self.config | {
            "node.id": node,
            "process.roles": "broker",
            "log.dirs": peer.config["log.dirs"],
            "listeners": listener,
            "advertised.listeners": listener,
        }
        return peer

    def command(self) -> list[str]:
        return [*self._java, "kafka.Kafka", str(self._properties)]

    def ready(self) -> bool:
        return "Kafka Server started" in self.log


class ZooKeeperServer(Server):
    def command(self) -> list[str]:
        main = "org.apache.zookeeper.server.ZooKeeperServerMain"
        file = self.folder / "zoo.cfg"
        file.write_text(
            f"dataDir={self.folder}\nclientPortAddress={HOST}\nclientPort={self.port}\n"
            "admin.enableServer=false\n"
        )
        return [*_java(OLDEST), main, str(file)]


class OldestKafkaServer(Server):
    """The oldest supported release, under ZooKeeper as hosted services run it."""

    def __init__(self, zookeeper: ZooKeeperServer) -> None:
        super().__init__()
        kraft = ("process.roles", "controller.listener.names")
        self.config = {key: value for key, value in _SINGLE_NODE.items() if key not in kraft} | {
            "zookeeper.connect": zookeeper.address,
            "listeners": f"PLAINTEXT://{self.address}",
            "log.dirs": self.folder / "data",
        }

    def command(self) -> list[str]:
        file = self.folder / "server.properties"
        file.write_text("".join(f"{key}={value}\n" for key, value in self.config.items()))
        return [*_java(OLDEST), "kafka.Kafka", str(file)]

    def ready(self) -> bool:
        # At first it names no broker, and librdkafka's admin client then waits for ever.
        options = {"bootstrap.servers": self.address, "log_level": 0}
        return "] started" in self.log and bool(AdminClient(options).list_topics(None, 60).brokers)
