"""The `[alerts]`, `[[watch]]` and `[[receiver]]` tables of the TOML file.

An error names the table and key at fault and never repeats a receiver's values, which are secret.
"""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from functools import cached_property
from typing import Annotated, Any, Literal, TypeVar, get_args

import msgspec
from msgspec import Meta, Struct

from weanstream.errors import SettingError
from weanstream.settings import HOUR, parse_duration

TABLES = ("alerts", "watch", "receiver")

Emotion = Literal["love", "joy", "anger", "sad", "fear", "surprise"]
Kind = Literal["rise", "negative", "surge", "story"]
Language = Literal["zh", "en"]
Service = Literal["webhook", "dingtalk", "wecom", "feishu", "apprise"]

_RULE = ("name", "any", "all", "none")
_CHOICES = {"emotions": Emotion, "kinds": Kind, "language": Language, "kind": Service}
_TEXT, _VARIABLE, _LABEL = r"\S", r"^[A-Za-z_][A-Za-z0-9_]*$", r"^[\w.-]+$"
_PATTERNS = {
    _TEXT: "must not be blank",
    _VARIABLE: "expected the name of an environment variable",
    _LABEL: "may hold only letters, digits, '.', '_' and '-'",
}
_Name = Annotated[str, Meta(pattern=_TEXT, max_length=200)]
_Variable = Annotated[str, Meta(pattern=_VARIABLE)]
_Share = Annotated[float, Meta(gt=0, lt=1)]
_WindowCount = Annotated[int, Meta(ge=3, le=2000)]
_T = TypeVar("_T", bound=Struct)


class Policy(Struct, frozen=True):
    """When an event alerts and who is told. docs/alerts.md explains each field."""

    enabled: bool = True
    kinds: tuple[Kind, ...] = ("rise", "negative", "surge", "story")
    emotions: tuple[Emotion, ...] = ("anger", "sad", "fear")
    min_posts: Annotated[int, Meta(ge=1, le=10**9)] = 20
    min_rise: _Share = 0.15
    sigmas: Annotated[float, Meta(gt=0, le=100)] = 3.6
    negative_share: _Share = 0.6
    surge_factor: Annotated[float, Meta(gt=1, le=10**6)] = 4.0
    surge_posts: Annotated[int, Meta(ge=1, le=10**9)] = 50
    story_posts: Annotated[int, Meta(ge=1, le=10**9)] = 30
    baseline_windows: _WindowCount = 72
    quiet_windows: _WindowCount = 12
    cooldown_windows: _WindowCount = 6
    max_age: int = HOUR
    receivers: tuple[str, ...] | None = None  # None is all of them


class Watch(Struct, frozen=True):
    """An event. With no `any` and no `all` it matches no text, and only sets the event's policy."""

    name: _Name
    any: tuple[_Name, ...] = ()
    all: tuple[_Name, ...] = ()
    none: tuple[_Name, ...] = ()
    policy: Policy = Policy()


class ReceiverConfig(Struct, frozen=True):
    name: Annotated[str, Meta(pattern=_LABEL, max_length=64)]
    kind: Service
    url: str | None = None
    url_env: _Variable | None = None
    secret: str | None = None
    secret_env: _Variable | None = None
    language: Language = "zh"
    per_minute: Annotated[int, Meta(ge=1, le=60_000)] | None = None

    def __post_init__(self) -> None:
        if (self.url is None) == (self.url_env is None):
            raise ValueError("give either `url` or `url_env`")
        if self.secret and self.secret_env:
            raise ValueError("give `secret` or `secret_env`, not both")
        if (self.secret or self.secret_env) and self.kind in ("wecom", "apprise"):
            raise ValueError(f"a {self.kind} receiver does not sign, so it takes no secret")

    def __repr__(self) -> str:
        return f"ReceiverConfig({self.name!r}, {self.kind!r})"

    def reveal(self, key: Literal["url", "secret"]) -> str:
        """Read only when a receiver is built, so commands that send nothing need no secrets."""
        variable = getattr(self, f"{key}_env")
        if variable and not os.environ.get(variable, "").strip():
            raise SettingError(f"receiver {self.name!r}: the variable in `{key}_env` is not set")
        return (os.environ[variable] if variable else getattr(self, key) or "").strip()


class Watchlist(Struct, frozen=True, dict=True):
    watches: tuple[Watch, ...] = ()
    receivers: tuple[ReceiverConfig, ...] = ()
    default: Policy = Policy()

    @cached_property
    def policies(self) -> dict[str, Policy]:
        return {watch.name: watch.policy for watch in self.watches}

    def policy(self, event: str) -> Policy:
        return self.policies.get(event, self.default)

    def receivers_of(self, event: str) -> tuple[str, ...]:
        chosen = self.policy(event).receivers
        return tuple(r.name for r in self.receivers if chosen is None or r.name in chosen)


def parse_watchlist(config: Mapping[str, Any]) -> Watchlist:
    """
    >>> watch = {"name": "停水", "any": ["停水", "断水"], "min_posts": 10}
    >>> parse_watchlist({"watch": [watch]}).policy("停水").min_posts
    10
    """
    receivers = tuple(
        _convert(table, ReceiverConfig, where) for where, table in _tables(config, "receiver")
    )
    _require_distinct("receiver", [receiver.name for receiver in receivers])
    defaults = config.get("alerts", {})
    if not isinstance(defaults, Mapping):
        raise SettingError("`alerts` must be one table, written [alerts]")
    default = _policy(defaults, receivers, "[alerts]")
    watches = []
    for where, table in _tables(config, "watch"):
        rule = {key: table[key] for key in _RULE if key in table}
        limits = {key: table[key] for key in table if key not in rule}
        watch = _convert(rule, Watch, where)
        if watch.none and not (watch.any or watch.all):
            raise SettingError(f"{where}: `none` needs `any` or `all` beside it")
        policy = _policy({**defaults, **limits}, receivers, where)
        watches.append(msgspec.structs.replace(watch, policy=policy))
    _require_distinct("watch", [watch.name for watch in watches])
    return Watchlist(tuple(watches), receivers, default)


def _tables(config: Mapping[str, Any], key: str) -> list[tuple[str, Mapping[str, Any]]]:
    tables = config.get(key, [])
    if not isinstance(tables, list) or not all(isinstance(table, Mapping) for table in tables):
        raise SettingError(f"`{key}` must be a list of tables, each written [[{key}]]")
    return [(f"[[{key}]] number {number}", table) for number, table in enumerate(tables, 1)]


def _policy(table: Mapping[str, Any], receivers: Sequence[ReceiverConfig], where: str) -> Policy:
    if "max_age" in table:
        try:
            table = {**table, "max_age": parse_duration(table["max_age"])}
        except SettingError as error:
            raise SettingError(f"{where}: `max_age` {error}") from None
    policy = _convert(table, Policy, where)
    known = [receiver.name for receiver in receivers]
    if not set(policy.receivers or ()) <= set(known):
        raise SettingError(
            f"{where}: `receivers` may hold only names of [[receiver]] tables "
            f"({', '.join(known) or 'there are none'})"
        )
    return policy


def _convert(table: Mapping[str, Any], shape: type[_T], where: str) -> _T:
    for key in (key for key in table if key not in shape.__struct_fields__):
        close = get_close_matches(key, {*shape.__struct_fields__, *_RULE} - {key}, n=1)
        hint = f"; did you mean {close[0]!r}?" if close else ""
        raise SettingError(f"{where}: unknown key {key!r}{hint}")
    try:
        return msgspec.convert(table, shape)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `$.")
        if not place:
            raise SettingError(f"{where}: {problem}") from None
        key = place.strip("`").partition("[")[0]
        # msgspec would quote a wrong choice, and a misplaced value can be a secret.
        if problem.startswith("Invalid enum value"):
            problem = f"expected one of {', '.join(get_args(_CHOICES[key]))}"
        elif "regex" in problem:
            problem = next(text for pattern, text in _PATTERNS.items() if repr(pattern) in problem)
        raise SettingError(f"{where}: `{place}: {problem}") from None


def _require_distinct(key: str, names: Sequence[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise SettingError(f"{count} [[{key}]] tables are named {name!r}")
