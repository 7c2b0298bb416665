"""One batch from the input topic to its records and the store, exactly once, in five steps.

A failure before step 4 repeats the batch's records under the same keys. One after it repeats
nothing. `runtime.consumer` takes batches through the steps.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from time import perf_counter

import polars as pl

from weanstream.alerts.dates import DateCheck
from weanstream.network.words import WordEmotions
from weanstream.pipeline.engine import Engine
from weanstream.pipeline.neighbours import Neighbours
from weanstream.pipeline.output import json_lines
from weanstream.pipeline.stories import all_named, assign_batch, parents_of
from weanstream.ports import ClosedWindowsError, Fetched, Move, Ports
from weanstream.posts.decode import decode_messages
from weanstream.runtime import repeats
from weanstream.runtime.intake import Intake
from weanstream.runtime.vocabulary import Vocabulary
from weanstream.settings import MINUTE, Outputs
from weanstream.state.stories import StoredCatalog, Version

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Batch:
    fetched: list[Fetched]
    intake: Intake
    known: pl.DataFrame
    """COUNTED: what its ids have been counted in before."""
    posts: pl.DataFrame
    """Those that need a record."""
    above: pl.DataFrame
    """COUNTED, for the posts that they answer."""
    stories: Version | None
    """None if no post can be in one."""
    began: float


@dataclass(frozen=True)
class Committed:
    published: int
    """Posts whose records Kafka took."""
    new: int
    """Of those, the ones counted for the first time."""
    late: pl.DataFrame
    """id, event, start: what was left out of closed windows."""


class Checkpoint:
    def __init__(self, ports: Ports, engine: Engine, input_topic: str, outputs: Outputs) -> None:
        self._ports = ports
        self._engine = engine
        self._input_topic = input_topic
        self._outputs = outputs
        self._vocabulary = Vocabulary(ports.store)
        self._catalog = StoredCatalog(ports.store)
        self._dates = DateCheck(engine.watchlist.default.max_age, ports.monitor)
        self._neighbours = Neighbours()
        self._warned = 0

    def read(
        self,
        fetched: list[Fetched],
        counted: Callable[[pl.Series], pl.DataFrame],
        rereading: bool,
        now: int,
    ) -> Batch:
        """1. Decode the messages, and leave out the posts that have been `counted`."""
        began = perf_counter()
        intake = Intake(self._input_topic, fetched, now, self._outputs.anonymous)
        posts = repeats.merge_copies(intake.posts)
        known = counted(posts["id"])
        posts = repeats.needing_records(posts, known, rereading)
        parents = parents_of(posts)
        above = counted(parents) if len(parents) else known.clear()
        stories = self._catalog.current() if self._has_stories or not all_named(posts) else None
        return Batch(fetched, intake, known, posts, above, stories, began)

    def observe(self, batch: Batch) -> pl.DataFrame:
        """2. Assign and classify the posts. This asks nothing of the store."""
        posts, stories = batch.posts, batch.stories
        if stories:
            assigner = self._engine.assigner
            posts = assign_batch(posts, assigner, batch.above, stories.catalog, stories.matcher)
        return self._engine.observe(posts)

    def publish(self, batch: Batch, observed: pl.DataFrame) -> pl.DataFrame:
        """3. Score the posts, and wait until Kafka has their records and the dead letters.

        Returns the posts whose records it took. The others become dead letters too.
        """
        sink, intake = self._ports.sink, batch.intake
        intake.send_dead_letters(intake.rejected, sink, self._outputs.dead_letters)
        scored = self._score(observed)
        refused = self._send(scored)
        if not refused:
            return scored
        reasons = [
            (scored["row"][index], f"Kafka refused its record: {reason}")
            for index, reason in refused.items()
        ]
        intake.send_dead_letters(reasons, sink, self._outputs.dead_letters)
        return scored.filter(~pl.int_range(pl.len()).is_in(list(refused)))

    def commit(
        self, batch: Batch, scored: pl.DataFrame, moves: list[Move], now: int
    ) -> Committed | None:
        """4. The store takes the batch whole: positions, ids, totals and network rows.

        None if it refuses: another worker got there first, or it has lost what was read from it.
        """
        return self._commit(scored, batch.known, moves, now)

    def _commit(
        self, scored: pl.DataFrame, known: pl.DataFrame, moves: list[Move], now: int
    ) -> Committed | None:
        posts, late = repeats.uncounted(scored, known), []
        while True:
            try:
                changes = self._engine.changes(posts, now)
                if not self._ports.store.commit(moves, changes, now, known):
                    return None
            except ClosedWindowsError as closed:
                posts, more = repeats.split_late(posts, closed.windows, self._engine.windows.window)
                late.append(more.select(changes.members.columns))
            else:
                new = posts.select("id").join(known, on="id", how="anti").n_unique()
                return Committed(len(scored), new, pl.concat([changes.members.clear(), *late]))

    def acknowledge(self, batch: Batch, done: Committed, moves: list[Move], now: int) -> None:
        """5. Report what became of each input, and commit Kafka's offsets for lag monitors."""
        monitor, intake = self._ports.monitor, batch.intake
        refused, late = len(batch.posts) - done.published, done.late["id"].n_unique()
        monitor.count("posts", done.new)
        monitor.count("late_posts", late)
        monitor.count("duplicates", max(0, len(intake.posts) - done.new - late - refused))
        monitor.count("dead_letters", len(intake.rejected) + refused)
        monitor.observe("batch_seconds", perf_counter() - batch.began)
        self._dates.add(batch.posts["time"].to_numpy(), now)
        if late and abs(now - self._warned) >= MINUTE:
            self._warned = now
            log.warning(
                "%d posts, such as %r in %r, came too late to be told from repeats: they have "
                "records but are in no total. A longer --retention keeps windows open for longer",
                late,
                *done.late.select("id", "event").row(0),
            )
        self._ports.source.commit({move.partition: move.new.offset for move in moves})

    def require_room(self, now: int) -> None:
        """Commit nothing. A full Redis still reads, so each retry would publish its batch again."""
        nothing = self._score(self._engine.observe(decode_messages([]).posts))
        self._ports.store.commit([], self._engine.changes(nothing, now), now)

    def recount(self, posts: pl.DataFrame, known: pl.DataFrame, now: int) -> bool:
        """Steps 2 to 4 for counted POSTS that have gained an event. False if the store refuses."""
        scored = self._score(self._engine.observe(posts))
        taken = scored.filter(~pl.int_range(pl.len()).is_in(list(self._send(scored))))
        return self._commit(taken, known, [], now) is not None

    @cached_property
    def _has_stories(self) -> bool:
        """At the first batch. If so, a post that names its event may be naming a story."""
        return bool(self._catalog.current().catalog.stories)

    def _send(self, scored: pl.DataFrame) -> dict[int, str]:
        keys = ("post:" + scored["id"]).cast(pl.Binary).to_list()
        records = json_lines(self._engine.post_records(scored))
        return self._ports.sink.publish(self._outputs.posts, keys, records)

    def _score(self, observed: pl.DataFrame) -> pl.DataFrame:
        if not self._engine.model.uses_network:
            return self._engine.score(observed, WordEmotions.of())
        events = observed["events"].explode().drop_nulls().unique().to_list()
        return self._engine.score(observed, self._vocabulary.of(events), self._neighbours)
