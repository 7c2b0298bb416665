"""Jiang et al.'s Algorithm 2: strengthen thesaurus words' links until each is within δ of 1."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array, diags_array

from weanstream.network.graph import Indexes, Matrix
from weanstream.network.propagate import Networks, propagate
from weanstream.records import Vectors

TOLERATED_ERROR = 0.1
"""δ."""
STEP = 0.2
"""Δ, in units of ε, so that the number of rounds does not grow with the event."""
_MAX_ROUNDS = 50


def _links_of(holds: Matrix, anchors: Indexes) -> Matrix:
    """A 1 for each distinct link of each anchor, in the anchor's row."""
    shared = (holds[:, anchors].T @ holds).tocoo()
    other = shared.col != anchors[shared.row]
    ends = (anchors[shared.row[other]], shared.col[other])
    return csr_array((np.ones(len(ends[0]), np.float32), ends), shape=(holds.shape[1],) * 2)


def refine(networks: Networks, anchors: Indexes, values: Vectors) -> tuple[Vectors, int]:
    """From Algorithm 1's `values`. Each round adds `Δ·|1 − V|/δ` to the links of every anchor
    that falls short, then runs Algorithm 1 again. A word with no link is not in the network.
    """
    links = _links_of(networks.holds, anchors)
    linked = np.diff(links.indptr) > 0
    values, iterations = values.copy(), 0
    for _ in range(_MAX_ROUNDS):
        short = linked & (1 - values > TOLERATED_ERROR)
        if not short.any():
            break
        step = short * STEP * networks.epsilon * (1 - values) / TOLERATED_ERROR
        more = diags_array(step.astype(np.float32)) @ links
        networks = replace(networks, added=networks.added + more + more.T)
        nodes = networks.around(np.flatnonzero(short))
        values[nodes], steps = propagate(networks.part(nodes), values[nodes])
        iterations += steps
    return values, iterations
