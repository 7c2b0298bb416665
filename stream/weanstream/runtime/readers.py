"""Reads and classifies a file's batches ahead of the stages that must take them in order.

That is half of a run's work, and much of it holds the interpreter's lock. So a large file on a
machine with many cores is read in processes. A text's reading depends on nothing but the text, so
the output is the same either way.
"""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial
from typing import Self

import polars as pl

from weanstream.errors import WeanstreamError
from weanstream.methods.model import Model
from weanstream.pipeline.engine import Engine
from weanstream.prefetch import prefetch
from weanstream.settings import Scoring, Windows

PROCESS_POSTS = 100_000
"""Fewer are read sooner than a process starts."""

_PROCESS_CORES = 4
_MOST_READERS = 3
"""More would only wait for the stages that follow."""
_AHEAD = 4
"""Batches. They are also what can be read while a file's stories are being found."""


class Readers:
    """On threads, unless it has the `scoring` that the engine was loaded with and is told to
    `expect` many posts. Processes import the main module again, so only a command may ask for them.
    """

    def __init__(self, engine: Engine, scoring: Scoring | None = None) -> None:
        # Polars' count follows a container's limit, and POLARS_MAX_THREADS.
        cores = pl.thread_pool_size()
        self._count = min(_MOST_READERS, cores)
        self._pool: Executor = ThreadPoolExecutor(self._count)
        self._read: Callable[[pl.DataFrame], pl.DataFrame] = engine.read
        # A lexicon that came through a pipe cannot be loaded again.
        loadable = scoring and (not scoring.lexicon or scoring.lexicon.is_file())
        self._scoring = scoring if loadable and cores >= _PROCESS_CORES else None

    def expect(self, posts: int) -> None:
        """Tell it while a file is still being opened, so that processes start meanwhile."""
        if posts < PROCESS_POSTS or self._scoring is None:
            return
        scoring, self._scoring = self._scoring, None
        with suppress(OSError, NotImplementedError):  # a sandbox with no semaphores
            # Not forked, since polars' threads would not survive it.
            pool = ProcessPoolExecutor(self._count, multiprocessing.get_context("spawn"), _begin)
            for _ in range(self._count):
                pool.submit(_load, scoring)
            self._pool, self._read = pool, partial(_read, scoring)

    def read(self, batches: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        """`Engine.read` of each, starting now."""
        return prefetch(self._pool, self._read, batches, _AHEAD)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._pool.shutdown(cancel_futures=True)
        if isinstance(error, BrokenExecutor):
            raise WeanstreamError(
                "a process that reads texts was ended, perhaps for lack of memory; "
                "with POLARS_MAX_THREADS=2 none is started"
            ) from None


def _begin() -> None:
    os.environ["POLARS_MAX_THREADS"] = "1"
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    gc.freeze()
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A pool's processes would wait for ever on a parent that was killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


@cache
def _engine(scoring: Scoring) -> Engine:
    return Engine(Model.load(scoring), Windows())


def _load(scoring: Scoring) -> None:
    _engine(scoring)


def _read(scoring: Scoring, posts: pl.DataFrame) -> pl.DataFrame:
    return _engine(scoring).read(posts)
