"""Which clusters are about one matter."""

import numpy as np
from scipy.sparse import diags_array

from weanstream.stories.catalog import IDLE
from weanstream.stories.clusters import Clusters
from weanstream.stories.terms import IN_HASHTAG, Integers

_SAME = 0.62
"""The cosine from which two clusters of one size are one."""
_GRAVITY, _FEW, _MOST_RATIO = 0.2, 20, 50
"""It falls with this power of the ratio of their sizes, each taken as a few more: a small cluster
beside a large one is usually an aspect of it, where two large ones are two matters."""
_GREAT, _DWARFED = 600, 8
"""A cluster of so many documents takes in any that is so much smaller and has its main term."""
_ROUNDS = 8


def merged(clusters: Clusters) -> Clusters:
    """Each cluster joins the likest larger one, round after round. A cluster that grows keeps the
    terms that its parts share, and so comes closer to the rest of its story."""
    for _ in range(_ROUNDS):
        targets, same = _likest(clusters), np.arange(len(clusters))
        targets = np.where(targets[targets] == targets, targets, same)
        if np.array_equal(targets, same):
            break
        clusters = clusters.joined(targets)
    return clusters


def _likest(clusters: Clusters) -> Integers:
    targets, sizes, (first, last) = np.arange(len(clusters)), clusters.sizes, clusters.spans
    shares, weights = clusters.telling
    vectors = shares * weights
    vectors = diags_array(1 / np.sqrt((vectors * vectors).sum(axis=1) + 1e-12)) @ vectors
    cosines = (vectors @ vectors.T).tocoo()
    part, whole = cosines.row, cosines.col
    ratio = (sizes[whole] + _FEW) / (sizes[part] + _FEW)
    alike = cosines.data >= _SAME * ratio.clip(1, _MOST_RATIO) ** -_GRAVITY
    for great in np.flatnonzero(sizes >= _GREAT):
        main = shares @ (np.arange(shares.shape[1]) == vectors[great : great + 1].argmax())
        if main[great] > IN_HASHTAG:
            alike |= (whole == great) & (ratio >= _DWARFED) & (main[part] >= IN_HASHTAG * 0.9)
    order = np.lexsort((-targets, sizes)).argsort()
    near = np.maximum(first[part] - last[whole], first[whole] - last[part]) <= IDLE
    pairs = np.flatnonzero(alike & near & (order[whole] > order[part]))
    pairs = pairs[cosines.data[pairs].argsort(kind="stable")]
    targets[part[pairs]] = whole[pairs]
    return targets
