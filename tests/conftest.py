"""Fixtures for every suite. The servers are shared, so give each test its own topics and group."""

from collections.abc import Iterator

import pytest
from hypothesis import HealthCheck, settings

from tests.servers import KafkaServer, RedisServer
from tests.servers.certificates import Certificates
from tests.servers.secured import SecuredKafkaServer

collect_ignore = ["contract/format_1_worker.py"]  # it imports the first release's modules

settings.register_profile(
    "repeatable",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("repeatable")


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--all-clients", action="store_true", help="run every fault on both Kafka clients"
    )


@pytest.fixture(scope="session")
def kafka_server() -> Iterator[KafkaServer]:
    with KafkaServer({"log.cleaner.backoff.ms": 500}) as server:
        yield server


@pytest.fixture(scope="session")
def kafka_address(kafka_server: KafkaServer) -> str:
    return kafka_server.address


@pytest.fixture(scope="session")
def redis_url() -> Iterator[str]:
    with RedisServer() as server:
        yield server.url


@pytest.fixture(scope="session")
def certificates(tmp_path_factory: pytest.TempPathFactory) -> Certificates:
    return Certificates(tmp_path_factory.mktemp("certificates"))


@pytest.fixture(scope="session")
def secured_kafka(certificates: Certificates) -> Iterator[SecuredKafkaServer]:
    with SecuredKafkaServer(certificates) as server:
        yield server
