"""What the runtime needs from a log, a store and a monitor. It must not know who provides them.

Any call may raise `UnavailableError`. A write that raised may or may not have happened, so every
write is safe to repeat. Times are milliseconds since the epoch, and always come from the caller.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import polars as pl

from weanstream.fingerprint import Fingerprint
from weanstream.pipeline.changes import Changes


@dataclass(frozen=True)
class Fetched:
    """Consecutive committed messages of one partition. Offsets rise, with gaps."""

    partition: int
    offsets: list[int]
    timestamps: list[int]
    values: list[bytes | None]


class Source(Protocol):
    """One member of a consumer group on the input topic. Used by one thread."""

    def poll(self, limit: int, timeout: float) -> list[Fetched]:
        """Up to `limit` messages, as soon as there are any. Unplaced partitions yield none."""

    def assignment(self) -> set[int]: ...

    def unplaced(self) -> set[int]:
        """Partitions that were assigned, or fell outside their log, since their last `seek`."""

    def seek(self, partition: int, offset: int) -> None:
        """Read from `offset` next. Does nothing if the partition is no longer assigned."""

    def bounds(self, partition: int) -> tuple[int, int]:
        """The log's first offset and the one after its last, as the broker has them now."""

    def offset_at(self, partition: int, time: int) -> int:
        """The first offset stamped at or after `time`, or the log's end."""

    def topic_id(self) -> str:
        """Asked of the broker. It changes when the topic is deleted and made again."""

    def commit(self, offsets: Mapping[int, int]) -> None:
        """Tell lag monitors the next offsets. It neither waits nor fails."""

    def lag(self) -> int:
        """Messages not yet polled from the assigned partitions, without asking the broker."""

    def close(self) -> None: ...


class Sink(Protocol):
    """A producer, shared by threads."""

    def publish(self, topic: str, keys: Sequence[bytes], values: Sequence[bytes]) -> dict[int, str]:
        """Wait until every message is acknowledged or refused for being what it is (too large).

        Returns the reason for each refused one, by its index.
        """

    def close(self) -> None: ...


class Position(NamedTuple):
    """The next offset to read in a partition."""

    topic_id: str
    offset: int


class Move(NamedTuple):
    partition: int
    old: Position | None
    new: Position


class Refresh(NamedTuple):
    """A leased refresh: what the event's network was when the lease began."""

    event: str
    version: str
    grown: int
    added: bytes | None
    """The block of rows that came since the last refresh, if extending by them is enough."""


class StateView(Protocol):
    """Reads a group's state. Shared by threads."""

    def layout(self) -> Fingerprint | None:
        """What the state was built with, or None if there is no state."""

    def events(self, limit: int | None = None) -> list[str]:
        """Event names, hottest first: by recent volume, with negative posts counting most."""

    def timelines(self, events: Sequence[str], last: int | None = None) -> pl.DataFrame:
        """WINDOWS, by event and start: all, or the `last` that end at the event's newest post."""

    def samples(self, wanted: Mapping[str, Sequence[int]]) -> pl.DataFrame:
        """SAMPLES of each event's windows with these starts."""

    def facets(self, event: str) -> pl.DataFrame:
        """FACETS (`platform` and `category`), over the time that the event has been stored."""

    def network_rows(self, events: Sequence[str]) -> pl.DataFrame:
        """The rows of each event's network window, as `network.slices.ROWS`."""

    def versions(self, events: Sequence[str]) -> list[str]:
        """A token for each event's word emotions, which changes with them. Empty if it has none."""

    def words(self, events: Sequence[str]) -> pl.DataFrame:
        """WORDS, from each event's latest refresh."""

    def some_words(self, wanted: Mapping[str, Sequence[str]]) -> pl.DataFrame:
        """Those WORDS that are among the ones wanted of each event."""

    def edges(self, event: str) -> pl.DataFrame:
        """EDGES: the strongest, from the event's latest refresh."""

    def alert_states(self, events: Sequence[str] | None = None) -> dict[str, bytes]:
        """The alert state of these events, or of all, where they have one."""


class Store(StateView, Protocol):
    """Writes a group's state. Each write is atomic."""

    def claim(self, layout: Fingerprint) -> None:
        """Record the layout, or raise `StateError` if the group has another."""

    def positions(self) -> dict[int, Position]: ...

    def seen(self, ids: Sequence[str]) -> list[bool]: ...

    def commit(
        self, moves: Sequence[Move], changes: Changes, now: int, repeats: Sequence[str] = ()
    ) -> bool:
        """Apply a batch whole, or refuse it whole if a position has moved or an id is known.

        `repeats` are the ids left out as already counted. It also refuses if it has lost one.
        """

    def lease_windows(self, now: int, until: int, limit: int) -> pl.DataFrame:
        """Changed WINDOWS, which no one else is given before `until`."""

    def release_windows(self, windows: pl.DataFrame, now: int) -> None:
        """Clear the marks of published windows, unless they have changed again."""

    def lease_refreshes(self, now: int, until: int, rows: int) -> list[Refresh]:
        """Due refreshes, oldest first, until their networks hold about so many rows."""

    def finish_refreshes(
        self, leases: Sequence[Refresh], words: pl.DataFrame, edges: pl.DataFrame, now: int
    ) -> None:
        """Store WORDS and EDGES for each event whose version is still the lease's.

        They replace what the event had; but under a lease with `added`, its words are updated.
        """

    def swap_alert_state(
        self, event: str, old: bytes | None, new: bytes, letters: Sequence[bytes], now: int
    ) -> bool:
        """If the state is still `old`, set it and queue the letters, each of which is unique."""

    def lease_letters(self, now: int, until: int, limit: int) -> list[bytes]:
        """Queued letters that are due, oldest first."""

    def settle_letter(self, letter: bytes, retry_at: int | None) -> None:
        """Forget a letter, or make it due again at `retry_at`."""

    def take_turn(self, name: str, now: int, until: int) -> bool:
        """True for one caller in the group; then False for that name before `until`."""

    def sweep(self, before: int) -> bool:
        """Expire some windows whose last arrival was before then. True if more are waiting."""


class Monitor(Protocol):
    """Where a worker's figures go. `runtime.metrics` lists the names."""

    def count(self, name: str, amount: float = 1) -> None: ...

    def observe(self, name: str, value: float) -> None: ...

    def level(self, name: str, value: float) -> None: ...
