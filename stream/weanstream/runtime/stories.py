"""Learns a stream's stories from the pool. Any worker does it, beside consuming.

1. A round's catalog is stored, by compare-and-set. Batches only read it.
2. What follows from it is stored as a plan: the posts of `_other` that a story now takes.
3. The plan is carried out: records are published, and then the posts are counted in their story.
4. The plan is cleared.

Whoever finds a plan carries it out before learning again. The store counts an id once in an event,
so that can be done any number of times, and a post never joins two stories.
"""

from time import perf_counter

import msgspec
import polars as pl
from msgspec import Struct

from weanstream.errors import StateError, UnavailableError
from weanstream.pipeline.engine import Engine
from weanstream.pipeline.pool import read_pool
from weanstream.pipeline.stories import background
from weanstream.ports import Ports, Store
from weanstream.records import OTHER_EVENT
from weanstream.runtime.checkpoint import Checkpoint
from weanstream.runtime.consumer import BATCH
from weanstream.settings import SECOND, Outputs
from weanstream.state.stories import CATALOG, StoredCatalog
from weanstream.stories.catalog import Catalog
from weanstream.stories.window import learn_pool

EVERY = 2 * SECOND
"""The least time between two rounds, in the whole group."""
PLAN = "story-plan"
_IN_OTHER = pl.col("events") == [OTHER_EVENT]


class MergeRecord(Struct, tag="merge"):
    event: str
    into: str


class _Plan(Struct):
    learned: int = 0
    """The blocks of the pool that have been in a round."""
    announced: int = 0
    """The merges that have had their records."""
    ids: list[str] = []
    stories: list[str] = []
    pending: bool = False


class _Pool:
    """A copy of the stored pool, so that each block is fetched once."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.posts, self.end, self._last = read_pool([]), 0, b""

    def update(self) -> None:
        oldest, first, blocks = self._store.pool(self.end - 1)
        if first == self.end - 1 and blocks[:1] == [self._last]:
            first, blocks = self.end, blocks[1:]
        else:
            # If Redis has lost its last writes, it has given their numbers to other blocks.
            self.posts = self.posts.clear()
            if first > oldest:
                oldest, first, blocks = self._store.pool(0)
        new = read_pool(blocks).with_columns(pl.col("block") + first)
        self.posts = pl.concat([self.posts.filter(pl.col("block") >= oldest), new], rechunk=True)
        self.end, self._last = first + len(blocks), blocks[-1] if blocks else self._last


class StoryLearner:
    def __init__(self, ports: Ports, engine: Engine, input_topic: str, outputs: Outputs) -> None:
        self._ports, self._store, self._topic = ports, ports.store, outputs.events
        self._checkpoint = Checkpoint(ports, engine, input_topic, outputs)
        self._stored, self._pool = StoredCatalog(ports.store), _Pool(ports.store)

    def step(self, now: int) -> bool:
        """True if it did anything."""
        store = self._store
        if not (end := store.pool_end()):
            return False
        version, stored = store.document(PLAN)
        try:
            plan = msgspec.json.decode(stored or b"{}", type=_Plan)
        except msgspec.DecodeError as error:
            raise StateError("the stored plan of stories is damaged") from error
        if (plan.learned == end and not plan.pending) or not store.try_lock(PLAN, now, now + EVERY):
            return False
        self._pool.update()
        if not plan.pending:
            if not (learned := self._learn(plan, now)):
                return True
            plan, encoded = learned, msgspec.json.encode(learned)
            if not store.swap_document(PLAN, version, encoded, now):
                return True
            version, stored = store.document(PLAN)
            if stored != encoded or not plan.pending:
                return True
        if self._adopt(plan, now):
            catalog = self._stored.current().catalog
            self._announce(catalog, plan.announced)
            done = _Plan(plan.learned, catalog.merged)
            store.swap_document(PLAN, version, msgspec.json.encode(done), now)
        return True

    def _learn(self, plan: _Plan, now: int) -> _Plan | None:
        """None if another worker has stored a catalog meanwhile."""
        began, posts, before = perf_counter(), self._pool.posts, self._stored.current()
        if posts.is_empty():
            return _Plan(self._pool.end, plan.announced)
        new = int((posts["block"] >= plan.learned).sum())
        catalog, names = learn_pool(before.catalog, posts, new, background())
        if catalog != before.catalog and not self._store.swap_document(
            CATALOG, before.number, catalog.encode(), now
        ):
            return None
        self._ports.monitor.observe("story_seconds", perf_counter() - began)
        found = self._unadopted(posts.with_columns(story=names).drop_nulls("story"))
        pending = bool(len(found)) or catalog.merged > plan.announced
        ids, stories = found["id"].to_list(), found["story"].to_list()
        return _Plan(self._pool.end, plan.announced, ids, stories, pending)

    def _unadopted(self, posts: pl.DataFrame) -> pl.DataFrame:
        """Those that are counted in `_other` and nowhere else."""
        posts = posts.filter(_IN_OTHER).unique("id", keep="last", maintain_order=True)
        parts = (self._store.counted(part["id"].to_list()) for part in posts.iter_slices(BATCH))
        alone = pl.concat([posts["id"].clear(), *(part.filter(_IN_OTHER)["id"] for part in parts)])
        return posts.filter(pl.col("id").is_in(alone.implode()))

    def _adopt(self, plan: _Plan, now: int) -> bool:
        """False if the store refused some, since a copy or another worker came between."""
        wanted = pl.DataFrame([plan.ids, plan.stories], {"id": pl.String, "story": pl.String})
        posts = self._pool.posts.join(wanted, "id", maintain_order="left")
        for part in self._unadopted(posts).iter_slices(BATCH // 4):
            both = part.with_columns(events=pl.concat_list("events", "story"), in_story=True)
            if not self._checkpoint.recount(both, part.select("id", "events"), now):
                return False
        return True

    def _announce(self, catalog: Catalog, announced: int) -> None:
        merges = catalog.merges[max(0, len(catalog.merges) - catalog.merged + announced) :]
        if merges:
            keys = [f"merge:{merge.story}".encode() for merge in merges]
            records = [msgspec.json.encode(MergeRecord(each.story, each.into)) for each in merges]
            for reason in self._ports.sink.publish(self._topic, keys, records).values():
                raise UnavailableError("Kafka", f"{self._topic} refused a merge record: {reason}")
