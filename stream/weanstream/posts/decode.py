"""JSON messages to POSTS: Kafka's values, and the lines of a file."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec
import numpy as np
import polars as pl

from weanstream.posts import limits
from weanstream.posts.documented import read_documented
from weanstream.posts.nesting import TOO_DEEP, posts_in
from weanstream.posts.objects import Fields, to_columns
from weanstream.posts.options import Reading
from weanstream.posts.shape import shape_posts

TOO_LARGE = f"the message is larger than {limits.MESSAGE_BYTES:,} bytes"

Message = bytes | str | None


class Decoded(NamedTuple):
    posts: pl.DataFrame
    """POSTS, and the `row` of each one's message. The posts of one envelope share a row."""
    rejected: list[tuple[int, str]]
    """At most one reason a message, in order. An envelope's good posts are still in `posts`."""


@dataclass
class Found:
    """The posts found in some values, before they are shaped."""

    documented: pl.DataFrame | None = None
    """`read_documented` of each value. The posts that are not among `fields` are here."""
    rows: list[int] = field(default_factory=list)
    """The value that each post came from."""
    fields: dict[int, Fields] = field(default_factory=dict)
    items: dict[int, Any] = field(default_factory=dict)
    """The object behind each of `fields`, where there is one."""
    reasons: dict[int, str] = field(default_factory=dict)
    empty: list[int] = field(default_factory=list)
    """Envelopes with nothing in them."""

    def add(self, row: int, value: Any, names: Mapping[str, str]) -> None:
        try:
            items = posts_in(value, names)
        except ValueError as error:
            return self.refuse(row, str(error))
        if not items:
            self.empty.append(row)
        for item, fields in items:
            self.items[len(self.rows)] = item
            if isinstance(fields, str):
                self.refuse(row, fields)
            else:
                self.fields[len(self.rows)] = fields
                self.rows.append(row)
        return None

    def refuse(self, row: int, reason: str) -> None:
        self.reasons[len(self.rows)], self.fields[len(self.rows)] = reason, _NOTHING
        self.rows.append(row)

    def columns(self) -> dict[str, pl.Series]:
        """`text`, and the other roles that any post has."""
        if self.documented is None or len(self.fields) == len(self.rows):
            return to_columns(list(self.fields.values()))
        posts = self.documented
        if self.fields or self.empty:
            others = pl.DataFrame(to_columns(list(self.fields.values())))
            rows = np.array(self.rows)
            rows[list(self.fields)] = len(posts) + np.arange(len(others))
            posts = pl.concat([posts, others], how="diagonal", rechunk=True)[rows]
        return {each.name: each for each in posts if each.null_count() < len(posts)}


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


def find_in_messages(messages: pl.Series, names: Mapping[str, str]) -> Found:
    """From a column of bytes."""
    found, others = Found(), pl.int_range(len(messages), eager=True)
    if not names:
        found.documented = read_documented(messages)
        others = others.filter(found.documented["text"].is_null())
    done = 0
    for row, message in zip(others.to_list(), messages.gather(others).to_list(), strict=True):
        found.rows.extend(range(done, row))
        done = row + 1
        try:
            value = parse_json(message)
        except ValueError as error:
            found.refuse(row, str(error))
        else:
            found.add(row, value, names)
    found.rows.extend(range(done, len(messages)))
    return found


def decode_messages(values: Sequence[bytes | None]) -> Decoded:
    """A post with no id has a null one. No value raises, and none affects another's result."""
    found = find_in_messages(pl.Series(values, dtype=pl.Binary), {})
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
