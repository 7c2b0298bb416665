"""JSON objects and Python dicts, to columns of text named by their roles."""

import math
from collections.abc import Mapping, Sequence
from datetime import date, time
from numbers import Integral, Real
from operator import attrgetter
from typing import Any

import msgspec
import polars as pl

from weanstream.posts.names import Match, match_names
from weanstream.posts.shape import EVENT_JOINER

NO_TEXT_KEY = "no field has a usual name for the text (see --text-column)"

_IDS = ("idstr", "id", "_id", "user_id", "uid", "mid")
_NICKNAMES = ("screen_name", "nick_name", "nickname", "uname", "name")
_INSIDE = {
    "text": ("message", "text"),
    "author": _IDS + _NICKNAMES,
    "author_name": _NICKNAMES,
    "parent_id": _IDS,
    "region": ("location",),
}
"""Where a role's value is, when its key holds an object."""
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
    author_name: str | None = None
    parent_id: str | None = None
    root_id: str | None = None
    region: str | None = None
    likes: str | None = None
    reposts: str | None = None
    url: str | None = None
    title: str | None = None
    kind: str | None = None
    short_id: str | None = None
    serial_id: str | None = None
    original_id: str | None = None
    format: str | None = None
    id_prefix: str | None = None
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


def match_keys(item: Mapping[Any, Any], names: Mapping[str, str]) -> Match:
    return match_names(tuple(map(str, item)), names)


def read_fields(item: Any, names: Mapping[str, str]) -> Fields:
    """Raises ValueError with the reason."""
    if not isinstance(item, Mapping):
        raise ValueError("it is not a JSON object")
    places, _, implied = match_keys(item, names)
    if "text" not in places:
        raise ValueError(NO_TEXT_KEY)
    values = list(item.values())
    fields = Fields(**implied)
    for role, place in places.items():
        value = values[place]
        try:
            if role == "user":
                if isinstance(value, dict) and not fields.author_name:
                    fields.author_name = as_text(_first(value, _NICKNAMES))
            elif role == "quoted":
                _read_quotation(value, fields)
            else:
                setattr(fields, role, as_text(value if type(value) is str else _bare(role, value)))
        except TypeError:
            if role in _STRICT_ROLES:
                raise ValueError(f"the {role} is neither a string nor a number") from None
    return fields


def _bare(role: str, value: Any) -> Any:
    if role == "event" and isinstance(value, list | tuple):
        events = dict.fromkeys((as_text(name) or "").strip() for name in value)
        return EVENT_JOINER.join(filter(None, events))
    if role in _INSIDE and isinstance(value, dict):
        return _first(value, _INSIDE[role])
    if role == "id" and isinstance(value, float) and value >= 1e15 and not value % 1000:
        return f"{value:.15E}"  # written as 4.91E+15, and so to be told apart
    return value


def _first(item: Mapping[str, Any], keys: Sequence[str]) -> Any:
    return next((item[key] for key in keys if item.get(key)), None)


def _read_quotation(value: Any, fields: Fields) -> None:
    if not isinstance(value, dict):
        fields.quoted = as_text(value) if isinstance(value, str) and not value.isdigit() else None
        return
    user = value["user"] if isinstance(value.get("user"), dict) else value
    place = match_keys(value, {}).places.get("text")
    fields.quoted_author = as_text(user.get("screen_name"))
    fields.quoted = None if place is None else as_text(list(value.values())[place])
    fields.original_id = as_text(_first(value, _IDS[:3])) or fields.original_id


def to_columns(rows: Sequence[Fields]) -> dict[str, pl.Series]:
    """`text`, and the other roles that any row has."""
    columns = {}
    for role in Fields.__struct_fields__:
        values = list(map(attrgetter(role), rows))
        # Counting is slow among strings, and so left for the columns that start empty.
        if role == "text" or any(values[:1]) or values.count(None) < len(values):
            columns[role] = pl.Series(role, values, dtype=pl.String)
    return columns
