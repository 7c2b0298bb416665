"""Word emotions of many events, arranged for looking up a whole batch of posts at once."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from weanstream.network.graph import (
    Graph,
    Indexes,
    Keys,
    Matrix,
    event_keys,
    flatten,
    incidence,
    node_keys,
)
from weanstream.records import LABELS, Vectors

BASE_WORD = ""
"""Stands for the event itself: its vector is the event's base rate."""


@dataclass(frozen=True)
class Solution:
    """What a solver found: a vector and a weight of posts for each node, then for each event."""

    vectors: Vectors
    posts: Vectors
    iterations: int

    def table(self, graph: Graph) -> pl.DataFrame:
        """As WORDS."""
        events = np.concatenate([graph.node_event, np.arange(len(graph.events))])
        words = graph.words.extend_constant(BASE_WORD, len(graph.events))
        names = pl.DataFrame(
            {"event": graph.events.gather(events), "word": words, "posts": self.posts}
        )
        return names.hstack(pl.DataFrame(self.vectors, LABELS, orient="row"))


@dataclass(frozen=True)
class NetworkFeatures:
    """What their events' networks say of some posts."""

    vectors: Vectors
    posts: Vectors
    """The word emotions, and the weight of posts behind each."""
    words: Matrix
    """Which post holds which of them."""
    known: Indexes
    """The posts whose event has a network."""
    bases: Indexes
    """For each of those, which of the vectors is its event's base rate."""


@dataclass(frozen=True)
class WordEmotions:
    keys: Keys
    vectors: Vectors
    posts: Vectors

    @classmethod
    def of(cls, words: pl.DataFrame | None = None) -> Self:
        """From WORDS."""
        if words is None:
            nothing = np.empty((0, len(LABELS)), np.float32)
            return cls(np.empty(0, np.uint64), nothing, nothing[:, 0])
        keys = node_keys(event_keys(words["event"]), words["word"])
        return cls(keys, words.select(LABELS).to_numpy(order="c"), words["posts"].to_numpy())

    @classmethod
    def solved(cls, graph: Graph, solution: Solution) -> Self:
        keys = np.concatenate([graph.keys, base_keys(graph.events)])
        return cls(keys, solution.vectors, solution.posts)

    def find(self, keys: Keys) -> tuple[Indexes, Indexes]:
        """Which of the keys are here, and their rows of `vectors`."""
        if not len(self.keys):
            return np.empty(0, np.intp), np.empty(0, np.intp)
        held = pl.DataFrame({"key": self.keys}).with_row_index("row")
        asked = pl.DataFrame({"key": keys}).with_row_index("place")
        found = asked.join(held, on="key", maintain_order="left")
        return found["place"].to_numpy(), found["row"].to_numpy()

    def features(self, networks: pl.Series, words: pl.Series) -> NetworkFeatures:
        """Look up posts, given as one network's name and one list of words each."""
        flat, lengths = flatten(words)
        found, rows = self.find(node_keys(np.repeat(event_keys(networks), lengths), flat))
        post = np.repeat(np.arange(len(networks)), lengths)
        holds = incidence(
            rows, np.bincount(post[found], minlength=len(networks)), len(self.vectors)
        )
        return NetworkFeatures(self.vectors, self.posts, holds, *self.find(base_keys(networks)))


def base_keys(events: pl.Series) -> Keys:
    return node_keys(event_keys(events), pl.Series([BASE_WORD]))
