"""When work falls due, and which goes first. The stores keep the queues, and decide nothing.

Times are in milliseconds.
"""

from collections import Counter
from collections.abc import Iterable

from weanstream.ports import NetworkSize

PUBLISH_DELAY = 250
"""A changed window waits this long, so that a busy one is not published for every batch."""

REFRESH_SOONEST = 1_000
REFRESH_LATEST = 30_000
REFRESH_GROWTH = 0.05
"""A network that has grown or shrunk by this much is refreshed soonest; by less, later in step."""

EXTEND_FROM = 1_000
EXTEND_BY = 0.2
"""A network of at least so many rows is extended, not solved again, until it has grown by this
much. It is solved whole as well when its window slides, and when posts have stopped coming.
"""

MAX_REFRESHES = 500
"""Events from each lane in one lease."""

_LANE_ROWS = (1_000, 100, 10)
LANES = len(_LANE_ROWS) + 2
"""The refresh queue's lanes: events with an alert firing, then the others from large to small."""
LANE_WIDTH = 10**13
"""A place in that queue is its lane times this, plus the time at which it is due."""
_LANE_SHARE = 0.1

MAX_WATERMARKS = 100_000
"""Events for which the newest window that has expired is remembered."""


def _lane(size: NetworkSize) -> int:
    return 0 if size.firing else 1 + sum(size.rows < least for least in _LANE_ROWS)


def place(size: NetworkSize, due: int) -> int:
    return _lane(size) * LANE_WIDTH + due


def last_place(now: int) -> int:
    """For a network that changed, in case its worker dies before it asks for `next_place`."""
    return (LANES - 1) * LANE_WIDTH + now + REFRESH_LATEST


def next_place(size: NetworkSize, now: int) -> int:
    """For a network that has changed. One that is already queued only ever moves forward."""
    delay: float = REFRESH_LATEST
    if size.grown:
        delay = min(delay, REFRESH_SOONEST * max(1, REFRESH_GROWTH * size.rows / size.grown))
    return place(size, now + int(delay))


def room(size: NetworkSize) -> int:
    """How far the network may grow after this refresh and still have its new rows collected."""
    return int(EXTEND_BY * size.rows) if size.rows >= EXTEND_FROM else 0


def extends(size: NetworkSize) -> bool:
    return size.grown > 0 and size.extended + size.grown <= room(size)


def choose(due: Iterable[NetworkSize], rows: int) -> list[NetworkSize]:
    """From the due networks in their order, about so many rows' worth.

    Each lane keeps a small share, so that large events cannot starve the others.
    """
    chosen: list[NetworkSize] = []
    spent = Counter[int]()
    for size in due:
        lane = _lane(size)
        if spent.total() < rows or spent[lane] < _LANE_SHARE * rows:
            chosen.append(size)
            spent[lane] += size.grown if extends(size) else size.rows
    return chosen
