"""One batch from the input topic to its records and the store, exactly once.

1. Post records and dead letters are acknowledged.
2. The store takes the batch whole: positions, ids, totals and network rows.
3. Kafka's offsets are committed, for lag monitors only.

A failure before 2 repeats the records under the same keys. One after it repeats nothing.
"""

from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from time import perf_counter

import polars as pl

from weanstream.engine import Engine
from weanstream.events.output import json_lines
from weanstream.layout import Layout
from weanstream.network.words import WordEmotions
from weanstream.posts.decode import decode_messages
from weanstream.runtime.intake import Intake
from weanstream.runtime.ports import Fetched, Monitor, Sink, Source, Store
from weanstream.runtime.positions import Positions
from weanstream.runtime.vocabulary import Vocabulary
from weanstream.settings import Outputs

BATCH = 10_000
CHECK_EVERY = 2_000
"""Milliseconds between looks at the stored positions, since Redis can lose its last second."""
_POLL_SECONDS = 0.2
_BACKLOG = 2_000
_BATCHES_A_STEP = 10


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
    observed: Future[pl.DataFrame]
    began: float


class Consumer:
    def __init__(
        self,
        ports: Ports,
        engine: Engine,
        layout: Layout,
        outputs: Outputs,
        start: int | None = None,
    ) -> None:
        self._ports = ports
        self._engine = engine
        self._layout = layout
        self._outputs = outputs
        self._positions = Positions(ports.source, ports.store, ports.monitor, start)
        self._vocabulary = Vocabulary(ports.store)
        self._reader = ThreadPoolExecutor(1, "observe")
        self._checked = 0
        self._failed = False

    def step(self, now: int) -> bool:
        """Poll, and checkpoint what came. True if anything did.

        In a backlog it takes several batches, and reads each one's texts while the batch before
        waits for Kafka and Redis.
        """
        source, monitor = self._ports.source, self._ports.monitor
        try:
            if not self._positions.settled or abs(now - self._checked) >= CHECK_EVERY:
                self._check(now)
            batch = first = self._take(now, after=None)
            for left in reversed(range(_BATCHES_A_STEP)):
                if batch is not None:
                    behind = left and source.lag() >= _BACKLOG
                    following = self._take(now, after=batch) if behind else None
                    batch = following if self._checkpoint(batch, now) else None
        except BaseException:
            self._positions.forget()
            self._failed = True
            raise
        monitor.level("lag", source.lag())
        monitor.level("partitions", len(source.assignment()))
        return first is not None

    def _check(self, now: int) -> None:
        store = self._ports.store
        store.claim(self._layout)
        if self._failed:
            # A full Redis still reads. Without this, every retry would publish the batch again.
            nothing = self._score(self._engine.observe(decode_messages([]).posts))
            store.commit([], self._engine.changes(nothing, now), now)
        self._positions.check()
        self._checked, self._failed = now, False

    def _take(self, now: int, after: _Batch | None) -> _Batch | None:
        """The next batch, less the posts that have been counted or are in the batch `after`."""
        fetched = self._ports.source.poll(BATCH, 0 if after else _POLL_SECONDS)
        if not fetched:
            return None
        began, intake = perf_counter(), Intake(self._layout.input_topic, fetched, now)
        ids = intake.posts["id"]
        repeated = pl.Series(self._ports.store.seen(ids.to_list()), dtype=pl.Boolean)
        if after:
            repeated |= ids.is_in(after.intake.posts["id"].implode())
        posts = intake.posts.filter(ids.is_first_distinct() & ~repeated)
        return _Batch(fetched, intake, self._reader.submit(self._engine.observe, posts), began)

    def _checkpoint(self, batch: _Batch, now: int) -> bool:
        """False if another worker got there first, with a partition or with one of the ids."""
        ports, intake = self._ports, batch.intake
        intake.send_dead_letters(intake.rejected, ports.sink, self._outputs.dead_letters)
        observed = batch.observed.result()
        scored = self._publish(self._score(observed), intake)

        moves = self._positions.moves(batch.fetched)
        if not ports.store.commit(moves, self._engine.changes(scored, now), now):
            ports.monitor.count("batches_refused")
            self._positions.forget()
            return False
        self._positions.advance(moves)
        ports.monitor.count("posts", len(scored))
        ports.monitor.count("duplicates", len(intake.posts) - len(observed))
        ports.monitor.count("dead_letters", len(intake.rejected) + len(observed) - len(scored))
        ports.monitor.observe("batch_seconds", perf_counter() - batch.began)

        ports.source.commit({move.partition: move.new.offset for move in moves})
        return True

    def _score(self, observed: pl.DataFrame) -> pl.DataFrame:
        if not self._engine.model.listens:
            return self._engine.score(observed, WordEmotions.of())
        events = observed["events"].explode().drop_nulls().unique().to_list()
        return self._engine.score(observed, self._vocabulary.of(events))

    def _publish(self, scored: pl.DataFrame, intake: Intake) -> pl.DataFrame:
        """The posts whose records Kafka took. The others become dead letters."""
        keys = ("post:" + scored["id"]).cast(pl.Binary).to_list()
        records = json_lines(self._engine.post_records(scored))
        refused = self._ports.sink.publish(self._outputs.posts, keys, records)
        if not refused:
            return scored
        reasons = [
            (scored["row"][index], f"Kafka refused its record: {reason}")
            for index, reason in refused.items()
        ]
        intake.send_dead_letters(reasons, self._ports.sink, self._outputs.dead_letters)
        return scored.filter(~pl.int_range(pl.len()).is_in(list(refused)))
