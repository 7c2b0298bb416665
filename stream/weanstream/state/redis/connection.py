"""Reaching Redis: its address, its credentials, the scripts, and its failures as one error."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

import msgspec
import redis
from redis.backoff import NoBackoff
from redis.commands.core import Script
from redis.connection import parse_url
from redis.retry import Retry
from redis.sentinel import Sentinel

from weanstream.errors import SettingError, StateError, UnavailableError
from weanstream.settings import Redis
from weanstream.state.redis.scripts import source

_OLDEST_VERSION = 7
_OPTIONS = {
    # A silent retry could run a write twice. The worker retries, after looking at what is stored.
    "retry": Retry(NoBackoff(), 0),
    "socket_connect_timeout": 3,
    "socket_timeout": 15,
    "socket_keepalive": True,
    "protocol": 2,
}


def _sentinels(addresses: str) -> list[tuple[str, int]]:
    places = [urlsplit(f"//{address.strip()}") for address in addresses.split(",")]
    return [(place.hostname or "", place.port or 26379) for place in places]


def _client(settings: Redis) -> tuple[redis.Redis, str]:
    """The client, and its address without credentials."""
    url = settings.redis if "://" in settings.redis else f"redis://{settings.redis}"
    options: dict[str, Any] = _OPTIONS | parse_url(url)  # type: ignore[no-untyped-call]
    if "@" in "".join(urlsplit(url)[2:]):
        raise ValueError("part of the password would be taken for the address")
    if settings.redis_password:
        options["password"] = settings.redis_password
    if settings.redis_ca:
        if not url.startswith("rediss://"):
            raise SettingError("--redis-ca needs a --redis address that starts with rediss://")
        options["ssl_ca_certs"] = str(settings.redis_ca)
    if not settings.redis_sentinel:
        address = options.get("path") or f"{options.get('host')}:{options.get('port', 6379)}"
        if "path" in options:
            del options["socket_keepalive"]
        return redis.Redis.from_pool(redis.ConnectionPool(**options)), address
    service = urlsplit(url).netloc.rpartition("@")[2].partition(":")[0]
    options = {key: options[key] for key in options.keys() - {"host", "port", "connection_class"}}
    tls = {key: options[key] for key in options if key.startswith("ssl_")}
    secure = {"ssl": True, **tls} if url.startswith("rediss://") else {}
    watchers = Sentinel(_sentinels(settings.redis_sentinel), sentinel_kwargs=_OPTIONS | secure)
    primary = watchers.master_for(service, **options | secure)
    return primary, f"{service} (through {settings.redis_sentinel})"


class Connection:
    def __init__(self, settings: Redis) -> None:
        try:
            self._client, self.address = _client(settings)
        except (ValueError, TypeError):
            # The library's message could repeat the password.
            raise SettingError(
                "--redis must look like redis://[USER:PASSWORD@]HOST:PORT/DB, with any special "
                "character of the password percent-encoded, and --redis-sentinel like HOST:PORT"
            ) from None
        self.prefix = f"weanstream:{settings.group}:"
        self._scripts: dict[str, Script] = {}

    @contextmanager
    def client(self) -> Iterator[Any]:
        try:
            yield self._client
        except redis.RedisError as error:
            detail = " ".join(str(error).split()).rstrip(".")
            if "WRONGTYPE" in detail or "user_script" in detail:
                raise StateError(f"the keys under {self.prefix} are damaged: {detail}") from error
            raise UnavailableError(f"Redis at {self.address}", detail) from error

    def run(self, script: str, *raw: bytes, **arguments: object) -> Any:
        with self.client() as client:
            if script not in self._scripts:
                self._scripts[script] = client.register_script(source(script))
            return self._scripts[script](
                args=[self.prefix, msgspec.msgpack.encode(arguments), *raw]
            )

    def info(self) -> dict[str, Any]:
        """INFO, which hosted services allow where they forbid CONFIG."""
        with self.client() as client:
            return dict(client.info())

    def faults(self) -> list[str]:
        """What makes this server unfit to hold a group's state, each with what to change."""
        info = self.info()
        found = []
        if int(str(info["redis_version"]).split(".")[0]) < _OLDEST_VERSION:
            found.append(f"it is version {info['redis_version']}; use {_OLDEST_VERSION} or later")
        if info.get("cluster_enabled"):
            found.append("it is a cluster, where one script cannot be atomic; use one primary")
        if (policy := info.get("maxmemory_policy", "noeviction")) != "noeviction":
            found.append(
                f"its maxmemory-policy is {policy}, which can drop totals and keep the position; "
                "set it to noeviction"
            )
        return found

    def close(self) -> None:
        self._client.close()
