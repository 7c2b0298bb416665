"""A group's state in Redis. docs/state.md lists the keys."""

from weanstream.settings import Redis
from weanstream.state.redis.connection import Connection
from weanstream.state.redis.store import RedisStore


def open_store(settings: Redis) -> RedisStore:
    """Connects at the first call, not here."""
    return RedisStore(Connection(settings))
