"""One round of learning: from the stories so far and some documents, the stories now.

1. Seeds: the earlier stories, and each hashtag that enough posts use. Those alike are merged.
2. Bursts are sought among the documents that fit none of them, and then threads.
3. The clusters take the documents that fit, learn their terms from those, and are merged again.

Every round starts again from the documents that are certain, by a hashtag or a burst's term. So a
story that is learned a thousand times on a stream does not drift toward its own mistakes.
"""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from weanstream.stories import seeds
from weanstream.stories.bursts import find_bursts
from weanstream.stories.catalog import Catalog, Story
from weanstream.stories.clusters import Clusters, Corpus
from weanstream.stories.documents import Documents
from weanstream.stories.match import NOWHERE, Matcher, by_term, hashtag_table, incidence
from weanstream.stories.merge import merged
from weanstream.stories.outcome import Seeds, outcome
from weanstream.stories.terms import Background, Integers, places, union

_FEW = 5
"""A cluster with fewer documents, or one of threads, can turn out to be part of a burst."""
_CHATTER_TERMS = 100_000
"""The background counts for so many terms, against those of the feed's own chatter."""


class Learned(NamedTuple):
    catalog: Catalog
    places: Integers
    """Each document's story in the catalog, or NOWHERE."""


def learn(
    catalog: Catalog,
    documents: Documents,
    background: Background,
    fewest: int = seeds.HASHTAG_POSTS,
    reserved: Collection[str] = (),
) -> Learned:
    """`fewest` posts make a hashtag a seed. No new story takes a `reserved` name."""
    documents, which = documents.without_retellings()
    profiles = [story.profile for story in catalog.stories]
    terms = union(documents.terms, by_term(profiles, "shares")[1])
    corpus = Corpus(documents, profiles, terms, background.of(terms))
    clusters, tags = _by_hashtag(catalog.stories, corpus, fewest)
    clusters = merged(clusters)
    clusters, anchors = _with_bursts(clusters)
    clusters = merged(_with_threads(clusters))

    certain = clusters
    widened = merged(_widened(certain, _place(certain, certain)))
    targets = np.zeros(len(certain), np.int64)
    targets[certain.seeds] = widened.seeds
    found = _place(widened, certain.joined(targets))
    catalog, found = outcome(catalog, widened, found, Seeds(tags, anchors, fewest), reserved)
    return Learned(catalog, found[which])


def _place(clusters: Clusters, certain: Clusters) -> Integers:
    return clusters.scorer().place(clusters.corpus.documents, certain.members)


def _members(found: Integers, count: int) -> csr_array:
    placed = np.flatnonzero(found != NOWHERE)
    return incidence(placed, found[placed], (len(found), count))


def _by_hashtag(stories: list[Story], corpus: Corpus, fewest: int) -> tuple[Clusters, pl.DataFrame]:
    """The clusters, and the seed (`story`) of each hashtag's `key`."""
    documents, known = corpus.documents, hashtag_table(stories)
    new = (
        seeds.hashtags(documents, fewest)
        .to_frame()
        .join(known, "key", "anti", maintain_order="left")
    )
    tags = pl.concat([known, new.with_columns(story=pl.int_range(pl.len()) + len(stories))])
    tagged, shape = documents.hashtags.join(tags, "key"), (len(documents), len(stories) + len(new))
    members = incidence(tagged["document"].to_numpy(), tagged["story"].to_numpy(), shape)
    remembered = np.array([story.profile.documents for story in stories], float)
    if stories:
        found = Matcher.of(stories).place(documents)
        seen = np.array([story.seen for story in stories])
        again = found[(found != NOWHERE) & (documents.times <= seen[found])]
        remembered = (remembered - np.bincount(again, minlength=len(stories))).clip(0.01)
        anchored = _anchored(stories, documents, found) & (np.diff(members.indptr) == 0)
        members = members + _members(np.where(anchored, found, NOWHERE), shape[1])
    return Clusters(corpus, members, np.arange(shape[1]), remembered), tags


def _anchored(stories: list[Story], documents: Documents, found: Integers) -> seeds.Mask:
    """Whether each document is a thread, or has a term whose burst began the story that it fits."""
    rows = np.arange(len(stories)).repeat([len(story.anchors) for story in stories])
    terms = np.array([term for story in stories for term in story.anchors], np.int64)
    columns = places(documents.terms, terms)
    known, shape = columns >= 0, (len(documents.terms), len(stories))
    held = (documents.presence @ incidence(columns[known], rows[known], shape)).tocoo()
    anchored = documents.posts >= seeds.THREAD_POSTS
    anchored[held.row[found[held.row] == held.col]] = True
    return anchored


def _with_bursts(clusters: Clusters) -> tuple[Clusters, dict[int, int]]:
    """And the term of each burst, by its seed."""
    corpus, found = clusters.corpus, _place(clusters, clusters)
    threads = corpus.documents.followed @ clusters.members
    free = np.append((clusters.sizes < _FEW) | (2 * threads > clusters.sizes), True)[found]
    bursts = find_bursts(corpus.documents, corpus.rates[corpus.columns], free)
    burst = np.full(len(found), NOWHERE)
    for number, (_, rows) in enumerate(bursts):
        burst[rows] = number
    added = _members(burst, len(bursts))
    shared = (clusters.members.T @ added).tocoo()
    mostly = 2 * shared.data > clusters.sizes[shared.row]
    targets = np.arange(len(clusters) + len(bursts))
    targets[shared.row[mostly]] = len(clusters) + shared.col[mostly]
    anchors = {len(clusters.seeds) + number: term for number, (term, _) in enumerate(bursts)}
    return clusters.with_seeds(added).joined(targets), anchors


def _with_threads(clusters: Clusters) -> Clusters:
    documents = clusters.corpus.documents
    rows = seeds.threads(documents, np.diff(clusters.members.indptr) == 0)
    if len(rows):
        rows = rows[_place(clusters, clusters)[rows] == NOWHERE]
    return clusters.with_seeds(incidence(rows, np.arange(len(rows)), (len(documents), len(rows))))


def _widened(clusters: Clusters, found: Integers) -> Clusters:
    """With the documents placed in them, against what the rest show this feed's chatter to be."""
    corpus = clusters.corpus
    counts = np.zeros(len(corpus.terms))
    counts[corpus.columns] = (found == NOWHERE) @ corpus.documents.presence
    rates = np.maximum(corpus.rates, (counts - 1) / (counts.sum() + _CHATTER_TERMS))
    return replace(
        clusters, corpus=replace(corpus, rates=rates), members=_members(found, len(clusters))
    )
