"""One round of learning on a stream, from the pool of its recent posts that name no event."""

from typing import NamedTuple

import numpy as np
import polars as pl
from msgspec.structs import replace

from weanstream.stories.catalog import IDLE, Catalog
from weanstream.stories.documents import Documents, distinct, heads
from weanstream.stories.learn import learn
from weanstream.stories.match import named
from weanstream.stories.seeds import hashtag_posts
from weanstream.stories.terms import Background

MAX_STORIES = 500
MAX_MERGES = 2_000
_DOCUMENTS = 12_000
"""A round reads the latest so many, or all that are new since the last if those are more."""


class Round(NamedTuple):
    catalog: Catalog
    names: pl.Series
    """The story of each post of the pool, or null."""


def learn_pool(catalog: Catalog, pool: pl.DataFrame, new: int, background: Background) -> Round:
    """`pool` is POSTS in order of arrival. Its last `new` ones have been in no round yet."""
    table, which = distinct(heads(pool))
    arrival = np.zeros(len(table), np.int64)
    arrival[which] = np.arange(len(pool))
    oldest = min(len(pool) - new, np.sort(arrival)[-_DOCUMENTS:][0])
    rows = np.flatnonzero(arrival >= oldest)
    documents = Documents.of(table[rows])
    catalog, places = learn(catalog, documents, background, hashtag_posts(len(pool)))

    # The median, since some posts are wrongly dated. Stories come most recently used first.
    since, used = np.median(documents.times) - IDLE, set(places.tolist())
    kept = [s for at, s in enumerate(catalog.stories) if at in used or s.seen >= since]
    found = np.full(len(table), -1)
    found[rows] = places
    names = named(catalog.stories, found[which])
    catalog = replace(catalog, stories=kept[:MAX_STORIES], merges=catalog.merges[-MAX_MERGES:])
    live = names.is_in([story.name for story in catalog.stories]).fill_null(False)
    return Round(catalog, names.set(~live, None))
