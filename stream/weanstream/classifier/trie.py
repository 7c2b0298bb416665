"""A dictionary of strings that is searched from every position of a batch at once."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import polars as pl

from weanstream.classifier.passages import ALPHABET, Indexes, Passages
from weanstream.network.graph import Matrix, incidence

_SCATTER = np.uint64(0x9E3779B97F4A7C15)
_SLOTS_PER_EDGE = 4


class Trie:
    """Node 0 is the root, and also means no match. Node i is reached by `edges[i]`, which is its
    parent, an earlier node, times ALPHABET plus a character. No string holds END, so no match
    leaves its passage.
    """

    def __init__(self, edges: Indexes) -> None:
        self.edges = edges
        nodes = np.arange(1, len(edges), dtype=np.int32)
        first = edges[nodes] < ALPHABET
        self.initials = np.zeros(ALPHABET, np.int64)
        self.initials[edges[nodes[first]]] = nodes[first]
        self._has_children = np.zeros(len(edges), np.bool_)
        self._has_children[edges // ALPHABET] = True
        self._has_children[0] = False

        # Open addressing: an edge that loses its slot tries the next one.
        bits = (len(edges) * _SLOTS_PER_EDGE).bit_length()
        self._shift = np.uint64(64 - bits)
        self._table = np.zeros(1 << bits, np.int32)
        nodes = nodes[~first][::-1]
        slots = self._slots(edges[nodes])
        while len(nodes):
            free = self._table[slots] == 0
            self._table[slots[free]] = nodes[free]
            lost = self._table[slots] != nodes
            nodes, slots = nodes[lost], (slots[lost] + 1) % len(self._table)

    @classmethod
    def of(cls, words: Sequence[str]) -> tuple["Trie", Indexes]:
        """The trie of some words, and the node at which each of them ends."""
        passages = Passages.of(pl.Series(words, dtype=pl.String))
        nodes = {0: 0}
        ends = []
        for word in np.split(passages.codes, passages.bounds[1:])[:-1]:
            node = 0
            for code in word[:-1].tolist():
                node = nodes.setdefault(node * ALPHABET + code, len(nodes))
            ends.append(node)
        return cls(np.array(list(nodes))), np.array(ends, np.int64)

    def merged(self, other: "Trie") -> tuple["Trie", Indexes]:
        """The trie of both, in which ours keep their nodes, and the new node of each of theirs."""
        nodes = {edge: node for node, edge in enumerate(self.edges.tolist())}
        places = [0]
        for edge in other.edges[1:].tolist():
            parent, code = divmod(edge, ALPHABET)
            places.append(nodes.setdefault(places[parent] * ALPHABET + code, len(nodes)))
        return Trie(np.array(list(nodes))), np.array(places)

    @cached_property
    def prefixes(self) -> Matrix:
        """A row for each node, with a 1 for it and for each node on the way to it."""
        parents, nodes = self.edges // ALPHABET, np.arange(len(self))
        steps = []
        while nodes.any():
            steps.append(nodes)
            nodes = parents[nodes]
        paths = np.array(steps, np.int32).reshape(-1, len(self)).T
        return incidence(paths[paths != 0], np.count_nonzero(paths, axis=1), len(self))

    def longest(self, codes: Indexes) -> Indexes:
        """The node of the longest string that starts at each position."""
        longest = self.initials.take(codes)
        for starts, nodes in self.walk(codes):
            longest[starts] = np.maximum(nodes, longest.take(starts))
        return longest

    def __len__(self) -> int:
        return len(self.edges)

    def walk(self, codes: Indexes) -> Iterator[tuple[Indexes, Indexes]]:
        """For lengths 2, 3 and so on: the positions tried, and the node that each one reaches."""
        nodes = self.initials.take(codes)
        starts = self._has_children.take(nodes).nonzero()[0]
        nodes = nodes.take(starts)
        while len(starts):
            codes = codes[1:]
            nodes = self._follow(nodes * ALPHABET + codes.take(starts))
            yield starts, nodes
            going = self._has_children.take(nodes).nonzero()[0]
            starts, nodes = starts.take(going), nodes.take(going)

    def _slots(self, edges: Indexes) -> Indexes:
        return (edges.view(np.uint64) * _SCATTER >> self._shift).view(np.int64)

    def _follow(self, edges: Indexes) -> Indexes:
        slots = self._slots(edges)
        nodes = self._table.take(slots).astype(np.int64)
        wrong = ((self.edges.take(nodes) != edges) & (nodes != 0)).nonzero()[0]
        probe = 0
        while len(wrong):
            probe += 1
            nodes[wrong] = found = self._table.take(slots[wrong] + probe, mode="wrap")
            wrong = wrong[(self.edges.take(found) != edges[wrong]) & (found != 0)]
        return nodes
