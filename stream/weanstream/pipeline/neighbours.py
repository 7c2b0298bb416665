"""The posts just before and after each post of an event, whose mix of emotions adjusts it.

Neighbours are counted in posts, not in time, so they serve a trickle as well as a flood.
"""

import numpy as np
import polars as pl

from weanstream.records import LABELS, Vectors

REACH = 30
"""Posts on either side. Fewer follow a turn sooner, and more are steadier."""
_MOST_EVENTS = 50_000


class Neighbours:
    """Takes batches in turn, and remembers a sum of each event's latest posts. For one thread."""

    def __init__(self) -> None:
        self._events = pl.DataFrame(schema={"event": pl.UInt64})
        self._latest = np.zeros((0, len(LABELS)), np.float32)

    def around(self, events: pl.Series, times: pl.Series, shown: Vectors) -> Vectors:
        """For each post, the sum of its neighbours' rows of `shown`, less its own.

        Undated posts have no order, so every one of their event's in the batch is a neighbour.

        >>> shown, events = np.eye(7, dtype=np.float32)[:3], pl.Series(["a", "b", "a"])
        >>> Neighbours().around(events, pl.Series([1, 2, 3]), shown)[:, :3]
        array([[0., 0., 1.],
               [0., 0., 0.],
               [1., 0., 0.]], dtype=float32)
        """
        posts = pl.DataFrame({"event": events.hash(), "time": times}).with_row_index("row")
        posts = posts.sort("event", "time", maintain_order=True)
        order, runs = posts["row"].to_numpy(), posts["event"].rle().struct
        sizes = runs.field("len").to_numpy().astype(np.intp)
        stops = sizes.cumsum()
        first, stop = (stops - sizes).repeat(sizes), stops.repeat(sizes)
        running = np.zeros((len(order) + 1, len(LABELS)))
        np.cumsum(shown[order], axis=0, out=running[1:])

        place = np.arange(len(order))
        reach = np.where(posts["time"].is_null().to_numpy(), len(order), REACH)
        low, high = np.maximum(place - reach, first), np.minimum(place + reach + 1, stop)
        sums = (running.take(high, axis=0) - running.take(low, axis=0)).astype(np.float32)

        last = running[stops] - running[np.maximum(stops - REACH, stops - sizes)]
        earlier = self._swap(runs.field("value"), last.astype(np.float32), sizes)
        opening = np.flatnonzero(place - first < REACH)
        event = np.arange(len(sizes)).repeat(sizes)[opening]
        sums[opening] += _at_most(earlier[event], REACH - (place - first)[opening])

        found = np.empty_like(sums)
        found[order] = sums
        return np.asarray(np.maximum(found - shown, 0))

    def _swap(self, events: pl.Series, last: Vectors, sizes: np.ndarray) -> Vectors:
        """What was remembered of these events, which their `last` posts now push out."""
        known = self._events.with_row_index("row")
        rows = events.to_frame("event").join(known, on="event", how="left", maintain_order="left")
        found, held = rows["row"].is_not_null().to_numpy(), rows["row"].drop_nulls().to_numpy()
        earlier = np.zeros_like(last)
        earlier[found] = self._latest[held]

        others = np.delete(np.arange(len(known)), held)[-_MOST_EVENTS:]
        latest = last + _at_most(earlier, np.maximum(REACH - sizes, 0))
        self._events = pl.concat([self._events[others], rows.select("event")], rechunk=True)
        self._latest = np.concatenate([self._latest[others], latest])
        return earlier


def _at_most(sums: Vectors, posts: np.ndarray) -> Vectors:
    """The sums, each scaled down to so many posts."""
    scale = np.minimum(posts / np.maximum(sums.sum(axis=1), 1e-6), 1).astype(np.float32)
    return np.asarray(sums * scale[:, None])
