"""Jiang et al. as printed: links from emoticons (Eq. 2), Algorithms 1 and 2, a text by Eq. 7."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from weanstream.methods.lexicon import word_values
from weanstream.methods.protocol import Classified, Context
from weanstream.network.graph import Graph, Matrix, among, incidence
from weanstream.network.propagate import Networks, propagate
from weanstream.network.refine import refine
from weanstream.network.words import Solution, WordEmotions
from weanstream.records import EMOTIONS, LABELS, Vectors
from weanstream.text.reader import TextReader

_K = len(EMOTIONS)
_NOTHING = 0.01
"""A value under this is Algorithm 1 on its way to zero, where the paper sets it to null."""


def _by_emotion(graph: Graph) -> tuple[Matrix, Vectors]:
    """The six networks side by side: node i under emotion k is column 6i + k."""
    posts, emotions = np.nonzero(graph.links[:, :_K])
    holds: Matrix = csr_array(graph.holds[posts, :])
    columns = holds.indices * _K + np.repeat(emotions, np.diff(holds.indptr))
    values = graph.links[posts, emotions] * graph.rows["stands_for"].to_numpy()[posts]
    shape = (len(posts), holds.shape[1] * _K)
    return csr_array((holds.data, columns, holds.indptr), shape=shape), values


def with_neutral(emotions: Vectors) -> Vectors:
    """Seven columns from six: a post that shows no emotion is wholly neutral."""
    return np.column_stack([emotions, ~emotions.any(axis=1)]).astype(np.float32)


@dataclass(frozen=True)
class PaperSolver:
    thesaurus: pl.DataFrame
    epsilon: float = 0.25
    """ε, as a share of the mean link weight that a word of the event has."""
    refinement: bool = True

    def solve(self, graph: Graph, warm: WordEmotions) -> Solution:
        holds, values = _by_emotion(graph)
        # Most words have no link under most emotions, and so are not in those networks.
        used = np.unique(holds.indices)
        event = graph.node_event[used // _K]
        nothing = incidence(used[:0], np.zeros_like(used), len(used))
        epsilon = self.epsilons(graph)[event]
        linked, posts = among(holds, used)
        networks = Networks(linked, values[posts], nothing, epsilon, event * _K + used % _K)

        start = np.ones((len(graph.keys), _K), np.float32)
        nodes, stored = warm.find(graph.keys)
        start[nodes] = warm.vectors[stored, :_K]
        found, iterations = propagate(networks, start.ravel()[used])
        if self.refinement:
            nodes, emotions = graph.anchors(self.thesaurus)
            anchors = np.flatnonzero(np.isin(used, nodes * _K + emotions))
            found, more = refine(networks, anchors, found)
            iterations += more

        vectors = np.zeros((len(graph.keys) + len(graph.events), len(LABELS)), np.float32)
        vectors[used // _K, used % _K] = np.where(found < _NOTHING, 0, found)
        posts = np.concatenate([graph.holds.sum(axis=0), np.bincount(graph.post_event)])
        return Solution(vectors, posts.astype(np.float32), iterations)

    def epsilons(self, graph: Graph) -> Vectors:
        """One ε per event. A fixed one would saturate large events and silence small ones."""
        pairs = graph.lengths * (graph.lengths - 1)
        weight = graph.links[:, :_K].sum(axis=1) * graph.rows["stands_for"].to_numpy() * pairs
        total = np.bincount(graph.post_event, weight, len(graph.events))
        words = np.bincount(graph.node_event, minlength=len(graph.events))
        mean = np.where(total > 0, total / np.maximum(words, 1), 1)
        return (self.epsilon * mean).astype(np.float32)


@dataclass(frozen=True)
class Paper:
    reader: TextReader
    solver: PaperSolver
    intensity: bool = True

    probabilistic = False
    uses_network = True
    network_alone = True

    def classify(self, readings: pl.DataFrame) -> Classified:
        """A post's emoticons link its words, and do not score the post."""
        sums = self.reader.emoticons.sums
        shown = with_neutral(sums(readings["own_emoticons"]) + sums(readings["quoted_emoticons"]))
        return Classified(shown, shown, shown[:, -1] == 0)

    def adapt(self, probabilities: Vectors, context: Context) -> Vectors:
        """Eq. 7."""
        return with_neutral(np.asarray(context.network.words @ context.network.vectors)[:, :_K])

    def contributions(self, readings: pl.DataFrame) -> pl.DataFrame:
        return word_values(readings, self.reader, self.intensity)
