"""Reads a file's texts beside the stages that must take its batches in order.

Reading is over half of a run's work, and much of it holds the interpreter's lock. So a large file
is read in other processes too. A text's reading depends on nothing but the text, so the output is
the same either way.

Processes take as long to start as a command does, so this loads nothing that would delay them.
"""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor, ThreadPoolExecutor
from functools import cache, partial
from typing import TYPE_CHECKING, Self, TypeVar

import polars as pl

from weanstream.errors import WeanstreamError
from weanstream.prefetch import shared_map
from weanstream.process import tune
from weanstream.settings import Scoring, Windows

if TYPE_CHECKING:
    from weanstream.pipeline.engine import Engine

PROCESS_POSTS = 100_000
"""Fewer are not worth a process's memory."""

_MOST_READERS = 3
"""More would only wait for the stages that follow."""

_In = TypeVar("_In")
_Out = TypeVar("_Out")


class Readers:
    """On threads, unless it has the `scoring` that the engine is loaded with and is told to
    `expect` many posts. Processes import the main module again, so only a command may ask for them.
    """

    def __init__(self, scoring: Scoring | None = None) -> None:
        # Polars' count follows a container's limit, and POLARS_MAX_THREADS.
        self._count = min(_MOST_READERS, pl.thread_pool_size() - 1)
        self._pool: Executor = ThreadPoolExecutor(max(self._count, 1))
        # A lexicon that came through a pipe cannot be loaded again.
        loadable = scoring and (not scoring.lexicon or scoring.lexicon.is_file())
        self._scoring = scoring if loadable and self._count else None

    def expect(self, posts: int) -> None:
        """Tell it as early as may be, so that processes start meanwhile."""
        if posts < PROCESS_POSTS or not self._scoring or self._has_processes:
            return
        # Ctrl-C is this process's to handle, and the others inherit their deafness to it.
        on_interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            # Not forked, since polars' threads would not survive it.
            pool = ProcessPoolExecutor(self._count, multiprocessing.get_context("spawn"), _begin)
            for _ in range(self._count):
                pool.submit(_load, self._scoring)
            self._pool = pool
        except (OSError, NotImplementedError):  # a sandbox with no semaphores
            self._scoring = None
        finally:
            signal.signal(signal.SIGINT, on_interrupt)

    def map(
        self,
        work: Callable[["Engine", _In], _Out],
        engine: "Engine",
        items: Iterable[_In],
        ahead: int,
    ) -> Iterator[_Out]:
        """It starts now. Of the engine, the `work` may use only the model."""
        here = there = partial(work, engine)
        if self._scoring and self._has_processes:
            there = partial(_with_own_engine, self._scoring, work)
        return shared_map(here, lambda item: self._pool.submit(there, item), items, ahead)

    @property
    def _has_processes(self) -> bool:
        return isinstance(self._pool, ProcessPoolExecutor)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._pool.shutdown(cancel_futures=True)
        if isinstance(error, BrokenExecutor):
            raise WeanstreamError(
                "a process that reads texts was ended, perhaps for lack of memory; "
                "with POLARS_MAX_THREADS=1 none is started"
            ) from None


def _begin() -> None:
    os.environ["POLARS_MAX_THREADS"] = "1"
    tune("analyze")
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Windows does not pass that on
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A pool's processes would wait for ever on a parent that was killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


@cache
def _engine(scoring: Scoring) -> "Engine":
    from weanstream.methods.model import Model
    from weanstream.pipeline.engine import Engine

    return Engine(Model.load(scoring), Windows())


def _load(scoring: Scoring) -> None:
    _engine(scoring)
    gc.freeze()


def _with_own_engine(scoring: Scoring, work: Callable[["Engine", _In], _Out], item: _In) -> _Out:
    return work(_engine(scoring), item)
