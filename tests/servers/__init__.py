"""Real servers on loopback, for tests, benchmarks and `python -m tests.servers`."""

from tests.servers.kafka import KafkaServer
from tests.servers.process import Server, free_port, wait_for
from tests.servers.redis import RedisServer, SentinelServer

__all__ = ["KafkaServer", "RedisServer", "SentinelServer", "Server", "free_port", "wait_for"]
