"""What the memory store holds of one event: its windows, their splits, and its network."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import ceil, inf
from sys import intern

import polars as pl

from weanstream.network.sampling import RANKS
from weanstream.network.slices import SLICE_SIZE
from weanstream.pipeline.aggregate import DIMENSIONS
from weanstream.ports import Refresh
from weanstream.records import EDGES, OTHER_EVENT, WORDS
from weanstream.state.totals import Units

_NO_WORDS, _NO_EDGES = WORDS.to_frame(), EDGES.to_frame()


@dataclass(slots=True)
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


@dataclass(slots=True)
class Window:
    totals: Units
    arrival: int
    sample: Sample | None
    """None once the window is closed."""
    ids: list[str] = field(default_factory=list)


@dataclass(slots=True)
class Network:
    arrival: int = 0
    slices: dict[int, Sample] = field(default_factory=dict)
    grown: int = 0
    extended: int = 0
    room: int = 0
    added: bytes = b""
    leased: bool = False
    version: str = ""
    words: pl.DataFrame = field(default_factory=lambda: _NO_WORDS)
    edges: pl.DataFrame = field(default_factory=lambda: _NO_EDGES)

    @property
    def rows(self) -> int:
        return sum(min(held.seen, SLICE_SIZE) for held in self.slices.values())

    def add(self, slices: Sequence[tuple[int, int, str]], after: int) -> bool:
        """Keep only the slices that start `after`, old and new. True if anything changed."""
        before = self.grown
        for start in [start for start in self.slices if start <= after]:
            self.grown += min(self.slices.pop(start).seen, SLICE_SIZE)
            self.room = 0
        for start, seen, block in slices:
            if start > after:
                held = self.slices.setdefault(start, Sample())
                if kept := held.add(seen, block, SLICE_SIZE):
                    self.grown += ceil(seen * min(1, SLICE_SIZE / held.seen))
                    self.added += kept if self.room else b""
        if self.grown > self.room:
            self.room, self.added = 0, b""
        return self.grown > before

    def lease(self, event: str, extend: bool, room: int) -> Refresh:
        # A lease that was abandoned took its rows with it.
        added = self.added if extend and self.added and not self.leased else None
        self.leased, self.room, self.added = True, room, b""
        return Refresh(event, self.version, self.grown, added)

    def finish(self, lease: Refresh, words: pl.DataFrame, edges: pl.DataFrame, now: int) -> None:
        self.version = str(max(now, int(self.version or 0) + 1))
        self.leased, self.grown = False, max(0, self.grown - lease.grown)
        if lease.added is None:
            self.words, self.edges, self.extended = words, edges, 0
        else:
            self.words = pl.concat([self.words, words]).unique("word", keep="last")
            self.extended += lease.grown


@dataclass(slots=True)
class Event:
    windows: dict[int, Window] = field(default_factory=dict)
    cells: dict[int, dict[tuple[str, str], Units]] = field(default_factory=dict)
    splits: dict[tuple[str, str], Units] = field(default_factory=dict)
    values: Counter[str] = field(default_factory=Counter)
    """How many values each dimension has, besides `_other`."""
    network: Network = field(default_factory=Network)
    newest: int | None = None
    trending: float = -inf
    alerts: bytes | None = None

    def add_cell(self, start: int, dimension: str, value: str, totals: Units) -> None:
        if value != OTHER_EVENT and (dimension, value) not in self.splits:
            if self.values[dimension] < DIMENSIONS[dimension].limit:
                self.values[dimension] += 1
            else:
                value = OTHER_EVENT
        key = intern(dimension), intern(value)
        for held in (self.cells.setdefault(start, {}), self.splits):
            held[key] = held[key] + totals if key in held else totals

    def drop_window(self, start: int) -> None:
        del self.windows[start]
        for (dimension, value), totals in self.cells.pop(start, {}).items():
            left = self.splits.pop((dimension, value)) - totals
            if left[0]:
                self.splits[dimension, value] = left
            elif value != OTHER_EVENT:
                self.values[dimension] -= 1
