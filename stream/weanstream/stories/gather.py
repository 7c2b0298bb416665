"""The stories of a finished set of posts, whatever their order.

It learns as a stream does, one stretch of time after another. Then it gives every post the name
of the story that its own ended up in, so a file has no merges to report.
"""

from collections.abc import Iterator, Sequence
from heapq import nlargest
from typing import NamedTuple

import numpy as np
import polars as pl

from weanstream.prefetch import prefetched
from weanstream.settings import DAY
from weanstream.stories.catalog import IDLE, Catalog, Story
from weanstream.stories.documents import Documents, distinct, heads
from weanstream.stories.learn import learn
from weanstream.stories.match import Matcher, named
from weanstream.stories.seeds import MOST_SEEDS, hashtag_posts
from weanstream.stories.terms import Background

_MOST_BYTES = 4_000_000
"""Of text in one round. It bounds the memory in use."""
_FEWEST, _LONGEST = 2_000, 32 * DAY
_VOTES = 0.2
"""The share of a thread's posts that take the rest of it into their story."""


class Gathered(NamedTuple):
    names: pl.Series
    """Each post's story, or null."""
    stories: Sequence[Story]


def gather(posts: pl.DataFrame, background: Background, known: Sequence[Story] = ()) -> Gathered:
    """From POSTS with distinct ids."""
    head = heads(posts)
    table, which = distinct(head)
    stories = {story.name: story for story in known}
    into, parts = dict[str, str](), [named([], which[:0])]
    for documents in prefetched(map(Documents.of, _rounds(table))):
        used, since = set(documents.hashtags["key"]), documents.times[0] - IDLE
        recent = (story for story in stories.values() if story.seen >= since)
        latest = {story.name for story in nlargest(MOST_SEEDS, recent, lambda story: story.seen)}
        live = [s for s in stories.values() if s.name in latest or not used.isdisjoint(s.hashtags)]
        catalog, places = learn(
            Catalog(live), documents, background, hashtag_posts(len(posts)), {*stories, *into}
        )
        parts.append(named(catalog.stories, places))
        stories.update((story.name, story) for story in catalog.stories)
        merged = catalog.into
        into = {name: merged.get(target, target) for name, target in into.items()} | merged
        for name in merged:
            del stories[name]
    names = pl.concat(parts).replace(into).gather(which)
    if stories:
        names = _by_own_words(posts, names, head["follows"], Matcher.of([*stories.values()]))
    names = _with_threads(posts, names)
    return Gathered(names, [stories[name] for name in names.drop_nulls().unique().sort()])


def place(posts: pl.DataFrame, matcher: Matcher) -> pl.Series:
    """Each of a batch of POSTS' story, or null, among stories that have been learned."""
    head = heads(posts)
    return _by_own_words(posts, _matched(head, matcher), head["follows"], matcher)


def _by_own_words(
    posts: pl.DataFrame, names: pl.Series, follows: pl.Series, matcher: Matcher
) -> pl.Series:
    """A reply to chatter can still speak of a story."""
    strays = (names.is_null() & follows).arg_true()
    return names.scatter(strays, _matched(posts[strays], matcher)) if len(strays) else names


def _matched(texts: pl.DataFrame, matcher: Matcher) -> pl.Series:
    table, which = distinct(texts)
    found = [matcher.place(Documents.of(rows)) for rows in _rounds(table, len(table))]
    return named(matcher.stories, np.concatenate([which[:0], *found])[which])


def _with_threads(posts: pl.DataFrame, names: pl.Series) -> pl.Series:
    """A thread whose root is missing, or says too little, goes whole where its replies go: to a
    story that has enough of them, or that is mostly made of them."""
    if posts["root_id"].null_count() == len(posts):
        return names
    rows = posts.select(thread=pl.coalesce("root_id", "id"), story=names)
    votes, count = rows.group_by("thread", "story").len(), pl.col("len")
    enough = pl.min_horizontal(_VOTES * count.sum().over("thread"), count.sum().over("story") / 2)
    won = votes.filter(pl.col("story").is_not_null() & (count >= enough.clip(2)))
    won = won.sort("len", "story").unique("thread", keep="last").select("thread", vote="story")
    voted = rows.join(won, "thread", "left", maintain_order="left")
    return voted.select(story=pl.coalesce("vote", "story")).to_series()


def _rounds(table: pl.DataFrame, fewest: int = _FEWEST) -> Iterator[pl.DataFrame]:
    times = table["time"].to_numpy()
    sizes = (table["text"].str.len_bytes().cast(pl.Int64) + 1).cum_sum().to_numpy()
    start = 0
    while start < len(table):
        by_time = max(int(times.searchsorted(times[start] + _LONGEST)), start + fewest)
        end = min(by_time, int(sizes.searchsorted(sizes[start] + _MOST_BYTES)))
        yield table[start:end]
        start = end
