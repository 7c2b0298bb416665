"""What the memory store holds: a queue of due work, and one event's state."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from math import ceil
from typing import Generic, TypeVar

import numpy as np
import polars as pl

from weanstream.network.sampling import RANKS
from weanstream.network.slices import SLICE_SIZE
from weanstream.ports import Refresh
from weanstream.records import EDGES, OTHER_EVENT, WORDS
from weanstream.state import pacing

Item = TypeVar("Item", bound=Hashable)
Totals = Sequence[float]

_NO_WORDS, _NO_EDGES = WORDS.to_frame(), EDGES.to_frame()


class Queue(dict[Item, float], Generic[Item]):
    """When each item is due."""

    def due(self, now: int, limit: int) -> list[Item]:
        return sorted((item for item in self if self[item] <= now), key=self.__getitem__)[:limit]

    def lease(self, now: int, until: int, limit: int) -> list[Item]:
        items = self.due(now, limit)
        self.update(dict.fromkeys(items, until))
        return items


@dataclass
class Sample:
    seen: int = 0
    block: bytes = b""

    def add(self, seen: int, block: str, size: int) -> bytes:
        """Returns what it kept of the block."""
        self.seen += seen
        kept = self._thinned(block.encode(), size)
        self.block = self._thinned(self.block, size) + kept
        return kept

    def _thinned(self, block: bytes, size: int) -> bytes:
        if self.seen <= size:
            return block
        return b"".join(
            line + b"\n"
            for line in block.split(b"\n")[:-1]
            if int(line.partition(b"\t")[0]) * self.seen < RANKS * size
        )


def added(totals: Totals | None, more: Totals) -> Totals:
    return more if totals is None else [a + b for a, b in zip(totals, more, strict=True)]


@dataclass
class EventState:
    windows: dict[int, Totals] = field(default_factory=dict)
    samples: dict[int, Sample] = field(default_factory=dict)
    facets: dict[tuple[str, str], Totals] = field(default_factory=dict)
    slices: dict[int, Sample] = field(default_factory=dict)
    newest: int | None = None
    heat: float = -np.inf
    grown: int = 0
    extended: int = 0
    added: bytes | None = None
    refreshing: bool = False
    version: str = ""
    words: pl.DataFrame = field(default_factory=lambda: _NO_WORDS)
    edges: pl.DataFrame = field(default_factory=lambda: _NO_EDGES)
    alerts: bytes | None = None

    @property
    def rows(self) -> int:
        return sum(min(held.seen, SLICE_SIZE) for held in self.slices.values())

    @property
    def refresh_delay(self) -> int:
        if not self.grown:
            return pacing.REFRESH_LATEST
        delay = pacing.REFRESH_SOONEST * pacing.REFRESH_GROWTH * self.rows / self.grown
        return int(max(pacing.REFRESH_SOONEST, min(pacing.REFRESH_LATEST, delay)))

    def add_facet(self, facet: str, value: str, totals: Totals) -> None:
        if (facet, value) not in self.facets and len(self.facets) >= pacing.MAX_FACETS:
            value = OTHER_EVENT
        self.facets[facet, value] = added(self.facets.get((facet, value)), totals)

    def add_network(self, newest: int, slices: Sequence[tuple[int, int, str]], reach: int) -> bool:
        """Slide to the newest post and add the slices still inside. True if anything changed."""
        before = self.grown
        self.newest = newest if self.newest is None else max(self.newest, newest)
        for start in [start for start in self.slices if start <= self.newest - reach]:
            self.grown += min(self.slices.pop(start).seen, SLICE_SIZE)
            self.added = None
        for start, seen, block in slices:
            if start > self.newest - reach:
                held = self.slices.setdefault(start, Sample())
                if kept := held.add(seen, block, SLICE_SIZE):
                    self.grown += ceil(seen * min(1, SLICE_SIZE / held.seen))
                    self.added = None if self.added is None else self.added + kept
        if self.grown > pacing.EXTEND_BY * self.rows:
            self.added = None
        return self.grown > before

    def lease(self, event: str) -> Refresh:
        drifted = self.extended + self.grown > pacing.EXTEND_BY * self.rows
        added = None if self.refreshing or drifted else self.added or None
        self.added = b"" if self.rows >= pacing.EXTEND_FROM else None
        self.refreshing = True
        return Refresh(event, self.version, self.grown, added)

    def finish(self, lease: Refresh, words: pl.DataFrame, edges: pl.DataFrame, now: int) -> None:
        self.version = str(max(now, int(self.version or 0) + 1))
        self.refreshing, self.grown = False, max(0, self.grown - lease.grown)
        if lease.added is None:
            self.words, self.edges, self.extended = words, edges, 0
        else:
            self.words = pl.concat([self.words, words]).unique("word", keep="last")
            self.extended += lease.grown
