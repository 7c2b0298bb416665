"""Reads a file's texts beside the stages that must take its batches in order.

Reading is over half of a run's work, and much of it holds the interpreter's lock. So a large file
is read in other processes too. A text's reading depends on nothing but the text, so the output is
the same either way.

Processes take as long to start as a command does, so this imports nothing that would delay them.
`ProcessPoolExecutor` is not used, since it can hang when a process is killed.
"""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import TYPE_CHECKING, Self, TypeVar

import polars as pl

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
    """Threads, each of which hands its work to a process if there is one.

    Processes need the `scoring` that the engine is loaded with. They import the main module again,
    so only a command may give it.
    """

    def __init__(self, scoring: Scoring | None = None) -> None:
        # Polars' count follows a container's limit, and POLARS_MAX_THREADS.
        self._count = min(_MOST_READERS, pl.thread_pool_size() - 1)
        self._threads = ThreadPoolExecutor(max(self._count, 1))
        # A lexicon that came through a pipe cannot be loaded again.
        loadable = scoring and (not scoring.lexicon or scoring.lexicon.is_file())
        self._scoring = scoring if loadable else None
        self._processes: list[BaseProcess] = []
        self._idle: list[Connection] = []

    def expect(self, posts: int) -> None:
        """Tell it as early as may be, so that any processes start meanwhile."""
        if posts < PROCESS_POSTS or not self._scoring:
            return
        scoring, self._scoring = self._scoring, None
        # Ctrl-C is this process's to handle, and the others inherit their deafness to it.
        on_interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)
        with suppress(OSError):  # a limit on processes
            for _ in range(self._count):
                self._start(scoring)
        signal.signal(signal.SIGINT, on_interrupt)

    def map(
        self,
        work: Callable[["Engine", _In], _Out],
        engine: "Engine",
        items: Iterable[_In],
        ahead: int,
    ) -> Iterator[_Out]:
        """It starts now. Of the engine, the `work` may use only the model."""
        here, there = partial(work, engine), partial(self._run, work, engine)
        return shared_map(here, lambda item: self._threads.submit(there, item), items, ahead)

    def _start(self, scoring: Scoring) -> None:
        ours, theirs = multiprocessing.Pipe()
        # Not forked, since polars' threads would not survive it.
        spawning = multiprocessing.get_context("spawn")
        process = spawning.Process(target=_serve, args=(scoring, theirs), daemon=True)
        with theirs:
            process.start()
        self._processes.append(process)
        self._idle.append(ours)

    def _run(self, work: Callable[["Engine", _In], _Out], engine: "Engine", item: _In) -> _Out:
        """If a process has ended, for whatever reason, its work is done here."""
        with suppress(IndexError, EOFError, OSError):
            pipe = self._idle.pop()
            pipe.send((work, item))
            result: _Out = pipe.recv()
            self._idle.append(pipe)
            return result
        return work(engine, item)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in self._processes:
            process.kill()
            process.join()
        self._threads.shutdown(cancel_futures=True)


def _serve(scoring: Scoring, pipe: Connection) -> None:
    """Until the parent ends. Any error ends it too, and the parent then meets and reports that."""
    os.environ["POLARS_MAX_THREADS"] = "1"
    tune("analyze")
    from weanstream.methods.model import Model
    from weanstream.pipeline.engine import Engine

    with suppress(Exception, KeyboardInterrupt):
        engine = Engine(Model.load(scoring), Windows())
        while True:
            work, item = pipe.recv()
            pipe.send(work(engine, item))
