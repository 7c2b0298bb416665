"""How much each post may teach its network, so that no flood can capture a word's emotion.

This touches word emotions only. Every post still counts in its window.
"""

import numpy as np
from numpy.typing import NDArray

from weanstream.network.graph import Graph
from weanstream.records import Vectors

_ACCOUNT_POSTS = 3
"""One account's posts weigh this much together, at most."""
_COMMON = 3
"""A word in fewer posts than this may be filler that disguises a copy."""
_LONG = 4
"""People do not choose this many of the same words by chance."""
_SHARED = 0.75


def _repeats(keys: NDArray[np.uint64]) -> NDArray[np.intp]:
    _, inverse, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return counts[inverse]


def flood_weights(graph: Graph) -> Vectors:
    """n copies of a long text weigh 1 together, and n of a short reaction weigh √n."""
    holds = graph.holds
    common = np.bincount(holds.indices, minlength=holds.shape[1]) >= _COMMON
    shared = holds @ common.astype(np.float32)
    # A running sum that wraps round gives each post a signature that ignores word order.
    running = np.zeros(holds.nnz + 1, np.uint64)
    np.cumsum((graph.keys * common)[holds.indices], out=running[1:])
    copies = _repeats(np.diff(running[holds.indptr])).astype(np.float32)
    is_copy = (shared > 0) & (shared >= _SHARED * graph.lengths)
    weights = np.where(is_copy, 1 / np.where(shared >= _LONG, copies, np.sqrt(copies)), 1)

    accounts = graph.rows["account"].to_numpy().astype(np.uint64)
    if accounts.any():
        posts = _repeats(accounts | graph.post_event.astype(np.uint64) << np.uint64(32))
        weights = np.minimum(weights, np.where(accounts > 0, _ACCOUNT_POSTS / posts, 1))
    return weights.astype(np.float32)
