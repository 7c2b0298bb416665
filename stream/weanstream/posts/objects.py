"""JSON objects and Python dicts, to columns of text named by their roles."""

import math
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, time
from numbers import Integral, Real
from operator import attrgetter
from typing import Any

import msgspec
import polars as pl

from weanstream.posts import limits
from weanstream.posts.names import match_names
from weanstream.posts.shape import EVENT_JOINER

TOO_DEEP = f"it is nested deeper than {limits.NESTING} levels"

_WRAPPERS = {"data", "mblog", "status", "post", "result", "_source", "hits", "payload"}
_USER_IDS = ("idstr", "id", "_id", "screen_name", "nick_name", "name")
_STRICT_ROLES = {"text", "id", "time", "event"}


class Fields(msgspec.Struct, gc=False):
    """One post's values, by role."""

    text: str | None = None
    id: str | None = None
    time: str | None = None
    event: str | None = None
    category: str | None = None
    platform: str | None = None
    author: str | None = None
    short_id: str | None = None
    day: str | None = None
    crawled: str | None = None
    quoted: str | None = None
    quoted_author: str | None = None


def as_text(value: Any) -> str | None:
    """A scalar as a file would hold it. Raises TypeError for anything else.

    >>> as_text(5000000000000001.0), as_text({"$oid": "65f0"}), as_text(float("nan"))
    ('5000000000000001', '65f0', None)
    """
    if isinstance(value, str):
        # Crawlers cut texts in the middle of an emoji, which leaves half a surrogate pair.
        return value if value.isascii() else value.encode(errors="replace").decode()
    if value is None:
        return None
    if isinstance(value, bool):
        raise TypeError
    if isinstance(value, int | Integral):
        return str(value)
    if isinstance(value, Real):
        number = float(value)
        if math.isnan(number):
            return None
        return str(int(number)) if number.is_integer() and abs(number) < 2**53 else repr(number)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, dict) and len(value) == 1:  # MongoDB's exports wrap ids and dates
        for key in ("$oid", "$date", "$numberLong"):
            if key in value:
                return as_text(value[key])
    raise TypeError


def _places(item: Mapping[Any, Any], names: Mapping[str, str]) -> Mapping[str, int]:
    return match_names(tuple(map(str, item)), names).places


def find_posts(value: Any, names: Mapping[str, str], depth: int = 0) -> Iterator[Any]:
    """Whatever should be a post in `value`: itself, or the posts in its envelope."""
    if depth > limits.NESTING:
        raise ValueError(TOO_DEEP)
    if isinstance(value, list):
        for item in value:
            yield from find_posts(item, names, depth + 1)
    elif isinstance(value, Mapping) and (inside := _contents(value, names)) is not None:
        yield from find_posts(inside, names, depth + 1)
    else:
        yield value


def _contents(item: Mapping[Any, Any], names: Mapping[str, str]) -> list[Any] | None:
    """What an envelope holds, or None if this is no envelope."""
    place = _places(item, names).get("text")
    if place is not None:
        key = list(item)[place]
        if key != "message" and not isinstance(item[key], list | dict):  # "message": "ok"
            return None
    inside = [
        value
        for key, value in item.items()
        if (isinstance(value, dict) and key in _WRAPPERS)
        or (isinstance(value, list) and value and isinstance(value[0], dict))
    ]
    if "card_type" in item:  # m.weibo.cn also has cards for advertisements and users
        return [item[key] for key in ("mblog", "card_group") if item.get(key)]
    return inside if inside and (place is None or "data" in item or key != "message") else None


def read_fields(item: Any, names: Mapping[str, str]) -> Fields:
    """Raises ValueError with the reason."""
    if not isinstance(item, Mapping):
        raise ValueError("it is not a JSON object")
    places = _places(item, names)
    if "text" not in places:
        raise ValueError("no field has a usual name for the text (see --text-column)")
    values = list(item.values())
    fields = Fields()
    for role, place in places.items():
        value = values[place]
        try:
            if role == "event" and isinstance(value, list | tuple):
                events = dict.fromkeys((as_text(name) or "").strip() for name in value)
                value = EVENT_JOINER.join(filter(None, events))
            elif role == "author" and isinstance(value, dict):
                value = next((value[key] for key in _USER_IDS if value.get(key)), None)
            elif role == "quoted":
                fields.quoted_author, value = _quotation(value)
            elif role == "id" and isinstance(value, float) and value >= 1e15 and not value % 1000:
                value = f"{value:.15E}"  # written as 4.91E+15, and so to be told apart
            setattr(fields, role, as_text(value))
        except TypeError:
            if role in _STRICT_ROLES:
                raise ValueError(f"the {role} is neither a string nor a number") from None
    return fields


def _quotation(value: Any) -> tuple[str | None, Any]:
    if not isinstance(value, dict):
        return None, value if isinstance(value, str) and not value.isdigit() else None
    user = value["user"] if isinstance(value.get("user"), dict) else value
    place = _places(value, {}).get("text")
    return as_text(user.get("screen_name")), None if place is None else list(value.values())[place]


def to_columns(rows: Sequence[Any], roles: Sequence[str]) -> dict[str, pl.Series]:
    """The `roles` of `Fields`, or of structs like it, less those that no row has."""
    columns = {}
    for role in roles:
        values = list(map(attrgetter(role), rows))
        if role == "text" or values.count(None) < len(values):
            try:
                columns[role] = pl.Series(role, values, dtype=pl.String)
            except TypeError:  # some are integers
                texts = [value if value is None else str(value) for value in values]
                columns[role] = pl.Series(role, texts, dtype=pl.String)
    return columns
