"""The default method's network: the paper's propagation, normalised per word and damped.

    Vᵢ = ((1 − α)·Σₚ eₚ + α·Σₚ mean(Vⱼ for the other words j of p) + m·priorᵢ) / (nᵢ + m)

The sums run over the posts p that hold word i, each by its weight; nᵢ is their total weight, and e
is a post's link values as shares. A post weighs as much as its links, and less in a flood.
The divisor is the word's own ε. Its prior is the event's base rate or, as the refinement, its
thesaurus emotion. The map is linear and contracts by α, so every start reaches the same limit.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from weanstream.network.floods import flood_weights
from weanstream.network.graph import Cliques, Graph
from weanstream.network.settle import settle
from weanstream.network.words import Solution, WordEmotions, base_keys
from weanstream.records import Vectors

TOLERANCE = 2e-3


def _totals(rows: Vectors) -> Vectors:
    return rows @ np.ones(rows.shape[1], np.float32)


def _scaled(rows: Vectors, factors: Vectors) -> Vectors:
    return rows * factors[:, None]


@dataclass(frozen=True)
class DampedSolver:
    thesaurus: pl.DataFrame
    damping: float = 0.3
    """α: how much of what a post tells a word comes from its other words. 0 is no propagation."""
    pseudo_count: float = 16
    """m."""
    refinement: float = 0.6
    """How much of a thesaurus word's prior is its thesaurus emotion. 0 is no refinement."""

    def solve(self, graph: Graph, warm: WordEmotions) -> Solution:
        return self._solve(graph, warm, earlier=WordEmotions.of())

    def extend(self, graph: Graph, stored: WordEmotions) -> Solution:
        return self._solve(graph, stored, earlier=stored)

    def _solve(self, graph: Graph, warm: WordEmotions, earlier: WordEmotions) -> Solution:
        mass = _totals(graph.links).clip(min=1e-6)
        # Links sum to 1, but those stored in format 1 are heavier where a post had emoticons. A
        # flood is discounted twice over on that, or it would buy its weight back.
        discount = flood_weights(graph)
        weights = discount * (discount * mass).clip(min=1)

        event_posts, bases = (
            graph.per_event(weights),
            graph.per_event(_scaled(graph.links, weights / mass)),
        )
        events, stored = earlier.find(base_keys(graph.events))
        event_posts[events] += earlier.posts[stored]
        bases[events] += _scaled(earlier.vectors[stored], earlier.posts[stored])
        bases = _scaled(bases, np.reciprocal(event_posts))

        others = (np.diff(graph.holds.indptr) - 1).astype(np.float32)
        passed_on = weights * np.float32(self.damping) * (others > 0)
        posts, fixed = graph.holds.T @ weights, self._priors(graph, bases)
        nodes, stored = earlier.find(graph.keys)
        posts[nodes] += earlier.posts[stored]
        fixed[nodes] = _scaled(earlier.vectors[stored], earlier.posts[stored] + self.pseudo_count)
        fixed += graph.holds.T @ _scaled(graph.links, (weights - passed_on) / mass)

        start = _scaled(fixed, np.reciprocal(_totals(fixed)))
        nodes, stored = warm.find(graph.keys)
        start[nodes] = warm.vectors[stored]
        per_post = 1 / (posts + np.float32(self.pseudo_count))
        fixed = _scaled(fixed, per_post)
        neighbours = Cliques(graph.holds, passed_on / np.maximum(others, np.float32(1)), per_post)
        vectors, iterations = settle(lambda v: neighbours @ v + fixed, start, TOLERANCE)
        return Solution(
            np.concatenate([vectors, bases]), np.concatenate([posts, event_posts]), iterations
        )

    def _priors(self, graph: Graph, bases: Vectors) -> Vectors:
        """m·priorᵢ."""
        priors = (np.float32(self.pseudo_count) * bases).take(graph.node_event, axis=0)
        nodes, emotions = graph.anchors(self.thesaurus)
        priors[nodes] *= 1 - self.refinement
        priors[nodes, emotions] += self.refinement * self.pseudo_count
        return priors
