"""Reaching Redis: its address, its credentials, the scripts, and its failures as one error."""

from collections.abc import Iterator
from contextlib import contextmanager
from ssl import VERIFY_X509_STRICT
from time import monotonic
from typing import Any
from urllib.parse import urlsplit

import msgspec
import redis
from redis.backoff import NoBackoff
from redis.commands.core import Script
from redis.connection import parse_url
from redis.retry import Retry
from redis.sentinel import MasterNotFoundError, Sentinel

from weanstream.errors import SettingError, StateError, UnavailableError
from weanstream.settings import Redis
from weanstream.state.redis.permissions import denied_commands, guarded
from weanstream.state.redis.scripts import source

_OLDEST_VERSION = 7
_SAFE_POLICIES = ("noeviction", "volatile-")
_RECONNECT_SECONDS = 60
"""A reader gets no error from a primary that has been replaced, so it dials again this often."""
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
    if url.startswith("rediss://"):
        # Python 3.13 added this flag, which refuses a plain `openssl req -x509` authority.
        options.setdefault("ssl_exclude_verify_flags", [VERIFY_X509_STRICT])
    if not settings.redis_sentinel:
        address = options.get("path") or f"{options.get('host')}:{options.get('port', 6379)}"
        if "path" in options:
            del options["socket_keepalive"]
        return redis.Redis.from_pool(redis.ConnectionPool(**options)), address
    service = urlsplit(url).netloc.rpartition("@")[2].partition(":")[0]
    options = {key: options[key] for key in options.keys() - {"host", "port", "connection_class"}}
    tls = {key: options[key] for key in options if key.startswith("ssl_")}
    secure = {"ssl": True, **tls} if url.startswith("rediss://") else {}
    # Under a user name, a sentinel that has no password accepts any.
    password = settings.redis_sentinel_password or options.get("password")
    login = {"username": settings.redis_sentinel_username, "password": password} if password else {}
    sentinels = _sentinels(settings.redis_sentinel)
    watchers = Sentinel(sentinels, sentinel_kwargs=_OPTIONS | secure | login)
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
        self._connected = monotonic()

    @contextmanager
    def client(self) -> Iterator[Any]:
        if monotonic() - self._connected > _RECONNECT_SECONDS:
            self._reconnect()
        try:
            yield self._client
        except redis.RedisError as error:
            # After a failover behind one address, open connections still lead to the old primary,
            # which answers READONLY, MASTERDOWN or LOADING.
            self._reconnect()
            detail = " ".join(str(error).split()).rstrip(".")
            if "WRONGTYPE" in detail or "user_script" in detail:
                raise StateError(f"the keys under {self.prefix} are damaged: {detail}") from error
            if isinstance(error, MasterNotFoundError) and "AuthenticationError" in detail:
                detail = "its sentinels refused the login; see --redis-sentinel-password"
            raise UnavailableError(f"Redis at {self.address}", detail) from error

    def run(self, script: str, *raw: bytes, **arguments: object) -> Any:
        with self.client() as client:
            if script not in self._scripts:
                self._scripts[script] = client.register_script(guarded(source(script)))
            return self._scripts[script](
                args=[self.prefix, msgspec.msgpack.encode(arguments), *raw]
            )

    def info(self) -> dict[str, Any]:
        """INFO, which hosted services allow where they forbid CONFIG. For a user who may not run
        it, as under `-@dangerous`, only the version, the role and whether it is a cluster.
        """
        with self.client() as client:
            try:
                return dict(client.info())
            except redis.ResponseError:
                reply = client.execute_command("HELLO")
        hello = dict(zip(reply[::2], reply[1::2], strict=True))
        return {
            "redis_version": hello[b"version"].decode(),
            "role": hello[b"role"].decode(),
            "cluster_enabled": hello[b"mode"] == b"cluster",
        }

    def faults(self) -> list[str]:
        """What makes this server unfit to hold a group's state, each with what to change."""
        info = self.info()
        if int(str(info["redis_version"]).split(".")[0]) < _OLDEST_VERSION:
            return [f"it is version {info['redis_version']}; use {_OLDEST_VERSION} or later"]
        if info.get("cluster_enabled"):
            return ["it is a cluster, where one script cannot be atomic; use one primary"]
        found = []
        # A volatile policy evicts only keys that have an expiry, and none of ours has.
        if not (policy := info.get("maxmemory_policy", "noeviction")).startswith(_SAFE_POLICIES):
            found.append(
                f"its maxmemory-policy is {policy}, which can drop totals and keep the position; "
                "set it to noeviction"
            )
        if denied := self._denied():
            found.append(
                f"this user may not run {', '.join(denied)} on the keys {self.prefix}*; "
                "allow that with ACL SETUSER"
            )
        return found

    def close(self) -> None:
        self._client.close()

    def _denied(self) -> list[str]:
        with self.client() as client:
            try:
                denied = client.register_script(denied_commands())(args=[self.prefix])
                client.script_load("return 1")  # the script above may have been loaded already
            except redis.exceptions.NoPermissionError:
                return ["EVALSHA and SCRIPT LOAD"]
        return [command.decode() for command in denied]

    def _reconnect(self) -> None:
        """Connections that other threads are using are left to a later call."""
        self._connected = monotonic()
        self._client.connection_pool.disconnect(inuse_connections=False)
