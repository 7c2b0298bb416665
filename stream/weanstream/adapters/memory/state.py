"""What the memory store holds: a queue of due work, and one event's state."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import numpy as np
import polars as pl

from weanstream.network.sampling import RANKS
from weanstream.network.slices import SLICE_SIZE
from weanstream.records import EDGES, OTHER_EVENT, WORDS
from weanstream.runtime import pacing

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

    def add(self, seen: int, block: str, size: int) -> None:
        self.seen += seen
        self.block += block.encode()
        if self.seen > size:
            self.block = b"".join(
                line + b"\n"
                for line in self.block.split(b"\n")[:-1]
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
            self.grown += self.slices.pop(start).seen
        for start, seen, block in slices:
            if start > self.newest - reach:
                self.slices.setdefault(start, Sample()).add(seen, block, SLICE_SIZE)
                self.grown += seen
        return self.grown > before
