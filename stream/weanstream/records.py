"""The tables that pass between layers. A batch is a polars frame with one of these schemas.

Every time is in milliseconds since the epoch.
"""

from typing import TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

Vectors = NDArray[np.float32]
"""One row per post or word, one column per label."""

EMOTIONS = ("love", "joy", "anger", "sad", "fear", "surprise")
LABELS = (*EMOTIONS, "neutral")
PROBABILITIES = tuple(f"probability_{label}" for label in LABELS)
"""What a post shows before any network has a say. Networks, shares and alerts are built on it."""

OTHER_EVENT = "_other"
BEIJING_OFFSET = 8 * 3_600_000

POSTS = pl.Schema(
    {
        "id": pl.String(),
        "text": pl.String(),  # as Weibo writes it: the author's words, then any `//@name:` chain
        "time": pl.Int64(),  # null when the input has none
        "events": pl.List(pl.String),  # as given; null or empty when the input names none
        "category": pl.String(),
        "platform": pl.String(),
        "author": pl.String(),  # the account's id, or else its name
        "author_name": pl.String(),
        "parent_id": pl.String(),  # the post that a reply or repost answers; never its own id
        "root_id": pl.String(),  # its thread's first post; null on that post, and when unknown
        "region": pl.String(),  # IP 属地, such as 广东
        "likes": pl.Int64(),
        "reposts": pl.Int64(),
        "url": pl.String(),  # always http or https
    }
)

READINGS = pl.Schema(
    {
        "own": pl.String(),  # the author's words, less emoticons, hashtags, names and links
        "quoted": pl.String(),  # the same for the repost chain
        "topics": pl.String(),  # the words of its hashtags, which are not the author's feeling
        "hashtags": pl.List(pl.String),
        "own_emoticons": pl.List(pl.String),  # by their names in the emoticon table
        "quoted_emoticons": pl.List(pl.String),
        "words": pl.List(pl.String),  # the post's distinct network nodes; none holds white space
        "spam": pl.Boolean(),
    }
)

TOTALS = pl.Schema(
    {"posts": pl.Int64(), "spam": pl.Int64()} | dict.fromkeys(LABELS + PROBABILITIES, pl.Float64())
)
"""`posts` counts spam too; the sums leave it out."""

CELLS = pl.Schema(
    {"event": pl.String(), "start": pl.Int64(), "dimension": pl.String(), "value": pl.String()}
    | TOTALS
)
"""The one kind of total. WINDOWS are its cells of dimension WHOLE, and SPLITS its sums over time.

`start` is null where the time is not known.
"""
WHOLE = ""
WINDOWS = pl.Schema({"event": pl.String(), "start": pl.Int64(), **TOTALS})
SPLITS = pl.Schema({name: kind for name, kind in CELLS.items() if name != "start"})

COUNTED = pl.Schema({"id": pl.String(), "events": pl.List(pl.String)})
"""The events in which each id has been counted."""
EVERY_EVENT = ""
"""Stands for the events of an id that format 1 stored, since it did not record them."""

SAMPLES = pl.Schema(
    {
        "event": pl.String(),
        "start": pl.Int64(),
        "id": pl.String(),
        "time": pl.Int64(),
        "text": pl.String(),
    }
    | {name: POSTS[name] for name in ("author_name", "url", "parent_id", "root_id", "reposts")}
    | {name: POSTS[name] for name in ("region", "platform", "category")}
)
"""An even sample of each window's posts that are not spam."""

WORDS = pl.Schema(
    {"event": pl.String(), "word": pl.String(), "posts": pl.Float32()}
    | dict.fromkeys(LABELS, pl.Float32())
)
"""Word emotions, with the weight of posts behind each. The empty word is the event's base rate."""

EDGES = pl.Schema(
    {"event": pl.String(), "a": pl.String(), "b": pl.String()}
    | dict.fromkeys(EMOTIONS, pl.Float32())
)


_Time = TypeVar("_Time", int, pl.Expr)


def floor_time(time: _Time, length: int) -> _Time:
    """The start of the span of `length` that holds `time`, aligned to Beijing midnight."""
    return time - (time + BEIJING_OFFSET) % length


def iso_time(time: pl.Expr) -> pl.Expr:
    """ISO 8601 in Beijing time, whatever the host's zone."""
    local = (time + BEIJING_OFFSET).cast(pl.Datetime("ms"))
    return local.dt.to_string("%Y-%m-%dT%H:%M:%S%.f+08:00")
