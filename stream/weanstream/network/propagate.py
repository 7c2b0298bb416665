"""Jiang et al.'s Algorithm 1, over many separate networks at once."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from weanstream.network.graph import Cliques, Indexes, Matrix, among
from weanstream.records import Vectors

_TOLERANCE = 1e-5
_BURSTS = (8, 8, 16, 32, 64, 128, 256, 512, 1024)
"""Iterations between looks at which networks have settled. Most do at once; a few take long."""
_SPARK = 0.05


@dataclass(frozen=True)
class Networks:
    """W is the cliques of `holds`, each of its post's value, plus what refinement has added."""

    holds: Matrix
    values: Vectors
    added: Matrix
    epsilon: Vectors
    owner: Indexes
    """Which network each node is in. No link joins two."""

    def around(self, nodes: Indexes) -> Indexes:
        """All the nodes of the networks that these are in."""
        return np.flatnonzero(np.isin(self.owner, self.owner[nodes]))

    def part(self, nodes: Indexes) -> "Networks":
        holds, posts = among(self.holds, nodes)
        added: Matrix = csr_array(csr_array(self.added[nodes, :])[:, nodes])
        return Networks(holds, self.values[posts], added, self.epsilon[nodes], self.owner[nodes])


def propagate(networks: Networks, start: Vectors) -> tuple[Vectors, int]:
    """`V ← f(V·W/ε)`, where `f(x) = (1 − e⁻ˣ)/(1 + e⁻ˣ) = tanh(x/2)` (Eq. 3 to 6).

    The map is monotone and concave, so every positive start reaches the same limit. Zero is a
    fixed point too, which is why a warm start is first lifted off it. Also counts the iterations.
    """
    found = np.maximum(start, _SPARK)
    nodes, iterations = np.arange(len(found)), 0
    for burst in _BURSTS:
        scale = 0.5 / networks.epsilon
        cliques = Cliques(networks.holds, networks.values, scale)
        current = previous = found[nodes]
        for _ in range(burst):
            spread = cliques @ current + scale * (networks.added @ current)
            previous, current = current, np.tanh(spread)
        found[nodes] = current
        iterations += burst
        moving = networks.around(np.flatnonzero(abs(current - previous) > _TOLERANCE))
        if not len(moving):
            break
        if len(moving) < len(nodes):
            networks, nodes = networks.part(moving), nodes[moving]
    return found, iterations
