"""A group's state in Redis. docs/state.md lists the keys."""

from weanstream.adapters.redis.connection import Connection
from weanstream.adapters.redis.store import RedisStore
from weanstream.settings import Redis


def open_store(settings: Redis) -> RedisStore:
    """Connects at the first call, not here."""
    return RedisStore(Connection(settings))
