"""Polls, and takes each batch through the checkpoint's steps.

In a backlog it overlaps three batches: while one's records are published, the next one's texts
are read and the one before is committed.
"""

from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import polars as pl

from weanstream.fingerprint import Fingerprint
from weanstream.pipeline.engine import Engine
from weanstream.ports import Move, Ports
from weanstream.records import COUNTED
from weanstream.runtime.checkpoint import Batch, Checkpoint, Committed
from weanstream.runtime.positions import Positions
from weanstream.settings import Outputs

BATCH = 24_000
BATCH_TEXT = 1_600_000
"""Bytes of text. Memory grows with them, so a batch of long posts holds fewer."""
CHECK_EVERY = 2_000
"""Milliseconds between looks at the stored positions, since Redis can lose its last second."""
_POLL_SECONDS = 0.2
_LEAST_BATCH = 1_000
_BACKLOG = 2_000
_BATCHES_A_STEP = 20


@dataclass(frozen=True)
class _Observing:
    batch: Batch
    observed: Future[pl.DataFrame]


@dataclass(frozen=True)
class _Committing:
    read: _Observing
    moves: list[Move]
    committed: Future[Committed | None]


class Consumer:
    def __init__(
        self,
        ports: Ports,
        engine: Engine,
        fingerprint: Fingerprint,
        outputs: Outputs,
        start: int | None = None,
        threads: Executor | None = None,
    ) -> None:
        self._ports = ports
        self._fingerprint = fingerprint
        self._steps = Checkpoint(ports, engine, fingerprint.input_topic, outputs)
        self._positions = Positions(ports.source, ports.store, ports.monitor, start)
        self._threads = threads or ThreadPoolExecutor(2, "consume")
        self._limit = _LEAST_BATCH
        self._checked = 0
        self._failed = False
        self.behind = True
        """Whether there is input that is not yet committed, or no telling."""

    def step(self, now: int) -> bool:
        """Poll, and checkpoint what came. True if anything did."""
        source, monitor = self._ports.source, self._ports.monitor
        try:
            if not self._positions.settled or abs(now - self._checked) >= CHECK_EVERY:
                self._check(now)
            first = self._read(now, [])
            self.behind |= first is not None
            if first and not self._overlap(first, now):
                monitor.count("batches_refused")
                self._positions.forget()
        except BaseException:
            self._positions.forget()
            self._failed = self.behind = True
            raise
        lag = source.lag()
        self.behind = lag > 0 or not self._positions.settled
        monitor.level("lag", lag)
        monitor.level("partitions", len(source.assignment()))
        return first is not None

    def _check(self, now: int) -> None:
        self._ports.store.claim(self._fingerprint)
        if self._failed:
            self._steps.require_room(now)
        self._positions.check()
        self._checked, self._failed = now, False

    def _overlap(self, first: _Observing, now: int) -> bool:
        """False if the store refused a batch."""
        current: _Observing | None = first
        previous: _Committing | None = None
        for left in reversed(range(_BATCHES_A_STEP)):
            if current is None:
                break
            behind = left and self._ports.source.lag() >= _BACKLOG
            under_way = [previous.read, current] if previous else [current]
            following = self._read(now, under_way) if behind else None
            scored = self._steps.publish(current.batch, current.observed.result())
            if previous and not self._settle(previous, now):
                return False
            moves = self._positions.moves(current.batch.fetched)
            committed = self._threads.submit(self._steps.commit, current.batch, scored, moves, now)
            previous, current = _Committing(current, moves, committed), following
        return previous is None or self._settle(previous, now)

    def _read(self, now: int, under_way: list[_Observing]) -> _Observing | None:
        fetched = self._ports.source.poll(self._limit, 0 if under_way else _POLL_SECONDS)
        if not fetched:
            return None
        counted = partial(self._counted, under_way)
        batch = self._steps.read(fetched, counted, self._positions.rereading(fetched), now)
        texts = batch.intake.posts["text"]
        fitting = BATCH_TEXT * len(texts) // (int(texts.str.len_bytes().sum()) + 1)
        self._limit = max(_LEAST_BATCH, min(BATCH, fitting))
        return _Observing(batch, self._threads.submit(self._steps.observe, batch))

    def _counted(self, under_way: list[_Observing], ids: pl.Series) -> pl.DataFrame:
        """What the store will hold of these ids, once it has taken the batches under way."""
        known, wanted = self._ports.store.counted(ids.to_list()), pl.col("id").is_in(ids.implode())
        for earlier in under_way:
            if earlier.batch.posts.select(wanted.any()).item():
                coming = earlier.observed.result().select(COUNTED.names()).filter(wanted)
                known = pl.concat([known, coming]).unique("id", keep="last")
        return known

    def _settle(self, commit: _Committing, now: int) -> bool:
        if done := commit.committed.result():
            self._positions.advance(commit.moves)
            self._steps.acknowledge(commit.read.batch, done, commit.moves, now)
        return done is not None
