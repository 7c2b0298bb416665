"""From a round's clusters to the next catalog: which stories go on, are born, or are taken in."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from weanstream.records import OTHER_EVENT
from weanstream.stories import names
from weanstream.stories.catalog import Catalog, Merge, Story
from weanstream.stories.clusters import Clusters
from weanstream.stories.documents import Documents, plain
from weanstream.stories.match import NOWHERE
from weanstream.stories.terms import Integers
from weanstream.text.normalize import fold
from weanstream.text.spam import is_spam

MAX_HASHTAGS = 200
MAX_ANCHORS = 20
_TEXTS = 30
_CHARACTERS = 140
_MANY = 20
_NAMING = 5
_LEADING = 0.12
"""The share of a story's documents that a hashtag needs, to be its name."""


class Seeds(NamedTuple):
    hashtags: pl.DataFrame
    """key, and its seed's number as `story`."""
    anchors: dict[int, int]
    fewest: int


@dataclass
class _Parts:
    """What one cluster was made from."""

    stories: list[Story] = field(default_factory=list)
    hashtags: list[str] = field(default_factory=list)
    anchors: list[int] = field(default_factory=list)


class _Summary(NamedTuple):
    documents: int
    posts: int
    newest: int
    texts: list[str]
    """From across the cluster, the most spread first."""
    plain: list[str]
    advert: bool
    hashtag: str | None
    """The most used, in its usual spelling."""
    key: str | None
    tagged: int | None


def outcome(
    earlier: Catalog, clusters: Clusters, found: Integers, seeds: Seeds, reserved: Collection[str]
) -> tuple[Catalog, Integers]:
    """The catalog, and each document's story in it."""
    summaries = _summaries(clusters.corpus.documents, found)
    parts = _parts(earlier.stories, clusters.seeds.tolist(), seeds)
    taken = {OTHER_EVENT, *reserved, *(each.name for each in earlier.stories)}
    taken.update(merge.story for merge in earlier.merges)
    stories, into = list[Story](), dict[str, str]()
    numbers = np.full(len(clusters) + 1, NOWHERE)
    for cluster in dict.fromkeys([*summaries, *parts]):
        part, summary = parts[cluster], summaries.get(cluster)
        old = sorted(part.stories, key=lambda story: -story.profile.documents)
        if not (old or (summary and summary.posts >= seeds.fewest and not summary.advert)):
            continue
        profile = clusters.profile(cluster)
        words = old[0].words if old else []
        if summary and not (old and profile.terms[:3] == old[0].profile.terms[:3] and words):
            words = names.key_words(profile, summary.plain)
        name = _survivor(old, words, part.anchors)
        if not name:
            name = names.unique(_name(summary, words) if summary else old[0].name, taken)
            taken.add(name)
        into.update((story.name, name) for story in old if story.name != name)
        seen = max([summary.newest if summary else 0, *(story.seen for story in old)])
        tags, anchors = part.hashtags[-MAX_HASHTAGS:], [*dict.fromkeys(part.anchors)][:MAX_ANCHORS]
        numbers[cluster] = len(stories)
        stories.append(Story(name, words, profile, tags, anchors, seen))
    merges = [Merge(each.story, into.get(each.into, each.into)) for each in earlier.merges]
    merges += map(Merge, into, into.values())
    return Catalog(stories, merges, earlier.merged + len(into)), numbers[found]


def _survivor(stories: Sequence[Story], words: Sequence[str], anchors: Sequence[int]) -> str | None:
    """The largest story's name goes on. But a few threads' title can be beside the point of the
    burst that they prove to be part of, and then a new story takes them in."""
    new_burst = set(anchors).difference(*(story.anchors for story in stories))
    if not (new_burst and words and stories) or stories[0].profile.documents >= _MANY:
        return stories[0].name if stories else None
    folded = fold(pl.Series([story.name for story in stories]))
    apt = (any(word in name for word in words[:2]) for name in folded)
    return next((story.name for story in compress(stories, apt)), None)


def _name(summary: _Summary, words: Sequence[str]) -> str:
    hashtag = summary.hashtag or ""
    if summary.documents < names.FEW_TEXTS or not words:
        lead = summary.texts[0]
        followed = summary.posts > summary.documents
        return (followed and names.title(lead)) or hashtag or names.opening(lead) or "…"
    share = (summary.tagged or 0) / summary.documents
    held = [word in (summary.key or "") for word in words[:_NAMING]]
    clues = 2 * held[0] + sum(held[1:]) + (share >= _LEADING)
    if share >= 0.5 or clues >= 3:
        return hashtag
    return names.phrase(words, summary.texts)


def _parts(stories: Sequence[Story], clusters: list[int], seeds: Seeds) -> dict[int, _Parts]:
    parts = defaultdict[int, _Parts](_Parts)
    for seed, story in enumerate(stories):
        parts[clusters[seed]].stories.append(story)
        parts[clusters[seed]].anchors += story.anchors
    for seed, term in seeds.anchors.items():
        parts[clusters[seed]].anchors.append(term)
    for key, seed in seeds.hashtags.iter_rows():
        parts[clusters[seed]].hashtags.append(key)
    return parts


def _summaries(documents: Documents, found: Integers) -> dict[int, _Summary]:
    """The largest cluster first."""
    placed = documents.table.with_row_index("document").with_columns(cluster=found)
    placed = placed.filter(pl.col("cluster") != NOWHERE)
    totals = placed.group_by("cluster").agg(pl.len(), pl.sum("posts"), pl.max("time"))

    step = pl.len().over("cluster") // _TEXTS + 1
    sample = placed.filter(pl.int_range(pl.len()).over("cluster") % step == 0)
    sample = sample.with_columns(pl.col("text").str.head(_CHARACTERS))
    cleaned = fold(plain(sample["text"]))
    sample = sample.with_columns(plain=cleaned, advert=is_spam(cleaned))
    sample = sample.sort("posts", descending=True, maintain_order=True)
    texts = sample.group_by("cluster").agg("text", "plain", pl.mean("advert") > 0.5)

    uses = documents.hashtags.join(placed, "document").group_by("cluster", "key", "written").len()
    uses = uses.with_columns(tagged=pl.sum("len").over("cluster", "key"))
    ranked = uses.sort("tagged", "len", "written", descending=[True, True, False])
    leading = ranked.unique("cluster", keep="first").select("cluster", "written", "key", "tagged")

    table = totals.join(texts, "cluster").join(leading, "cluster", "left")
    rows: list[tuple[Any, ...]] = table.sort("posts", "cluster", descending=[True, False]).rows()
    return {row[0]: _Summary(*row[1:]) for row in rows}
