"""Finding the posts in a JSON value: inside its envelopes, and under one another as replies."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from weanstream.posts import limits
from weanstream.posts.ids import digest
from weanstream.posts.objects import Fields, match_keys, read_fields

TOO_DEEP = f"it is nested deeper than {limits.NESTING} levels"

_WRAPPERS = {"data", "mblog", "status", "post", "result", "_source", "hits", "payload"}
_REPLIES = re.compile(r"(?i)repl(?:y|ies)|comments?|child|answers|responses|回复|评论|楼中楼")
_ANSWERED = re.compile(r"(?i)^reply_?comment$|target|parent|root|reply_?to|user|author")
_NESTED = (dict, list)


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
            replies += _evident_posts(value, names, expected=named)
            if key in ("replies", "comments", "回复", "评论"):
                replies += ({names.get("text", "text"): x} for x in value if isinstance(x, str))
        elif named and not _ANSWERED.search(str(key)):
            replies += _evident_posts(value, names)
    return replies


def read_thread(post: Any, names: Mapping[str, str]) -> Iterator[tuple[Any, Fields | str]]:
    """A post and the replies under it, each with its fields or the reason why it has none."""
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
