"""Working a little ahead, on other threads or in other processes."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

_In = TypeVar("_In")
_Out = TypeVar("_Out")


def shared_map(
    work: Callable[[_In], _Out],
    submit: Callable[[_In], Future[_Out]],
    items: Iterable[_In],
    ahead: int,
) -> Iterator[_Out]:
    """`map`, in order, shared with a pool that starts at once and is given some items `ahead`.

    Rather than wait for a result, the caller takes an item back and does that `work` itself.

    >>> with ThreadPoolExecutor(1) as pool:
    ...     list(shared_map(abs, lambda item: pool.submit(abs, item), [-1, -2, -3], 1))
    [1, 2, 3]
    """
    waiting = ((item, submit(item)) for item in items)
    jobs = deque(islice(waiting, ahead))

    def take_back() -> bool:
        for place, (item, future) in enumerate(jobs):
            if future.cancel():
                done = Future[_Out]()
                done.set_result(work(item))
                jobs[place] = item, done
                return True
        return False

    def results() -> Iterator[_Out]:
        while jobs:
            jobs.extend(islice(waiting, 1))
            while not jobs[0][1].done() and take_back():
                pass
            yield jobs.popleft()[1].result()

    return results()


def threaded_map(work: Callable[[_In], _Out], items: Iterable[_In], ahead: int) -> Iterator[_Out]:
    """The same, shared with a thread of its own if there are several items.

    A new thread must first compile polars' patterns for itself, which one item does not repay.
    """
    source = iter(items)
    first = list(islice(source, 2))
    if len(first) < 2:
        yield from map(work, first)
        return
    with ThreadPoolExecutor(1) as pool:
        yield from shared_map(work, lambda x: pool.submit(work, x), chain(first, source), ahead)


def prefetched(items: Iterable[_Out]) -> Iterator[_Out]:
    """The items, each made on another thread while the one before is in use.

    >>> list(prefetched(map(abs, [-1, -2, -3])))
    [1, 2, 3]
    """
    source = iter(items)
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(list, islice(source, 1))
        while taken := coming.result():
            coming = pool.submit(list, islice(source, 1))
            yield taken.pop()
