"""Jiang et al.'s Algorithm 2: strengthen thesaurus words' links until each is within δ of 1."""

import numpy as np
from scipy.sparse import csr_array

from weanstream.network.graph import Cliques, Indexes, Matrix
from weanstream.network.propagate import propagate
from weanstream.records import Vectors

TOLERATED_ERROR = 0.1
"""δ."""
STEP = 0.2
"""Δ, in units of ε, so that the number of rounds does not grow with the event."""
_MAX_ROUNDS = 50


def _links_of(holds: Matrix, anchors: Indexes) -> Matrix:
    """A 1 for each distinct link of each anchor."""
    shared = (holds[:, anchors].T @ holds).tocoo()
    other = shared.col != anchors[shared.row]
    ones = np.ones(np.count_nonzero(other), np.float32)
    return csr_array((ones, (shared.row[other], shared.col[other])), shape=shared.shape)


def refine(
    holds: Matrix, weights: Cliques, anchors: Indexes, epsilon: Vectors, values: Vectors
) -> tuple[Vectors, int]:
    """From Algorithm 1's `values`. Each round adds `Δ·|1 − V|/δ` to the links of every anchor
    that falls short, then runs Algorithm 1 again. A word with no link is not in the network.
    """
    links = _links_of(holds, anchors)
    linked = np.flatnonzero(np.diff(links.indptr))
    links, anchors = links[linked], anchors[linked]
    linked_to = links.T
    added = np.zeros((len(anchors), 1), np.float32)

    def spread(values: Vectors) -> Vectors:
        total = weights @ values
        total += linked_to @ (added * values[anchors])
        total[anchors] += added * (links @ values)
        return total

    iterations = 0
    for _ in range(_MAX_ROUNDS):
        error = 1 - values[anchors]
        short = error > TOLERATED_ERROR
        if not short.any():
            break
        added += short * STEP * epsilon[anchors] * error / TOLERATED_ERROR
        values, steps = propagate(spread, epsilon, values)
        iterations += steps
    return values, iterations
