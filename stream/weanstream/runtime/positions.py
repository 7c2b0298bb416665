"""Keeps a consumer at the positions that the store holds. Kafka's own offsets are never read."""

import logging

from weanstream.ports import Fetched, Monitor, Move, Position, Source, Store

log = logging.getLogger(__name__)


class Positions:
    def __init__(self, source: Source, store: Store, monitor: Monitor, start: int | None) -> None:
        """`start` is the time to read from in a partition with no stored position."""
        self._source = source
        self._store = store
        self._monitor = monitor
        self._start = start
        self._topic_id = ""
        self._stored: dict[int, Position | None] = {}
        """What the store held for each placed partition when it was last read or written."""
        self._ends: dict[int, int] = {}
        """Where each partition ended when it was last placed."""

    @property
    def settled(self) -> bool:
        return not self._source.unplaced() and self._source.assignment() <= self._stored.keys()

    def forget(self) -> None:
        """After a batch that was polled and not committed, every partition must be placed again."""
        self._stored.clear()

    def check(self) -> None:
        """Place each partition that is new, or whose stored position is not the one expected:
        another worker moved it, or Redis lost it.
        """
        topic_id = self._source.topic_id()
        if topic_id != self._topic_id:
            self._topic_id = topic_id
            self.forget()
        unplaced, assigned = self._source.unplaced(), self._source.assignment()
        stored = self._store.positions()
        self._stored = {
            partition: position
            for partition, position in self._stored.items()
            if partition in assigned - unplaced and position == stored.get(partition)
        }
        for partition in sorted(assigned - self._stored.keys()):
            self._source.seek(partition, self._offset(partition, stored.get(partition)))
            self._stored[partition] = stored.get(partition)

    def rereading(self, fetched: list[Fetched]) -> bool:
        """Whether some worker may have read any of these messages before."""
        return any(part.offsets[0] < self._ends.get(part.partition, 0) for part in fetched)

    def moves(self, fetched: list[Fetched]) -> list[Move]:
        ends = {part.partition: part.offsets[-1] + 1 for part in fetched}
        return [
            Move(partition, self._stored[partition], Position(self._topic_id, end))
            for partition, end in ends.items()
        ]

    def advance(self, moves: list[Move]) -> None:
        self._stored.update((move.partition, move.new) for move in moves)

    def _offset(self, partition: int, stored: Position | None) -> int:
        first, end = self._source.bounds(partition)
        self._ends[partition] = end
        if stored is None:
            return first if self._start is None else self._source.offset_at(partition, self._start)
        if stored.topic_id != self._topic_id or stored.offset > end:
            log.warning("partition %d is a new or shortened log: reading from its start", partition)
            return first
        if stored.offset < first:
            lost = first - stored.offset
            log.warning("partition %d: Kafka deleted %d offsets that were unread", partition, lost)
            self._monitor.count("offsets_lost", lost)
        return max(stored.offset, first)
