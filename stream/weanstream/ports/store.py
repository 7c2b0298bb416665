"""Writing a group's state, by job. Each write is atomic."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import polars as pl

from weanstream.fingerprint import Fingerprint
from weanstream.pipeline.changes import Changes
from weanstream.ports.views import StateView


class Position(NamedTuple):
    """The next offset to read in a partition."""

    topic_id: str
    offset: int


class Move(NamedTuple):
    partition: int
    old: Position | None
    new: Position


class ClosedWindowsError(Exception):
    """A batch has posts for windows whose ids have expired, so they could be repeats."""

    def __init__(self, windows: Sequence[tuple[str, int]]) -> None:
        super().__init__(f"{len(windows)} windows are closed")
        self.windows = pl.DataFrame(windows, {"event": pl.String, "start": pl.Int64}, orient="row")


class NetworkSize(NamedTuple):
    """What the refresh policy knows of an event's network."""

    event: str
    rows: int
    grown: int
    """Rows that came or left since the last refresh."""
    extended: int
    """Rows folded in since the last whole solve."""
    firing: bool


class Refresh(NamedTuple):
    """A leased refresh: what the event's network was when the lease began."""

    event: str
    version: str
    grown: int
    added: bytes | None
    """The block of rows that came since the last refresh, if extending by them is enough."""


class Ledger(Protocol):
    """Counts each post once in each of its events."""

    def claim(self, fingerprint: Fingerprint) -> None:
        """Record the fingerprint, or raise `StateError` if the group has another."""

    def positions(self) -> dict[int, Position]: ...

    def counted(self, ids: Sequence[str]) -> pl.DataFrame:
        """COUNTED, for those of the ids that have been counted within the retention."""

    def commit(
        self, moves: Sequence[Move], changes: Changes, now: int, known: pl.DataFrame | None = None
    ) -> bool:
        """Apply a batch whole, or refuse it whole.

        It is refused if a position has moved, or if `known` is no longer what `counted` gives for
        the batch's ids. It raises `ClosedWindowsError` rather than add to a closed window.
        """

    def sweep(self, before: int, totals_before: int) -> bool:
        """Close some windows whose last arrival was `before`: their ids and samples go, and with
        an event's last its network. Drop the totals of older ones. True if more are waiting.
        """


class WindowQueue(Protocol):
    def lease_windows(self, now: int, until: int, limit: int) -> pl.DataFrame:
        """Changed WINDOWS, which no one else is given before `until`."""

    def release_windows(self, windows: pl.DataFrame, now: int) -> None:
        """Clear the marks of published windows, unless they have changed again."""

    def window_counts(self, events: Sequence[str]) -> list[int]:
        """How many windows each has, which is what its whole timeline costs to read."""


class RefreshQueue(Protocol):
    def lease_refreshes(self, now: int, until: int, rows: int) -> list[Refresh]:
        """Due refreshes, as `state.policy` picks them, which hold about so many rows."""

    def finish_refreshes(
        self, leases: Sequence[Refresh], words: pl.DataFrame, edges: pl.DataFrame, now: int
    ) -> None:
        """Store WORDS and EDGES for each event whose version is still the lease's.

        They replace what the event had; but under a lease with `added`, its words are updated.
        """


class Pool(Protocol):
    """The blocks of `pipeline.pool`, numbered in order. Commits add them, and the oldest go once
    there are more than POOL_BYTES, or in a sweep."""

    def pool_end(self) -> int:
        """The number that the next block will have."""

    def pool(self, first: int) -> tuple[int, int, list[bytes]]:
        """The oldest block's number; the later of that and `first`; and the blocks from there."""


class Outbox(Protocol):
    def swap_alert_state(
        self,
        event: str,
        old: bytes | None,
        new: bytes,
        messages: Sequence[bytes],
        now: int,
        firing: bool | None = None,
    ) -> bool:
        """If the state is still `old`, set it and queue the messages, each of which is unique.

        `firing` says whether the event now has an alert firing. None leaves that as it was.
        """

    def lease_outbox(self, now: int, until: int, limit: int) -> list[bytes]:
        """Queued messages that are due, oldest first."""

    def settle_outbox(self, message: bytes, retry_at: int | None) -> None:
        """Forget a message, or make it due again at `retry_at`."""


class Coordination(Protocol):
    def try_lock(self, name: str, now: int, until: int) -> bool:
        """True for one caller in the group; then False for that name before `until`."""

    def swap_document(self, name: str, version: int, value: bytes | None, now: int) -> bool:
        """If the document still has that version, replace it, or with None delete it."""


class Store(StateView, Ledger, WindowQueue, RefreshQueue, Pool, Outbox, Coordination, Protocol):
    pass
