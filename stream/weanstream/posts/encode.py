"""POSTS to messages in the documented shape, which `decode` reads back as the same posts."""

import msgspec
import polars as pl

from weanstream.posts.markup import escape_texts
from weanstream.records import POSTS, iso_time


class _Message(msgspec.Struct, gc=False, omit_defaults=True):
    id: str
    text: str
    created_at: str | None = None
    event: str | list[str] | None = None
    category: str | None = None
    platform: str | None = None
    author: str | None = None
    author_name: str | None = None
    parent_id: str | None = None
    root_id: str | None = None
    region: str | None = None
    likes: int | None = None
    reposts: int | None = None
    url: str | None = None


def encode_messages(posts: pl.DataFrame) -> list[bytes]:
    written = posts.with_columns(
        escape_texts(pl.col("text")).alias("text"), iso_time(pl.col("time"))
    )
    encode = msgspec.json.Encoder().encode
    return [
        encode(_Message(id_, text, time, events[0] if len(events or ()) == 1 else events, *rest))
        for id_, text, time, events, *rest in written.select(POSTS.names()).iter_rows()
    ]
