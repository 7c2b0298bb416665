"""Working a little ahead, on other threads or in other processes."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from itertools import islice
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


def prefetch_map(work: Callable[[_In], _Out], items: Iterable[_In], threads: int) -> Iterator[_Out]:
    """The same on threads of its own, from when the first result is asked for.

    >>> list(prefetch_map(abs, [-1, -2, -3], 2))
    [1, 2, 3]
    """
    with ThreadPoolExecutor(threads) as pool:
        yield from prefetch(pool, work, items, threads)
