"""Finding the posts in a JSON value: inside its envelopes, and under one another as replies."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from weanstream.posts import limits
from weanstream.posts.ids import digest
from weanstream.posts.objects import Fields, match_keys, read_fields

TOO_DEEP = f"it is nested deeper than {limits.NESTING} levels"

_WRAPPERS = {"data", "mblog", "status", "post", "result", "_source", "hits", "payload"}
_REPLIES = re.compile(r"(?i)repl(?:y|ies)|comments?|child|answers|responses|回复|评论|楼中楼")
_ANSWERED = re.compile(r"(?i)^reply_?comment$|target|parent|root|reply_?to|user|author")
_SURELY_REPLIES = {"replies", "comments", "sub_comments", "回复", "评论"}
_NESTED = (dict, list)
_NESTED_TYPES = frozenset(_NESTED)


def posts_in(value: Any, names: Mapping[str, str]) -> list[tuple[Any, Fields | str]]:
    """Each post's object, with its fields or the reason why it has none.

    Raises ValueError if the envelopes are too deep.
    """
    if type(value) is dict and _NESTED_TYPES.isdisjoint(map(type, value.values())):
        with suppress(ValueError):  # most are flat, and need no search
            return [(value, read_fields(value, names))]
    return [each for post in _find_posts(value, names) for each in _read_thread(post, names)]


def _find_posts(value: Any, names: Mapping[str, str], depth: int = 0) -> Iterator[Any]:
    """Whatever should be a post in `value`: itself, or the posts in its envelope."""
    if depth > limits.NESTING:
        raise ValueError(TOO_DEEP)
    if isinstance(value, list):
        for item in value:
            yield from _find_posts(item, names, depth + 1)
    elif isinstance(value, Mapping) and (inside := _contents(value, names)) is not None:
        yield from _find_posts(inside, names, depth + 1)
    else:
        yield value


def _contents(item: Mapping[Any, Any], names: Mapping[str, str]) -> list[Any] | None:
    """What an envelope holds, or None if this is no envelope."""
    if _has_text(item, names):
        return None
    if "card_type" in item:  # m.weibo.cn also has cards for advertisements and users
        return [item[key] for key in ("mblog", "card_group") if item.get(key)]
    inside = []
    for key, value in item.items():
        listed = isinstance(value, list) and value and isinstance(value[0], dict)
        if listed or (isinstance(value, dict) and key in _WRAPPERS):
            inside.append(value)
        elif isinstance(value, dict):
            inside += _evident_posts(value, names)
    return inside or None


def _has_text(item: Mapping[Any, Any], names: Mapping[str, str]) -> bool:
    place = match_keys(item, names).places.get("text")
    if place is None:
        return False
    key = list(item)[place]
    value = item[key]
    if isinstance(value, dict):  # Bilibili: "content": {"message": …}
        return key == "content" and isinstance(value.get("message", value.get("text")), str)
    return not isinstance(value, list) and not (key == "message" and "data" in item)  # "ok"


def _evident_posts(value: Any, names: Mapping[str, str], *, expected: bool = False) -> list[Any]:
    """Under a key that says nothing, it takes a time or an author to tell a post from a label."""
    posts, waiting = [], [value]
    while waiting:
        each = waiting.pop()
        if isinstance(each, dict) and _has_text(each, names):
            places = match_keys(each, names).places
            if expected or not places.keys().isdisjoint(("time", "day", "author")):
                posts.append(each)
        elif isinstance(each, _NESTED):
            waiting += reversed(each.values() if isinstance(each, dict) else each)
    return posts


def _replies(item: Mapping[Any, Any], names: Mapping[str, str]) -> list[Any]:
    replies = []
    for key, value in item.items():
        if not value or not isinstance(value, _NESTED):
            continue
        named = bool(_REPLIES.search(str(key)))
        if isinstance(value, list):
            found = _evident_posts(value, names, expected=named)
            if not found and key in _SURELY_REPLIES:  # read, or else set aside, but never passed by
                text = names.get("text", "text")
                listed = (each for each in value if isinstance(each, str | dict))
                found = [{text: each} if isinstance(each, str) else each for each in listed]
            replies += found
        elif named and not _ANSWERED.search(str(key)):
            replies += _evident_posts(value, names)
    return replies


def _read_thread(post: Any, names: Mapping[str, str]) -> Iterator[tuple[Any, Fields | str]]:
    """A post, and then the replies under it."""
    waiting: list[tuple[Any, Fields | None]] = [(post, None)]
    made: Counter[str] | None = None
    while waiting:
        item, parent = waiting.pop()
        replies = _replies(item, names) if isinstance(item, Mapping) else []
        try:
            fields = read_fields(item, names)
        except ValueError as error:
            yield item, str(error)
            waiting += ((reply, parent) for reply in reversed(replies))
            continue
        if parent:
            _answer(fields, parent)
        if not fields.id and (parent or replies):
            # Replies need an id to point at, and one message cannot name several posts.
            content = (fields.parent_id, fields.text, fields.time, fields.author)
            fields.id = digest("\x1f".join(each or "" for each in content).encode())
            made = made or Counter()
            made[fields.id] += 1
            fields.id += f"-{made[fields.id] - 1}" * (made[fields.id] > 1)
        yield item, fields
        waiting += ((reply, fields) for reply in reversed(replies))


def _answer(reply: Fields, parent: Fields) -> None:
    if reply.parent_id in (None, "", "0"):
        reply.parent_id = parent.id
    if not reply.original_id:
        reply.root_id = reply.root_id or parent.root_id
        reply.original_id = parent.original_id or parent.id
    reply.event = reply.event or parent.event
    reply.platform = reply.platform or parent.platform
    reply.format = parent.format or reply.format
    reply.crawled = reply.crawled or parent.crawled
