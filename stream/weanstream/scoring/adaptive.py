"""The default method's network: the paper's propagation, normalised per word and damped.

    Vᵢ = ((1 − α)·Σₚ eₚ + α·Σₚ mean(Vⱼ for the other words j of p) + m·priorᵢ) / (nᵢ + m)

The sums run over the nᵢ posts p that hold word i, and e is a post's prior-plus-emoticon vector.
The divisor is the word's own ε. Its prior is the event's base rate or, as the refinement, its
thesaurus emotion. The map is linear and contracts by α, so every start reaches the same limit.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from weanstream.network.floods import flood_weights
from weanstream.network.graph import Cliques, Graph
from weanstream.network.settle import settle
from weanstream.network.words import Heard, Solution, WordEmotions
from weanstream.records import Vectors

TOLERANCE = 2e-3
_FLOOR = np.float32(0.01)


@dataclass(frozen=True)
class Adaptive:
    thesaurus: pl.DataFrame
    damping: float = 0.3
    """α: how much of what a post tells a word comes from its other words. 0 is no propagation."""
    pseudo_count: float = 8
    """m."""
    refinement: float = 0.8
    """How much of a thesaurus word's prior is its thesaurus emotion. 0 is no refinement."""
    word_weight: float = 0.5
    base_weight: float = 0.4
    base_pseudo_count: float = 30

    def solve(self, graph: Graph, warm: WordEmotions) -> Solution:
        weights = flood_weights(graph)
        event_posts = graph.per_event(weights)
        bases = graph.per_event(graph.links * weights[:, None]) / event_posts[:, None]

        priors = bases[graph.node_event]
        nodes, emotions = graph.anchors(self.thesaurus)
        priors[nodes] *= 1 - self.refinement
        priors[nodes, emotions] += self.refinement

        others = (graph.lengths - 1).astype(np.float32)
        passed_on = weights * np.float32(self.damping) * (others > 0)
        neighbours = Cliques(graph.holds, passed_on / np.maximum(others, 1))
        posts = graph.holds.T @ weights
        per_post = (1 / (posts + self.pseudo_count))[:, None]
        own = graph.holds.T @ (graph.links * (weights - passed_on)[:, None])
        fixed = (own + self.pseudo_count * priors) * per_post

        def step(vectors: Vectors) -> Vectors:
            moved = neighbours @ vectors
            moved *= per_post
            moved += fixed
            return moved

        start = fixed / fixed.sum(axis=1, keepdims=True).clip(min=1e-6)
        nodes, stored = warm.find(graph.keys)
        start[nodes] = warm.vectors[stored]
        vectors, iterations = settle(step, start, TOLERANCE)
        return Solution(
            np.concatenate([vectors, bases]), np.concatenate([posts, event_posts]), iterations
        )

    def combine(self, evidence: Vectors, heard: Heard) -> Vectors:
        """The post's own evidence, moved by its words against the base rate, and by that rate."""
        words = heard.words[heard.known]
        count = np.diff(words.indptr).astype(np.float32)[:, None]
        base = heard.vectors[heard.bases] + _FLOOR
        mean = (words @ heard.vectors + count * _FLOOR) / np.maximum(count, 1)
        lift = np.log(np.where(count > 0, mean, base) / base) * np.sqrt(count)

        # The base rate chooses among the emotions. It does not make plain news emotional.
        posts = heard.posts[heard.bases, None]
        mood = np.log(base / (base[:, :-1].mean(axis=1, keepdims=True)))
        mood *= self.base_weight * posts / (posts + self.base_pseudo_count)
        emotions = evidence[heard.known, :-1]
        leaning = emotions * np.exp(mood[:, :-1])
        leaning *= emotions.sum(axis=1, keepdims=True) / leaning.sum(axis=1, keepdims=True).clip(
            min=1e-12
        )

        vectors = evidence.copy()
        vectors[heard.known, :-1] = leaning
        vectors[heard.known] *= np.exp(self.word_weight * lift)
        return np.asarray(vectors / vectors.sum(axis=1, keepdims=True))
