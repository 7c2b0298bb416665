"""One batch from the input topic to its records and the store, exactly once.

1. Post records and dead letters are acknowledged.
2. The store takes the batch whole: positions, ids, totals and network rows.
3. Kafka's offsets are committed, for lag monitors only.

A failure before 2 repeats the records under the same keys. One after it repeats nothing.
"""

from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import dataclass
from time import perf_counter

import polars as pl

from weanstream.fingerprint import Fingerprint
from weanstream.network.words import WordEmotions
from weanstream.pipeline.engine import Engine
from weanstream.pipeline.output import json_lines
from weanstream.ports import Fetched, Monitor, Move, Sink, Source, Store
from weanstream.posts.decode import decode_messages
from weanstream.runtime.intake import Intake
from weanstream.runtime.positions import Positions
from weanstream.runtime.vocabulary import Vocabulary
from weanstream.settings import Outputs

BATCH = 16_000
BATCH_TEXT = 1_000_000
"""Bytes of text. Memory grows with them, so a batch of long posts holds fewer."""
CHECK_EVERY = 2_000
"""Milliseconds between looks at the stored positions, since Redis can lose its last second."""
_POLL_SECONDS = 0.2
_LEAST_BATCH = 1_000
_BACKLOG = 2_000
_BATCHES_A_STEP = 20


@dataclass(frozen=True)
class Ports:
    source: Source
    sink: Sink
    store: Store
    monitor: Monitor


@dataclass(frozen=True)
class _Batch:
    fetched: list[Fetched]
    intake: Intake
    repeats: list[str]
    observed: Future[pl.DataFrame]
    began: float


@dataclass(frozen=True)
class _Commit:
    batch: _Batch
    posts: int
    moves: list[Move]
    taken: Future[bool]


class Consumer:
    def __init__(
        self,
        ports: Ports,
        engine: Engine,
        layout: Fingerprint,
        outputs: Outputs,
        start: int | None = None,
        threads: Executor | None = None,
    ) -> None:
        self._ports = ports
        self._engine = engine
        self._layout = layout
        self._outputs = outputs
        self._positions = Positions(ports.source, ports.store, ports.monitor, start)
        self._vocabulary = Vocabulary(ports.store)
        self._threads = threads or ThreadPoolExecutor(2, "consume")
        self._limit = _LEAST_BATCH
        self._checked = 0
        self._failed = False

    def step(self, now: int) -> bool:
        """Poll, and checkpoint what came. True if anything did."""
        source, monitor = self._ports.source, self._ports.monitor
        try:
            if not self._positions.settled or abs(now - self._checked) >= CHECK_EVERY:
                self._check(now)
            first = self._take(now, [])
            if first and not self._checkpoint(first, now):
                # Another worker got there first, or Redis has lost something since it was read.
                monitor.count("batches_refused")
                self._positions.forget()
        except BaseException:
            self._positions.forget()
            self._failed = True
            raise
        monitor.level("lag", source.lag())
        monitor.level("partitions", len(source.assignment()))
        return first is not None

    def _checkpoint(self, first: _Batch, now: int) -> bool:
        """In a backlog it goes on to more batches, and overlaps three: while one's records are
        published, the next one's texts are read and the one before is committed.
        """
        batch: _Batch | None = first
        commit: _Commit | None = None
        for left in reversed(range(_BATCHES_A_STEP)):
            if batch is None:
                break
            behind = left and self._ports.source.lag() >= _BACKLOG
            under_way = [commit.batch, batch] if commit else [batch]
            following = self._take(now, under_way) if behind else None
            scored = self._publish(batch)
            if commit and not self._settle(commit):
                return False
            moves = self._positions.moves(batch.fetched)
            taken = self._threads.submit(self._commit, moves, scored, batch.repeats, now)
            commit = _Commit(batch, len(scored), moves, taken)
            batch = following
        return commit is None or self._settle(commit)

    def _check(self, now: int) -> None:
        store = self._ports.store
        store.claim(self._layout)
        if self._failed:
            # A full Redis still reads. Without this, every retry would publish the batch again.
            nothing = self._score(self._engine.observe(decode_messages([]).posts))
            self._commit([], nothing, [], now)
        self._positions.check()
        self._checked, self._failed = now, False

    def _take(self, now: int, under_way: list[_Batch]) -> _Batch | None:
        """The next batch, less the posts that have been counted or are about to be."""
        fetched = self._ports.source.poll(self._limit, 0 if under_way else _POLL_SECONDS)
        if not fetched:
            return None
        began, intake = perf_counter(), Intake(self._layout.input_topic, fetched, now)
        ids, text = intake.posts["id"], int(intake.posts["text"].str.len_bytes().sum())
        self._limit = max(_LEAST_BATCH, min(BATCH, BATCH_TEXT * len(ids) // (text + 1)))
        repeated = pl.Series(self._ports.store.seen(ids.to_list()), dtype=pl.Boolean)
        for batch in under_way:
            repeated |= ids.is_in(batch.intake.posts["id"].implode())
        posts = intake.posts.filter(ids.is_first_distinct() & ~repeated)
        observed = self._threads.submit(self._engine.observe, posts)
        return _Batch(fetched, intake, ids.filter(repeated).to_list(), observed, began)

    def _publish(self, batch: _Batch) -> pl.DataFrame:
        """Step 1. Returns the posts whose records Kafka took; the others become dead letters."""
        sink, intake = self._ports.sink, batch.intake
        intake.send_dead_letters(intake.rejected, sink, self._outputs.dead_letters)
        scored = self._score(batch.observed.result())
        keys = ("post:" + scored["id"]).cast(pl.Binary).to_list()
        records = json_lines(self._engine.post_records(scored))
        refused = sink.publish(self._outputs.posts, keys, records)
        if not refused:
            return scored
        reasons = [
            (scored["row"][index], f"Kafka refused its record: {reason}")
            for index, reason in refused.items()
        ]
        intake.send_dead_letters(reasons, sink, self._outputs.dead_letters)
        return scored.filter(~pl.int_range(pl.len()).is_in(list(refused)))

    def _score(self, observed: pl.DataFrame) -> pl.DataFrame:
        if not self._engine.model.uses_network:
            return self._engine.score(observed, WordEmotions.of())
        events = observed["events"].explode().drop_nulls().unique().to_list()
        return self._engine.score(observed, self._vocabulary.of(events))

    def _commit(
        self, moves: list[Move], scored: pl.DataFrame, repeats: list[str], now: int
    ) -> bool:
        """Step 2."""
        return self._ports.store.commit(moves, self._engine.changes(scored, now), now, repeats)

    def _settle(self, commit: _Commit) -> bool:
        """Step 3, if the store took the batch."""
        if not commit.taken.result():
            return False
        self._positions.advance(commit.moves)
        monitor, intake = self._ports.monitor, commit.batch.intake
        unseen = len(commit.batch.observed.result())
        monitor.count("posts", commit.posts)
        monitor.count("duplicates", len(intake.posts) - unseen)
        monitor.count("dead_letters", len(intake.rejected) + unseen - commit.posts)
        monitor.observe("batch_seconds", perf_counter() - commit.batch.began)
        self._ports.source.commit({move.partition: move.new.offset for move in commit.moves})
        return True
