"""Messages in the documented shape, which need no search for their fields and no Python."""

from contextlib import suppress

import polars as pl

from weanstream.posts import limits

_KEYS = (
    *("id", "text", "created_at", "event", "category", "platform", "author", "author_name"),
    *("parent_id", "root_id", "region", "likes", "reposts", "url"),
)
_COUNTS = ("likes", "reposts")
_TEXTS = [key for key in _KEYS if key not in _COUNTS]
_NUMBERS = ("id", "created_at", "author", "parent_id", "root_id", *_COUNTS)

ROLES = {key: key for key in _KEYS} | {"created_at": "time"}
"""The role of each documented key."""

_SPACE = r"[ \t\r\n]*"
_UNIT = r"(?i-u:[0-9a-cef][0-9a-f]{3}|d[0-7][0-9a-f]{2})"
_PAIR = r"(?i-u:d[89ab][0-9a-f]{2})\\u(?i-u:d[c-f][0-9a-f]{2})"  # half of one is no character
_STRING = rf'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u(?:{_UNIT}|{_PAIR}))*"'
_NUMBER = "0|-?[1-9][0-9]{0,17}|[1-8][0-9]{18}"  # within 64 bits
_MEMBER = "|".join(
    f'"(?:{"|".join(keys)})"{_SPACE}:{_SPACE}(?:{value}|null)'
    for keys, value in ((_TEXTS, _STRING), (_NUMBERS, _NUMBER))
)
_OBJECT = (
    rf"^{_SPACE}\{{{_SPACE}(?:{_MEMBER})(?:{_SPACE},{_SPACE}(?:{_MEMBER}))*{_SPACE}\}}{_SPACE}$"
)
_FIELDS = pl.Struct(dict.fromkeys(ROLES, pl.String))


def read_documented(messages: pl.Series) -> pl.DataFrame:
    """For each message, as bytes, a column of text for each role. Any other has a null `text`.

    >>> found = read_documented(pl.Series([b'{"id": 7, "text": "a"}', b'{"text": "a", "x": 1}']))
    >>> found.select("id", "text").rows()
    [('7', 'a'), (None, None)]
    """
    texts = _as_text(messages)
    fits = texts.str.contains(_OBJECT) & (texts.str.len_bytes() <= limits.MESSAGE_BYTES)
    if not fits.all():
        texts = texts.set(~fits.fill_null(False), None)
    return texts.str.json_decode(_FIELDS).struct.unnest().rename(ROLES)


def _as_text(messages: pl.Series) -> pl.Series:
    """Null where one is not UTF-8."""
    with suppress(pl.exceptions.ComputeError):
        return messages.cast(pl.String)
    whole = [each == (each and each.decode(errors="replace").encode()) for each in messages]
    return messages.set(~pl.Series(whole), None).cast(pl.String)
