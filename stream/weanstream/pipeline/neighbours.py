"""The posts just before and after each post of an event, whose mix of emotions adjusts it.

Neighbours are counted in posts, not in time, so they serve a trickle as well as a flood.
"""

import numpy as np
import polars as pl

from weanstream.network.graph import Indexes, Keys
from weanstream.records import LABELS, Vectors

REACH = 30
"""Posts on either side. Fewer follow a turn sooner, and more are steadier."""
_SLOTS = 1 << 15
"""An event is forgotten when another takes its slot, and then leans on its base rate."""


class Neighbours:
    """Takes batches in turn, and remembers a sum of each event's latest posts. For one thread."""

    def __init__(self) -> None:
        self._keys = np.zeros(_SLOTS, np.uint64)
        self._latest = np.zeros((_SLOTS, len(LABELS)), np.float32)

    def around(self, events: pl.Series, times: pl.Series, shown: Vectors) -> Vectors:
        """For each post, the sum of its neighbours' rows of `shown`, less its own.

        Undated posts have no order, so every one of their event's in the batch is a neighbour.

        >>> shown, events = np.eye(7, dtype=np.float32)[:3], pl.Series(["a", "b", "a"])
        >>> Neighbours().around(events, pl.Series([1, 2, 3]), shown)[:, :3]
        array([[0., 0., 1.],
               [0., 0., 0.],
               [1., 0., 0.]], dtype=float32)
        """
        keys = events.hash().to_numpy()
        order = np.lexsort((times.fill_null(0).to_numpy(), keys))
        keys = keys[order]
        stops = np.append(np.flatnonzero(keys[1:] != keys[:-1]) + 1, len(keys))
        sizes = np.diff(stops, prepend=0)
        first, stop = (stops - sizes).repeat(sizes), stops.repeat(sizes)
        running = np.zeros((len(order) + 1, len(LABELS)))
        np.cumsum(shown[order], axis=0, out=running[1:])

        place = np.arange(len(order))
        reach = np.where(times.is_null().to_numpy()[order], len(order), REACH)
        low, high = np.maximum(place - reach, first), np.minimum(place + reach + 1, stop)
        sums = (running.take(high, axis=0) - running.take(low, axis=0)).astype(np.float32)

        last = running[stops] - running[np.maximum(stops - REACH, stops - sizes)]
        earlier = self._swap(keys[stops - 1], last.astype(np.float32), sizes)
        opening = np.flatnonzero(place - first < REACH)
        event = np.arange(len(sizes)).repeat(sizes)[opening]
        sums[opening] += _at_most(earlier[event], REACH - (place - first)[opening])

        found = np.empty_like(sums)
        found[order] = sums
        return np.asarray(np.maximum(found - shown, 0))

    def _swap(self, keys: Keys, last: Vectors, sizes: Indexes) -> Vectors:
        """What was remembered of these events, which their `last` posts now push out."""
        slots = keys % _SLOTS
        earlier = self._latest[slots] * (self._keys[slots] == keys)[:, None]
        self._keys[slots] = keys
        self._latest[slots] = last + _at_most(earlier, np.maximum(REACH - sizes, 0))
        return np.asarray(earlier)


def _at_most(sums: Vectors, posts: Indexes) -> Vectors:
    """The sums, each scaled down to so many posts."""
    scale = np.minimum(posts / np.maximum(sums.sum(axis=1), 1e-6), 1).astype(np.float32)
    return np.asarray(sums * scale[:, None])
