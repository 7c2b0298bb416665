"""Working a little ahead, on other threads or in other processes."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from itertools import count, islice
from typing import TypeVar

_In = TypeVar("_In")
_Out = TypeVar("_Out")


def prefetch(
    pool: Executor, work: Callable[[_In], _Out], items: Iterable[_In], ahead: int
) -> Iterator[_Out]:
    """`map`, in order. It starts at once, but unlike the pool's, takes only some items `ahead`."""
    waiting = (pool.submit(work, item) for item in items)
    running = deque(islice(waiting, ahead))

    def results() -> Iterator[_Out]:
        while running:
            running.extend(islice(waiting, 1))
            yield running.popleft().result()

    return results()


def prefetched(items: Iterable[_Out]) -> Iterator[_Out]:
    """The items, each made on another thread while the one before is in use.

    >>> list(prefetched(map(abs, [-1, -2, -3])))
    [1, 2, 3]
    """
    source = iter(items)
    with ThreadPoolExecutor(1) as pool:
        for taken in prefetch(pool, lambda _: list(islice(source, 1)), count(), 1):
            if not taken:
                return
            yield taken.pop()
