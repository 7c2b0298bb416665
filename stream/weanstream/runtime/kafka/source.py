"""The input topic as a `Source`: which partitions are ours, and where each is being read."""

from collections.abc import Callable, Collection, Mapping

from weanstream.errors import UnavailableError
from weanstream.ports import Fetched
from weanstream.runtime.kafka.clients import discard
from weanstream.runtime.kafka.cluster import Cluster
from weanstream.runtime.kafka.member import Member

Join = Callable[[Callable[[Collection[int]], None]], Member]


class KafkaSource:
    def __init__(self, cluster: Cluster, topic: str, join: Join) -> None:
        self._cluster = cluster
        self._topic = topic
        self._join = join
        self._member: Member | None = None
        self._assignment: set[int] = set()
        self._next: dict[int, int] = {}  # of the placed partitions only
        self._ends: dict[int, int] = {}
        try:
            self._topic_id = cluster.topic_id(topic)
        except UnavailableError:
            cluster.close()
            raise

    def poll(self, limit: int, timeout: float) -> list[Fetched]:
        if self._member is None:
            self._member = self._join(self._assigned)
        try:
            batches = self._member.poll(limit, timeout)
            # One poll can hold both a partition's messages and its loss.
            batches = [batch for batch in batches if batch.partition in self._next]
            self._advance(self._member, batches)
        except UnavailableError:
            self._leave()
            raise
        return batches

    def assignment(self) -> set[int]:
        return set(self._assignment)

    def unplaced(self) -> set[int]:
        return self._assignment - self._next.keys()

    def seek(self, partition: int, offset: int) -> None:
        if self._member is not None and partition in self._assignment:
            self._member.seek(partition, offset)
            self._next[partition] = offset

    def bounds(self, partition: int) -> tuple[int, int]:
        first, self._ends[partition] = self._cluster.bounds(self._topic, partition)
        return first, self._ends[partition]

    def offset_at(self, partition: int, time: int) -> int:
        return self._cluster.offset_at(self._topic, partition, time)

    def topic_id(self) -> str:
        topic_id = self._cluster.topic_id(self._topic)
        if topic_id != self._topic_id:
            # The member may hold messages of the old topic, at offsets that look right.
            self._leave()
            self._topic_id = topic_id
        return topic_id

    def commit(self, offsets: Mapping[int, int]) -> None:
        ours = {partition: offsets[partition] for partition in self._assignment & offsets.keys()}
        if self._member is not None and ours:
            self._member.commit(ours)

    def lag(self) -> int:
        return sum(map(self._behind, self._next))

    def close(self) -> None:
        self._leave()
        self._cluster.close()

    def _advance(self, member: Member, batches: list[Fetched]) -> None:
        for batch in batches:
            self._next[batch.partition] = batch.offsets[-1] + 1
        for partition, offset in self._next.items():
            if (end := member.end(partition)) is not None:
                self._ends[partition] = end
            if not batches and self._behind(partition):
                # Transaction markers and aborted messages take offsets, but are no lag.
                self._next[partition] = max(offset, member.position(partition) or 0)

    def _behind(self, partition: int) -> int:
        return max(self._ends.get(partition, 0) - self._next[partition], 0)

    def _assigned(self, partitions: Collection[int]) -> None:
        self._assignment = set(partitions)
        self._next.clear()

    def _leave(self) -> None:
        member, self._member = self._member, None
        if member is not None:
            discard(member.close)
        self._assigned(())
        self._ends.clear()
