"""Who may read. `--help` imports this file, so it must import nothing slow."""

import re
from dataclasses import dataclass
from hmac import compare_digest
from ipaddress import ip_address

from weanstream.errors import SettingError
from weanstream.settings import setting

_TOKEN = re.compile(r"[!-~]{16,}")


def is_loopback(host: str | None) -> bool:
    """
    >>> [is_loopback(host) for host in ("localhost", "::1", "0.0.0.0", "localhost.example")]
    [True, True, False, False]
    """
    try:
        return host == "localhost" or ip_address(host or "").is_loopback
    except ValueError:
        return False


@dataclass(frozen=True)
class Access:
    host: str = setting("127.0.0.1", "The address to listen on. Any but loopback needs a token.")
    port: int = setting(8000, "The page's port; 0 takes a free one.")
    token: str | None = setting(
        None, "What the API and metrics then need, as `Authorization: Bearer TOKEN`.", secret=True
    )

    def __post_init__(self) -> None:
        if not 0 <= self.port <= 65_535:
            raise SettingError("--port must be from 0 to 65535")
        if self.token is not None and not _TOKEN.fullmatch(self.token):
            raise SettingError("--token must be at least 16 ASCII characters, with no spaces")
        if self.token is None and not is_loopback(self.host):
            raise SettingError(
                f"--host {self.host} would show posts to the network, so it needs a token; "
                "set WEANSTREAM_TOKEN, for example to the output of `openssl rand -hex 16`"
            )

    def admits(self, authorization: str) -> bool:
        scheme, _, given = authorization.partition(" ")
        return self.token is None or (
            scheme.lower() == "bearer" and compare_digest(given.encode(), self.token.encode())
        )
