"""One batch from the input topic to its records and the store, exactly once.

1. Post records and dead letters are acknowledged.
2. The store takes the batch whole: positions, ids, totals and network rows.
3. Kafka's offsets are committed, for lag monitors only.

A failure before 2 repeats the records under the same keys. One after it repeats nothing.
"""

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

BATCH = 5_000
CHECK_EVERY = 2_000
"""Milliseconds between looks at the stored positions, since Redis can lose its last second."""
_POLL_SECONDS = 0.2


@dataclass(frozen=True)
class Ports:
    source: Source
    sink: Sink
    store: Store
    monitor: Monitor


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
        self._checked = 0
        self._failed = False

    def step(self, now: int) -> bool:
        """Poll once and checkpoint what came. True if anything did."""
        source, monitor = self._ports.source, self._ports.monitor
        try:
            if not self._positions.settled or abs(now - self._checked) >= CHECK_EVERY:
                self._check(now)
            fetched = source.poll(BATCH, _POLL_SECONDS)
            if fetched:
                began = perf_counter()
                self._checkpoint(fetched, now)
                monitor.observe("batch_seconds", perf_counter() - began)
        except BaseException:
            self._positions.forget()
            self._failed = True
            raise
        monitor.level("lag", source.lag())
        monitor.level("partitions", len(source.assignment()))
        return bool(fetched)

    def _check(self, now: int) -> None:
        store = self._ports.store
        store.claim(self._layout)
        if self._failed:
            # A full Redis still reads. Without this, every retry would publish the batch again.
            nothing = self._score(decode_messages([]).posts)
            store.commit([], self._engine.changes(nothing, now), now)
        self._positions.check()
        self._checked, self._failed = now, False

    def _checkpoint(self, fetched: list[Fetched], now: int) -> None:
        ports = self._ports
        moves = self._positions.moves(fetched)
        intake = Intake(self._layout.input_topic, fetched, now)
        posts = self._unseen(intake.posts)
        intake.send_dead_letters(intake.rejected, ports.sink, self._outputs.dead_letters)
        scored = self._publish(self._score(posts), intake)

        if not ports.store.commit(moves, self._engine.changes(scored, now), now):
            # Another worker got there first, with a partition or with one of these ids.
            ports.monitor.count("batches_refused")
            self._positions.forget()
            return
        self._positions.advance(moves)
        ports.monitor.count("posts", len(scored))
        ports.monitor.count("duplicates", len(intake.posts) - len(posts))
        ports.monitor.count("dead_letters", len(intake.rejected) + len(posts) - len(scored))

        ports.source.commit({move.partition: move.new.offset for move in moves})

    def _unseen(self, posts: pl.DataFrame) -> pl.DataFrame:
        seen = pl.Series(self._ports.store.seen(posts["id"].to_list()), dtype=pl.Boolean)
        return posts.filter(~seen & posts["id"].is_first_distinct())

    def _score(self, posts: pl.DataFrame) -> pl.DataFrame:
        observed = self._engine.observe(posts)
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
