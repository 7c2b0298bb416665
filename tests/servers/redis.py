"""Redis and Redis Sentinel."""

from collections.abc import Mapping

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from tests.servers.process import HOST, Server, program


class RedisServer(Server):
    """`config` adds to redis.conf. Data outlives a restart only with `{"appendonly": "yes"}`."""

    def __init__(
        self, config: Mapping[str, object] | None = None, *, port: int | None = None
    ) -> None:
        self._program = program("redis-server", "redis-server")
        super().__init__(port)
        self.url = f"redis://{self.address}"
        self.config = {
            "bind": HOST,
            "port": self.port,
            "save": '""',
            "maxmemory-policy": "noeviction",
            **(config or {}),
        }

    def client(self) -> redis.Redis:
        password = self.config.get("requirepass")
        return redis.Redis(HOST, self.port, password=password, retry=Retry(NoBackoff(), 0))

    def command(self) -> list[str]:
        file = self.folder / "redis.conf"
        file.write_text("".join(f"{key} {value}\n" for key, value in self.config.items()))
        return [self._program, str(file)]

    def ready(self) -> bool:
        try:
            with self.client() as client:
                return bool(client.ping())
        except redis.ConnectionError:
            return False


class SentinelServer(RedisServer):
    """A quorum of one, which fails `primary` over within a few seconds."""

    def __init__(
        self, primary: RedisServer, service: str = "primary", password: str | None = None
    ) -> None:
        super().__init__()
        self.service = service
        self.config = {
            "bind": HOST,
            "port": self.port,
            "sentinel monitor": f"{service} {HOST} {primary.port} 1",
            "sentinel down-after-milliseconds": f"{service} 1500",
            "sentinel failover-timeout": f"{service} 5000",
        }
        if password:
            self.config["requirepass"] = password
        if "requirepass" in primary.config:
            self.config["sentinel auth-pass"] = f"{service} {primary.config['requirepass']}"

    def command(self) -> list[str]:
        return [*super().command(), "--sentinel"]
