"""Threads in a finished set of posts: each reply's root, and the event that it inherits."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from weanstream.pipeline.assign import Assigner
from weanstream.records import OTHER_EVENT
from weanstream.text.markup import hashtags

_Rows = NDArray[np.int64]


def link_threads(posts: pl.DataFrame) -> pl.DataFrame:
    """POSTS with distinct ids, with the roots and the given events that their parents imply."""
    if not _is_reply(posts).any():
        return posts
    parents, roots = _links(posts)
    first = pl.when(pl.col("parent_id").is_null()).then("id")
    known = posts.select(pl.coalesce("root_id", first)).to_series()
    root = known.gather(_nearest(parents, known.is_not_null()))
    return posts.with_columns(
        root.set(root.eq_missing(posts["id"]), None), _inherited(posts["events"], parents, roots)
    )


def assign_threads(posts: pl.DataFrame, assigner: Assigner) -> pl.DataFrame:
    """Posts with no event get what rules or hashtags give them, or else the nearest post above."""
    if not (assigner.names or assigner.by_hashtag):
        return posts
    texts = pl.when(assigner.by_hashtag & ~_filled(posts["events"])).then("text")
    own = assigner.events(posts, hashtags(posts.select(texts).to_series()))
    own = own.list.filter(pl.element() != OTHER_EVENT)
    if _is_reply(posts).any():
        own = _inherited(own, *_links(posts))
    return posts.with_columns(
        events=pl.when(_filled(posts["events"])).then("events").otherwise(own)
    )


def _is_reply(posts: pl.DataFrame) -> pl.Series:
    return posts["parent_id"].is_not_null() | posts["root_id"].is_not_null()


def _filled(events: pl.Series) -> pl.Series:
    return events.list.len().fill_null(0) > 0


def _links(posts: pl.DataFrame) -> tuple[_Rows, _Rows]:
    """The row of each post's parent and root. The root stands in for a parent that is missing,
    and a post's own row for a root that is."""
    places = posts.select("id", at=pl.int_range(pl.len()))
    parents, roots = (
        posts.select(id=name).join(places, "id", "left", maintain_order="left")["at"]
        for name in ("parent_id", "root_id")
    )
    roots = roots.fill_null(places["at"])
    return parents.fill_null(roots).to_numpy(), roots.to_numpy()


def _nearest(parents: _Rows, wanted: pl.Series) -> _Rows:
    """Each post's nearest wanted ancestor, or itself if wanted. Steps double, so cycles end."""
    found = np.where(wanted.to_numpy(), np.arange(len(parents)), parents)
    for _ in range(len(found).bit_length()):
        found, before = found[found], found
        if np.array_equal(found, before):
            break
    return found


def _inherited(events: pl.Series, parents: _Rows, roots: _Rows) -> pl.Series:
    placed = _filled(events)
    above = _nearest(parents, placed)
    return events.gather(np.where(placed.to_numpy()[above], above, above[roots]))
