"""JSON messages to POSTS: Kafka's values, and the lines of a file."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import repeat
from typing import Any, NamedTuple

import msgspec
import polars as pl

from weanstream.posts import limits
from weanstream.posts.nesting import TOO_DEEP, posts_in
from weanstream.posts.objects import Fields, to_columns
from weanstream.posts.options import Reading
from weanstream.posts.shape import shape_posts

TOO_LARGE = f"the message is larger than {limits.MESSAGE_BYTES:,} bytes"

Message = bytes | str | None


class _Own(msgspec.Struct, gc=False, kw_only=True, forbid_unknown_fields=True):
    """The documented input, which needs no search for its fields."""

    id: str | int | None = None
    text: str
    time: str | int | None = msgspec.field(default=None, name="created_at")
    event: str | None = None
    category: str | None = None
    platform: str | None = None
    author: str | int | None = None


class _Detailed(_Own, gc=False, kw_only=True, forbid_unknown_fields=True):
    """The rest of it, kept apart so that a stream without these keys pays nothing for them."""

    author_name: str | None = None
    parent_id: str | int | None = None
    root_id: str | int | None = None
    region: str | None = None
    likes: int | None = None
    reposts: int | None = None
    url: str | None = None


OWN_KEYS = dict(zip(_Detailed.__struct_encode_fields__, _Detailed.__struct_fields__, strict=True))
"""The role of each documented key."""

_DETAILS = set(_Detailed.__struct_fields__) - set(_Own.__struct_fields__)
_DECODERS = {shape: msgspec.json.Decoder(shape).decode for shape in (_Own, _Detailed)}


class Decoded(NamedTuple):
    posts: pl.DataFrame
    """POSTS, and the `row` of each one's message. The posts of one envelope share a row."""
    rejected: list[tuple[int, str]]
    """At most one reason a message, in order. An envelope's good posts are still in `posts`."""


@dataclass
class Found:
    """The posts found in some values, before they are shaped."""

    fields: list[Any] = field(default_factory=list)
    rows: list[int] = field(default_factory=list)
    """The value that each came from."""
    items: dict[int, Any] = field(default_factory=dict)
    """The object behind each of `fields`, unless it took the fast path."""
    reasons: dict[int, str] = field(default_factory=dict)
    empty: list[int] = field(default_factory=list)
    """Envelopes with nothing in them."""
    shape: type[_Own] = _Own
    """Of the fields that took the fast path."""

    def add(self, row: int, value: Any, names: Mapping[str, str]) -> None:
        try:
            items = posts_in(value, names)
        except ValueError as error:
            return self.refuse(row, str(error))
        if not items:
            self.empty.append(row)
        for item, fields in items:
            self.items[len(self.fields)] = item
            if isinstance(fields, str):
                self.refuse(row, fields)
            else:
                self.fields.append(fields)
                self.rows.append(row)
        return None

    def refuse(self, row: int, reason: str) -> None:
        self.reasons[len(self.fields)] = reason
        self.fields.append(_NOTHING)
        self.rows.append(row)

    def columns(self) -> dict[str, pl.Series]:
        common = self.shape.__struct_fields__
        columns = to_columns(self.fields, common)
        others = {at: self.fields[at] for at in self.items}
        rare_roles = [role for role in Fields.__struct_fields__ if role not in common]
        rare = to_columns(list(others.values()), rare_roles)
        for role, values in rare.items():
            column = pl.Series(role, dtype=pl.String).extend_constant(None, len(self.fields))
            columns[role] = column.scatter(list(others), values)
        return columns


_NOTHING = Fields()
_NO_OPTIONS = Reading()


def parse_json(message: Message) -> Any:
    """Raises ValueError with the reason."""
    if message is None:
        raise ValueError("the message has no value")
    if len(message) > limits.MESSAGE_BYTES:
        raise ValueError(TOO_LARGE)
    try:
        text = (message if isinstance(message, str) else message.decode()).lstrip("\ufeff")
        try:
            value = msgspec.json.decode(text)
        except msgspec.DecodeError:  # Python's own writer emits NaN and halves of surrogate pairs
            value = json.loads(text, strict=False)
    except UnicodeError:
        raise ValueError("the message is not UTF-8") from None
    except RecursionError:
        raise ValueError(TOO_DEEP) from None
    except ValueError:
        raise ValueError("it is not valid JSON") from None
    if text.count("{") + text.count("[") > limits.NESTING and _too_deep(value):
        raise ValueError(TOO_DEEP)
    return value


def _too_deep(value: Any) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(limits.NESTING):
        inside = (each.values() if isinstance(each, dict) else each for each in level)
        level = [item for items in inside for item in items if isinstance(item, dict | list)]
        if not level:
            return False
    return True


def find_in_messages(messages: Sequence[Any], names: Mapping[str, str]) -> Found:
    return _find(messages, names, _Own) or _find(messages, names, _Detailed) or Found()


def _find(messages: Sequence[Any], names: Mapping[str, str], shape: type[_Own]) -> Found | None:
    """Runs of messages of this shape are decoded with no Python between them.

    None if a message is of the wider shape, for which it pays to start again.
    """
    found, decode = Found(shape=shape), _DECODERS[shape]
    fast: Iterator[Any] = iter(messages)
    if names:
        fast = repeat(None, len(messages))
    elif max(map(len, filter(None, messages)), default=0) > limits.MESSAGE_BYTES:
        fast = (each if len(each or "") <= limits.MESSAGE_BYTES else None for each in messages)
    row = 0
    while row < len(messages):
        before = len(found.fields)
        # `extend` keeps what came before the message that stopped it.
        with suppress(msgspec.DecodeError, TypeError, UnicodeError):
            found.fields.extend(map(decode, fast))
        run = len(found.fields) - before
        found.rows.extend(range(row, row + run))
        row += run
        if row < len(messages):
            try:
                value = parse_json(messages[row])
            except ValueError as error:
                found.refuse(row, str(error))
            else:
                own = isinstance(value, dict) and value.keys() <= OWN_KEYS.keys()
                if own and shape is _Own and not _DETAILS.isdisjoint(value):
                    return None
                found.add(row, value, names)
            row += 1
    return found


def decode_messages(values: Sequence[bytes | None]) -> Decoded:
    """A post with no id has a null one. No value raises, and none affects another's result."""
    found = find_in_messages(values, {})
    shaped = shape_posts(found.columns(), _NO_OPTIONS)
    shaped.reasons.update(found.reasons)
    rows = pl.Series("row", found.rows, dtype=pl.Int64)
    if found.items:
        # The worker names a post without an id after its message, which must then hold no other.
        nameless = rows.is_duplicated() & shaped.posts["id"].is_null()
        for at in nameless.arg_true():
            shaped.reasons.setdefault(at, "a post in a list of posts has no id")
    rejected = dict.fromkeys(found.empty, "the message holds no post")
    for at, reason in sorted(shaped.reasons.items()):
        rejected.setdefault(found.rows[at], reason)
    return Decoded(shaped.good(rows), sorted(rejected.items()))
