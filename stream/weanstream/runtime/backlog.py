"""Finds the stories of the posts that are there before a worker starts, as a file run does.

A stream learns only from its latest posts, so most of a backlog would be left in `_other`.
"""

import polars as pl
from msgspec.structs import replace

from weanstream.pipeline.assign import Assigner
from weanstream.pipeline.stories import UNNAMED, find_stories
from weanstream.records import OTHER_EVENT, POSTS
from weanstream.runtime.journalled import JournalledStore
from weanstream.settings import DAY
from weanstream.state.stories import CATALOG, StoredCatalog
from weanstream.stories.window import MAX_STORIES

_EVENTS = pl.col("events")


def with_stories(
    posts: pl.DataFrame, assigner: Assigner, store: JournalledStore, now: int
) -> pl.DataFrame:
    """POSTS, each in the story that it had before a restart, or else in one found now.

    The stories are stored, so that later posts join them.
    """
    unnamed = posts.filter(UNNAMED)
    if unnamed.is_empty() or assigner.by_hashtag:
        return posts
    store.expect(unnamed)
    posts = _naming(posts, store.recall(unnamed))
    distinct = posts.filter(pl.col("id").is_first_distinct())
    before = StoredCatalog(store).current()
    placed, found = find_stories(distinct, assigner, before.catalog.stories)
    # A recent post with no story stays unnamed, since it may be the start of one.
    open_ended = (_EVENTS.list.first() == OTHER_EVENT) & (pl.col("time") > now - DAY)
    posts = _naming(posts, placed.filter(distinct.select(UNNAMED).to_series() & ~open_ended))

    stories = {story.name: story for story in (*before.catalog.stories, *found)}
    store.stories.update(stories)
    latest = sorted(stories.values(), key=lambda story: -story.seen)[:MAX_STORIES]
    store.swap_document(
        CATALOG, before.number, replace(before.catalog, stories=latest).encode(), now
    )
    return posts


def _naming(posts: pl.DataFrame, events: pl.DataFrame) -> pl.DataFrame:
    """Those that name no event take their id's, if it has any."""
    both = posts.join(events.select("id", given=_EVENTS), "id", "left", maintain_order="left")
    return both.with_columns(events=pl.when(UNNAMED).then("given").otherwise(_EVENTS)).select(
        POSTS.names()
    )
