"""Each fault runs on one Kafka client, picked by the test's name, or with --all-clients on both."""

from zlib import crc32

import pytest

from tests.contract.reading import CLIENTS
from tests.recovery.pipeline import Pipeline
from tests.servers import RedisServer


def pytest_generate_tests(metafunc):
    if "kafka_client" in metafunc.fixturenames:
        one = CLIENTS[crc32(metafunc.function.__name__.encode()) % len(CLIENTS)]
        metafunc.parametrize(
            "kafka_client", CLIENTS if metafunc.config.getoption("--all-clients") else [one]
        )


@pytest.fixture
def redis():
    """A server of the test's own to break. A module gives it to `pipeline` as its `redis_url`."""
    with RedisServer({"repl-diskless-sync-delay": 0}) as server:
        yield server


@pytest.fixture
def pipeline(kafka_address, redis_url, kafka_client):
    with Pipeline(kafka_address, redis_url, kafka_client) as pipeline:
        yield pipeline
