"""A consumer in a group: kafka-python joins and fetches, and `batches` reads what it fetched.

This overrides parts of the library's private fetcher, so its minor version is pinned.
"""

import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from itertools import dropwhile
from typing import Any

from kafka import (
    ConsumerRebalanceListener,
    KafkaConsumer,
    OffsetAndMetadata,
    TopicPartition,
    errors,
)
from kafka.consumer.fetcher import Fetcher

from weanstream.ports import Fetched
from weanstream.runtime.kafka.batches import Message, batches
from weanstream.runtime.kafka.clients import BATCH_BYTES, METADATA_AGE_MS
from weanstream.runtime.kafka.connection import connect, unavailable
from weanstream.runtime.quota import Quota
from weanstream.settings import Kafka

_SESSION_MS = 10_000
_HEARTBEAT_MS = 1_000  # also how soon a member learns of a rebalance
# A partition that has run dry joins no fetch until the one in flight returns.
_FETCH_WAIT_MS = 100
_FETCH_BYTES = 8 << 20
_ROUND_BYTES = 3 << 20
"""About one batch of short posts. It is shared among the partitions, so that a batch from a backlog
covers the same minutes of each. Otherwise a window would be published once for each partition."""
_LEAST_SHARE = BATCH_BYTES + 1024  # only one partition in a fetch may send a batch above its share
_JOIN_SECONDS = 3
_JOIN_POLL_MS = 100
_CLOSE_MS = 2_000


class _Unread:
    """One partition's part of a fetch, in the place of the library's `PartitionRecords`."""

    def __init__(
        self, fetcher: "_Fetcher", key: TopicPartition, offset: int, data: bytes, aborted: Any
    ) -> None:
        self.topic_partition, self.next_fetch_offset, self.leader_epoch = key, offset, -1
        self.bytes_read = len(data)
        self._fetcher = fetcher
        self._messages: Iterator[Message] | None = self._committed(data, aborted or [])

    def __bool__(self) -> bool:
        return self._messages is not None

    def take(self, _: int) -> list[Fetched]:
        fetched = self._fetcher.quota.take(self.topic_partition.partition, self._messages or ())
        if fetched is None:
            return []
        self.next_fetch_offset = max(self.next_fetch_offset, fetched.offsets[-1] + 1)
        return [fetched]

    def drain(self) -> None:
        self._messages = None
        self._fetcher._on_partition_records_drain(self)

    def _committed(self, data: bytes, aborted: list[Any]) -> Iterator[Message]:
        first = self.next_fetch_offset
        coming = sorted(((each.first_offset, each.producer_id) for each in aborted), reverse=True)
        aborting: set[int | None] = set()
        for batch in batches(data):
            self.leader_epoch = batch.leader_epoch
            while coming and coming[-1][0] < batch.next_offset:
                aborting.add(coming.pop()[1])
            if batch.ends_transaction:
                aborting.discard(batch.transaction)
            elif batch.transaction not in aborting:
                # A fetch begins at the start of a batch.
                yield from dropwhile(lambda message: message[0] < first, batch.messages)
            self.next_fetch_offset = max(first, batch.next_offset)
        self.drain()


class _Fetcher(Fetcher):  # type: ignore[misc]
    """Its records are `Fetched`, and it stops at a `Quota` where the library counts records."""

    quota: Quota

    def PartitionRecords(self, offset: int, key: Any, records: Any, **given: Any) -> _Unread:
        return _Unread(self, key, offset, bytes(records._buffer), given["aborted_transactions"])

    def fetched_records(self, max_records: int, update_offsets: bool = True) -> Any:
        self.quota = Quota(max_records)
        polled, unread = super().fetched_records(max_records, update_offsets)
        # The next fetch waits for a partition that is half read, or that one would fall behind.
        unread = unread or bool(self._next_partition_records)
        # With no backlog it waits for the next poll. Sent now, it would return with the first
        # message to come, and leave those after it waiting for one more batch.
        return polled, unread or (bool(polled) and all(map(self._is_read_out, polled)))

    def _is_read_out(self, key: TopicPartition) -> bool:
        state = self._subscriptions.assignment[key]
        return bool(state.position.offset >= (state.highwater or 0))

    def _append(self, drained: Any, part: _Unread, left: int, update_offsets: bool) -> int:
        super()._append(drained, part, left, update_offsets)
        return left if self.quota.spent else 0


class Member(ConsumerRebalanceListener):  # type: ignore[misc]
    """It reads committed messages, and never picks an offset itself.

    `poll` calls `assigned` with the whole assignment when that changes, and when a position has
    left its log. Every partition then yields nothing until its `seek`.
    """

    def __init__(
        self, settings: Kafka, group: str, assigned: Callable[[Collection[int]], None]
    ) -> None:
        self._settings = settings
        self._assigned = assigned
        self._joining = True
        self._consumer = connect(
            KafkaConsumer,
            settings,
            group_id=group,
            isolation_level="read_committed",
            auto_offset_reset="none",
            enable_auto_commit=False,
            allow_auto_create_topics=False,
            session_timeout_ms=_SESSION_MS,
            heartbeat_interval_ms=_HEARTBEAT_MS,
            metadata_max_age_ms=METADATA_AGE_MS,
            fetch_max_wait_ms=_FETCH_WAIT_MS,
            fetch_max_bytes=_FETCH_BYTES,
            metrics_enabled=False,
        )
        self._consumer._fetcher.__class__ = _Fetcher  # the library takes no fetcher as an option
        self._consumer.subscribe([settings.input_topic], listener=self)

    # The two listeners run on the library's I/O thread while `poll` waits, and must not block.

    def on_partitions_revoked(self, revoked: set[TopicPartition]) -> None:
        # When new partitions begin a join, the library forgets it if that poll ends first, and the
        # member waits for ever. There is no public way to say that a join is still needed.
        self._consumer._coordinator.request_rejoin()
        self._joining = True
        self._assigned(())

    def on_partitions_assigned(self, assigned: set[TopicPartition]) -> None:
        share = max(_LEAST_SHARE, _ROUND_BYTES // max(len(assigned), 1))
        self._consumer._fetcher.config["max_partition_fetch_bytes"] = share
        self._consumer.pause(*assigned)
        for partition in assigned:
            self._consumer.seek(partition, 0)  # never read from, but `poll` fails without one
        self._joining = False
        self._assigned([partition.partition for partition in assigned])

    def poll(self, limit: int, timeout: float) -> list[Fetched]:
        try:
            polled = {} if self._joining else self._consumer.poll(timeout * 1000, limit)
            # The library throws away a join that completes between two polls, so leave no gap.
            deadline = time.monotonic() + _JOIN_SECONDS
            while self._joining and time.monotonic() < deadline:
                self._consumer.poll(_JOIN_POLL_MS)
        except (errors.OffsetOutOfRangeError, errors.LogTruncationError):
            self.on_partitions_assigned(self._consumer.assignment())
            return []
        except (errors.KafkaError, OSError) as error:
            raise unavailable(self._settings, repr(error), self._settings.input_topic) from None
        return [fetched for parts in polled.values() for fetched in parts]

    def seek(self, partition: int, offset: int) -> None:
        self._consumer.seek(self._key(partition), offset)
        self._consumer.resume(self._key(partition))

    def position(self, partition: int) -> int | None:
        """The next offset, past any transaction markers, without asking the broker."""
        try:
            position: int | None = self._consumer.position(self._key(partition), timeout_ms=0)
        except errors.KafkaError as error:
            raise unavailable(self._settings, repr(error), self._settings.input_topic) from None
        return position

    def end(self, partition: int) -> int | None:
        """The log's end as of the latest fetch."""
        end: int | None = self._consumer.highwater(self._key(partition))
        return end

    def commit(self, offsets: Mapping[int, int]) -> None:
        with suppress(errors.KafkaError):
            self._consumer.commit_async(
                {self._key(p): OffsetAndMetadata(offset, "", -1) for p, offset in offsets.items()}
            )

    def close(self) -> None:
        self._assigned = lambda _: None  # a slow close must not disturb the next member
        self._consumer.close(autocommit=False, timeout_ms=_CLOSE_MS)

    def _key(self, partition: int) -> TopicPartition:
        return TopicPartition(self._settings.input_topic, partition)
