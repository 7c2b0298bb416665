"""Coordination: bursts of near-copies, or of paraphrases, of one message.

Posts that are alike and close in time are linked, and a large group of linked posts is a burst.
Crowds also say one thing at once, but their chorus is short phrases and dies away slowly. So short
posts are passed over, and paraphrases count only if they start and stop abruptly.
"""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from weanstream.briefing.findings import Burst, Mix, first_rows
from weanstream.briefing.speech import quote
from weanstream.settings import HOUR, MINUTE, SECOND

FEWEST_POSTS = 10

_SHORTEST, _COMPARED = 10, 48
_HASHES = (0x9E3779B1, 0x85EBCA6B, 0xC2B2AE35, 0x27D4EB2F, 0x165667B1, 0xD3A2646D)
_COLUMNS = 2**22
_SURROUNDINGS, _MOST_AROUND = 30 * MINUTE, 2_000
"""On each side of a burst, in time and in posts."""
_ABRUPT = 20
"""How many times faster than in its surroundings a burst's message must come."""
_LOOSENESS = (0.2, 0.4, 0.7)
"""How like a group a post may be and join it, as a part of how like it its own posts are."""

Ints = NDArray[np.int64]


class _Link(NamedTuple):
    likeness: float
    """The least cosine of two posts' sets of character pairs."""
    gap: int
    seed: int
    """Linked posts that make a group worth looking at."""


_COPY, _PARAPHRASE = _Link(0.8, 5 * MINUTE, FEWEST_POSTS), _Link(0.3, 15 * SECOND, 6)


def find_bursts(posts: pl.DataFrame) -> tuple[list[Burst], pl.Series]:
    """The bursts among posts with `letters`, largest first, and the rows of all their posts."""
    posts = posts.drop_nulls("time").with_columns(pl.col("letters").str.head(_COMPARED))
    posts = posts.filter(pl.col("letters").str.len_chars() >= _SHORTEST)
    flagged = pl.Series("row", [], pl.UInt32)
    # Times known only to the hour or the day cannot show a burst.
    if len(posts) < FEWEST_POSTS or (posts["time"] % HOUR == 0).all():
        return [], flagged
    times, pairs = posts["time"].to_numpy(), _character_pairs(posts["letters"])
    first, second = _neighbours(pairs, times)
    likeness = np.asarray(pairs[first].multiply(pairs[second]).sum(axis=1)).ravel()
    gaps = times[second] - times[first]
    found, taken = [], np.zeros(len(posts), bool)
    for link in (_COPY, _PARAPHRASE):
        linked = (likeness >= link.likeness) & (gaps <= link.gap) & ~taken[first] & ~taken[second]
        for members in _groups(first[linked], second[linked], len(posts), link.seed):
            burst = members if link is _COPY else _abrupt(members, pairs, times)
            if len(burst := burst[~taken[burst]]) >= FEWEST_POSTS:
                taken[burst] = True
                found.append(_burst(posts[burst], pairs[burst], link is _COPY))
    found.sort(key=lambda burst: (-burst.mix.posts, burst.start))
    return found, posts["row"].filter(pl.Series(taken))


def _character_pairs(letters: pl.Series) -> sparse.csr_array:
    """A row of unit length for each text, over its hashed pairs of characters."""
    codes = np.frombuffer(letters.str.join().item().encode("utf-32-le"), np.uint32)
    lengths = letters.str.len_chars().to_numpy().astype(np.int64)
    hashed = (codes * np.uint32(40_503) + np.roll(codes, -1)) * np.uint32(_HASHES[0]) >> 10
    columns = np.delete(hashed, np.cumsum(lengths) - 1).astype(np.int32)
    rows = (np.ones(len(columns), np.float32), columns, np.append(0, np.cumsum(lengths - 1)))
    pairs = sparse.csr_array(rows, shape=(len(letters), _COLUMNS))
    pairs.sum_duplicates()
    sizes = np.diff(pairs.indptr)
    pairs.data = np.repeat(sizes**-0.5, sizes).astype(np.float32)
    return pairs


def _neighbours(pairs: sparse.csr_array, times: Ints) -> tuple[Ints, Ints]:
    """Each post and the next that shares a MinHash with it, however many others come between."""
    found = []
    for multiplier in _HASHES:
        hashed = pairs.indices.astype(np.uint32) * np.uint32(multiplier)
        least = np.minimum.reduceat(hashed, pairs.indptr[:-1])
        order = np.argsort(least, kind="stable")
        near = (np.diff(least[order]) == 0) & (np.diff(times[order]) <= _COPY.gap)
        found.append(order[:-1][near] * len(times) + order[1:][near])
    first, second = np.divmod(np.unique(np.concatenate(found)), len(times))
    return first, second


def _groups(first: Ints, second: Ints, size: int, fewest: int) -> list[Ints]:
    graph = sparse.coo_array((np.ones(len(first)), (first, second)), shape=(size, size))
    labels = connected_components(graph, directed=False)[1]
    members = np.flatnonzero(np.bincount(labels)[labels] >= fewest)
    members = members[np.argsort(labels[members], kind="stable")]
    return np.split(members, np.flatnonzero(np.diff(labels[members])) + 1) if len(members) else []


def _typicality(group: sparse.csr_array, others: sparse.csr_array) -> NDArray[np.float64]:
    """Each other post's mean likeness to the group's."""
    columns, places = np.unique(group.indices, return_inverse=True)
    centre = np.bincount(places, group.data) / group.shape[0]
    at = np.searchsorted(columns, others.indices).clip(max=len(columns) - 1)
    shared = np.where(columns[at] == others.indices, centre[at] * others.data, 0)
    return np.asarray(np.add.reduceat(shared, others.indptr[:-1]))


def _abrupt(members: Ints, pairs: sparse.csr_array, times: Ints) -> Ints:
    """The widest unbroken run of posts like these that starts and stops abruptly, if any does."""
    start, end = times[members[0]], times[members[-1]]
    since, until = start - _SURROUNDINGS, end + _SURROUNDINGS
    if members[0] > _MOST_AROUND:
        since = max(since, times[members[0] - _MOST_AROUND])
    if members[-1] + _MOST_AROUND < len(times):
        until = min(until, times[members[-1] + _MOST_AROUND])
    low, high = np.searchsorted(times, [since, until + 1])
    likeness = _typicality(pairs[members], pairs[low:high])
    for looseness in _LOOSENESS:
        alike = low + np.flatnonzero(likeness >= looseness * np.median(likeness[members - low]))
        runs = np.cumsum(np.diff(times[alike], prepend=start) > _PARAPHRASE.gap)
        own = np.bincount(runs[np.isin(alike, members)]).argmax()
        run = alike[runs == own]
        rate = len(run) / max(times[run[-1]] - times[run[0]], MINUTE)
        sides = np.array([times[run[0]] - since, until - times[run[-1]]])
        around = np.array([(runs < own).sum(), (runs > own).sum()])
        # One post is added, or too short a look around would always find it quiet.
        if (rate * sides >= _ABRUPT * (around + 1)).all():
            return np.asarray(run)
    return members[:0]


def _burst(posts: pl.DataFrame, pairs: sparse.csr_array, copies: bool) -> Burst:
    typical = posts.row(int(_typicality(pairs, pairs).argmax()), named=True)
    accounts = posts["author"].fill_null(posts["author_name"])
    return Burst(
        copies=copies,
        start=posts["time"][0],
        end=posts["time"][-1],
        mix=Mix.of(posts),
        accounts=None if accounts.has_nulls() else accounts.n_unique(),
        quote=quote(typical["row"], typical["text"]),
        rows=first_rows(posts),
    )
