"""Many events' networks as one block-diagonal system, so that tiny events cost no overhead.

With X the post-by-word matrix and e the posts' link values, `W = Xᵀ diag(e) X` less its diagonal.
W is never formed: it would be about twenty times the size of X.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from weanstream.network.slices import LINKS
from weanstream.records import Vectors

Indexes = NDArray[np.integer]
Keys = NDArray[np.uint64]
Matrix = csr_array[np.float32, tuple[int, int]]


def node_keys(event_keys: Keys, words: pl.Series) -> Keys:
    """One number for a word in an event. Never stored: polars may change its hash.

    The top bits are the event's alone, so that its nodes sort together and stay in the cache.
    """
    keys: Keys = event_keys ^ (words.hash().to_numpy() >> np.uint64(14))
    return keys


def event_keys(events: pl.Series) -> Keys:
    return events.hash(seed=1).to_numpy()


def flatten(words: pl.Series) -> tuple[pl.Series, Indexes]:
    """All the words of all the lists, and the length of each list."""
    return words.explode().drop_nulls(), words.list.len().to_numpy().astype(np.int32)


def incidence(columns: Indexes, lengths: Indexes, width: int) -> Matrix:
    """A 0/1 matrix whose rows take `lengths` of `columns` in turn."""
    starts = np.zeros(len(lengths) + 1, np.int32)
    np.cumsum(lengths, out=starts[1:])
    ones = np.ones(len(columns), np.float32)
    return csr_array((ones, columns.astype(np.int32), starts), shape=(len(lengths), width))


def _distinct(keys: Keys) -> tuple[Indexes, Indexes]:
    """One position of each distinct key, and each position's place among those."""
    unique, inverse = np.unique(keys, return_inverse=True)
    example = np.empty(len(unique), np.intp)
    example[inverse] = np.arange(len(keys))
    return example, inverse


@dataclass(frozen=True)
class Graph:
    rows: pl.DataFrame
    links: Vectors
    """e: a row per post."""
    holds: Matrix
    """X: which post holds which node."""
    lengths: Indexes
    """Each post's number of words, with any that were left out."""
    events: pl.Series
    post_event: Indexes
    node_event: Indexes
    words: pl.Series
    keys: Keys

    @classmethod
    def of(cls, rows: pl.DataFrame, lone_words: pl.Series | None = None) -> Self:
        """From ROWS. Any type of value can name an event.

        Given `lone_words`, a word that only one post of its event holds is left out unless it is
        one of them. Those are three in four nodes, and can tell no other post anything.
        """
        events = event_keys(rows["event"])
        first_post, post_event = _distinct(events)
        words, lengths = flatten(rows["words"])
        keys = node_keys(np.repeat(events, lengths), words)
        first_use, nodes = _distinct(keys)
        post, held = np.repeat(np.arange(len(rows)), lengths), lengths
        node_event = post_event[post[first_use]]
        if lone_words is not None:
            kept = np.bincount(nodes) > 1
            kept[nodes[words.is_in(lone_words.implode()).arg_true().to_numpy()]] = True
            uses, remaining = np.flatnonzero(kept[nodes]), np.flatnonzero(kept)
            held = np.bincount(post[uses], minlength=len(rows))
            nodes = (np.cumsum(kept) - 1)[nodes[uses]]
            first_use, node_event = first_use[remaining], node_event[remaining]
        return cls(
            rows=rows,
            links=rows.select(LINKS).to_numpy(order="c"),
            holds=incidence(nodes, held, len(first_use)),
            lengths=lengths,
            events=rows["event"].gather(first_post),
            post_event=post_event,
            node_event=node_event,
            words=words.gather(first_use),
            keys=keys[first_use],
        )

    def per_event(self, values: Vectors) -> Vectors:
        """Sums of the posts' values."""
        members = incidence(self.post_event, np.ones_like(self.post_event), len(self.events))
        return np.asarray(members.T @ values)

    def anchors(self, thesaurus: pl.DataFrame) -> tuple[Indexes, Indexes]:
        """The nodes that are in the thesaurus (word, column), and the column of each's emotion."""
        found = self.words.to_frame("word").with_row_index("node").join(thesaurus, on="word")
        return found["node"].to_numpy(), found["column"].to_numpy()


def among(holds: Matrix, nodes: Indexes) -> tuple[Matrix, Indexes]:
    """X for these nodes alone, and the posts that are left in it: those that still make a link."""
    kept: Matrix = csr_array(holds[:, nodes])
    posts = np.flatnonzero(np.diff(kept.indptr) > 1)
    return csr_array(kept[posts, :]), posts


def weighted(holds: Matrix, data: Vectors) -> Matrix:
    return csr_array((data, holds.indices, holds.indptr), shape=holds.shape)


class Cliques:
    """W as an operator, for one value per post. Each node's result is multiplied by its `scale`."""

    def __init__(self, holds: Matrix, values: Vectors, scale: Vectors) -> None:
        self._gather = weighted(holds, np.repeat(values, np.diff(holds.indptr)))
        self._scatter = weighted(holds, scale.take(holds.indices)).T
        self._diagonal = self._scatter @ values

    def __matmul__(self, vectors: Vectors) -> Vectors:
        """Jiang et al., Eq. 3 and 5."""
        spread = np.asarray(self._scatter @ (self._gather @ vectors))
        spread -= (vectors.T * self._diagonal).T
        return spread
