"""Every setting, in groups. A field is a flag, a WEANSTREAM_* variable and a TOML key at once.

`--help` imports this file, so it must import nothing slow.
"""

import re
from dataclasses import dataclass, field
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Any, Literal, NewType

from weanstream.errors import SettingError

Duration = NewType("Duration", int)
"""Milliseconds."""

MethodName = Literal["adaptive", "prior", "paper", "lexicon"]
Language = Literal["zh", "en"]

SECOND, MINUTE, HOUR, DAY = 1_000, 60_000, 3_600_000, 86_400_000
ANONYMOUS = "Leave account names and links out of all that is stored and written."
_UNITS = {"d": DAY, "h": HOUR, "m": MINUTE, "s": SECOND}
_KAFKA_NAME = re.compile(r"[A-Za-z0-9._-]{1,200}")
_SLICES = 24


def parse_duration(text: str) -> Duration:
    """
    >>> parse_duration("5m")
    300000
    """
    match = re.fullmatch(r"([1-9][0-9]{0,5}) ?([dhms])", str(text).strip().lower())
    if not match:
        raise SettingError(f"{text!r} is not a duration; write it like 30s, 5m, 1h or 7d")
    return Duration(int(match[1]) * _UNITS[match[2]])


def format_duration(duration: int) -> str:
    """
    >>> format_duration(300_000)
    '5m'
    """
    return next(f"{duration // size}{unit}" for unit, size in _UNITS.items() if not duration % size)


def setting(default: Any, about: str, *, secret: bool = False) -> Any:
    return field(default=default, metadata={"help": about}, repr=not secret)


def _require_names(**names: str | None) -> None:
    for key, name in names.items():
        if name is not None and not _KAFKA_NAME.fullmatch(name):
            flag = key.replace("_", "-")
            raise SettingError(f"--{flag} {name!r} may hold only letters, digits, '.', '_' and '-'")


@dataclass(frozen=True)
class Scoring:
    method: MethodName = setting("adaptive", "How a post's vector is computed.")
    model: Path | None = setting(
        None, "A folder written by `train`, in place of the bundled model."
    )
    lexicon: Path | None = setting(None, "A DUTIR workbook or lexicon file, for the thesaurus.")
    intensity: bool = setting(True, "Under the lexicon method, weigh words by their intensity.")


@dataclass(frozen=True)
class Windows:
    """How posts are grouped: in time, and into events."""

    window: Duration = setting(5 * MINUTE, "The length of an event record's window.")
    network_window: Duration = setting(DAY, "How far back an event's network reaches.")
    events: Literal["stories", "hashtags"] = setting(
        "stories", "What posts with no event and no watch rule are gathered into."
    )

    def __post_init__(self) -> None:
        if self.events not in ("stories", "hashtags"):
            raise SettingError("events must be stories or hashtags")
        if DAY % self.window and self.window % DAY:
            raise SettingError("--window must divide a day evenly, or be a whole number of days")

    @property
    def slice(self) -> int:
        """The step by which a network's window slides."""
        return self.network_window // _SLICES

    @property
    def reach(self) -> int:
        """A slice that starts this long before the newest has left the network."""
        return self.slice * _SLICES


@dataclass(frozen=True)
class Kafka:
    kafka: str = setting("localhost:9092", "Brokers, as HOST:PORT, separated by commas.")
    kafka_client: Literal["kafka-python", "confluent"] | None = setting(
        None, "The library that writes to Kafka.  [default: confluent, if that extra is installed]"
    )
    kafka_tls: bool = setting(False, "Reach the brokers over TLS.")
    kafka_ca: Path | None = setting(None, "The brokers' CA certificate, as PEM. Turns TLS on.")
    kafka_cert: Path | None = setting(None, "A client certificate, as PEM. Turns TLS on.")
    kafka_key: Path | None = setting(None, "The client certificate's key, as PEM.")
    kafka_check_hostname: bool = setting(
        True, "Require a broker's certificate to name its host. Off needs --kafka-ca."
    )
    kafka_sasl: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = setting(
        "PLAIN", "The SASL mechanism, used when there is a user name."
    )
    kafka_username: str | None = setting(None, "The SASL user name.")
    kafka_password: str | None = setting(None, "The SASL password.", secret=True)
    input_topic: str = setting("posts", "The topic of posts.")
    partitions: int = setting(4, "Partitions for a topic that has to be created.")

    def __post_init__(self) -> None:
        _require_names(input_topic=self.input_topic)
        if self.partitions < 1:
            raise SettingError("--partitions must be at least 1")


@dataclass(frozen=True)
class Outputs:
    output_topic: str = setting("emotions", "The topic of post, event and alert records.")
    post_topic: str | None = setting(None, "A topic of their own for post records.")
    event_topic: str | None = setting(None, "A topic of their own for event records.")
    alert_topic: str | None = setting(None, "A topic of their own for alert records.")
    dead_letter_topic: str | None = setting(
        None, "The topic of unreadable inputs.  [default: the output topic's name + '.dead']"
    )
    anonymous: bool = setting(False, ANONYMOUS)

    def __post_init__(self) -> None:
        _require_names(**{key: name for key, name in vars(self).items() if key.endswith("_topic")})

    @property
    def posts(self) -> str:
        return self.post_topic or self.output_topic

    @property
    def events(self) -> str:
        return self.event_topic or self.output_topic

    @property
    def alerts(self) -> str:
        return self.alert_topic or self.output_topic

    @property
    def dead_letters(self) -> str:
        return self.dead_letter_topic or f"{self.output_topic}.dead"

    @property
    def topics(self) -> list[str]:
        return sorted({self.posts, self.events, self.alerts, self.dead_letters})


@dataclass(frozen=True)
class Redis:
    redis: str = setting(
        "redis://localhost:6379", "Redis, as redis://[USER:PASSWORD@]HOST:PORT/DB or rediss://…",
        secret=True,
    )  # fmt: skip
    redis_password: str | None = setting(None, "Redis's password.", secret=True)
    redis_ca: Path | None = setting(None, "Redis's CA certificate, as PEM, for rediss://.")
    redis_sentinel: str | None = setting(
        None, "Sentinels, as HOST:PORT,…; the host in --redis then names the service."
    )
    redis_sentinel_username: str = setting("default", "The sentinels' user.")
    redis_sentinel_password: str | None = setting(
        None, "The sentinels' password.  [default: Redis's]", secret=True
    )
    group: str = setting("weanstream", "The consumer group, which also names the Redis namespace.")

    def __post_init__(self) -> None:
        _require_names(group=self.group)


@dataclass(frozen=True)
class Progress:
    retention: Duration = setting(
        7 * DAY, "How long a window's ids and samples are kept after its last post arrives."
    )
    totals_retention: Duration = setting(
        90 * DAY, "How long its totals are kept: never less than --retention."
    )
    start: str | None = setting(
        None, "Where a new group begins, as an ISO 8601 time.  [default: the start of the topic]"
    )

    switch_model: bool = setting(
        False, "Go on with a group that another model scored. Its stored totals stay as they are."
    )

    def __post_init__(self) -> None:
        _ = self.start_time

    @property
    def start_time(self) -> int | None:
        if self.start is None:
            return None
        try:
            moment = datetime.fromisoformat(self.start)
        except ValueError:
            raise SettingError(
                f"--start {self.start!r} is not a time; write it like 2024-07-01T20:00"
            ) from None
        zone = moment.tzinfo or timezone(timedelta(hours=8))
        return int(moment.replace(tzinfo=zone).timestamp() * SECOND)


@dataclass(frozen=True)
class Metrics:
    metrics_port: int = setting(9108, "The port of /metrics, /healthz and /readyz; 0 is off.")
    metrics_host: str = setting("127.0.0.1", "The address that they listen on.")
