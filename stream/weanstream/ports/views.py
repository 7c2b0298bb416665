"""Reading a group's state, by job. Shared by threads."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

import polars as pl

from weanstream.fingerprint import Fingerprint


class Matches(NamedTuple):
    total: int
    events: list[str]
    """By trending score. A search that matches very many gives only a thousand or so."""


class Document(NamedTuple):
    version: int = 0
    """It rises with every write. 0 is a document that does not exist."""
    value: bytes | None = None


class EventsView(Protocol):
    """No call here costs the store more as events are added, but for `events` with no limit."""

    def fingerprint(self) -> Fingerprint | None:
        """What the state was built with, or None if there is no state."""

    def events(self, limit: int | None = None, offset: int = 0) -> list[str]:
        """Names by trending score: recent volume, with negative posts counting most."""

    def event_count(self) -> int: ...

    def search(self, terms: Sequence[str]) -> Matches:
        """The events whose names hold every term, in any case."""

    def firing(self) -> list[str]:
        """The events with an alert firing, by trending score."""

    def alert_states(self, events: Sequence[str] | None = None) -> dict[str, bytes]:
        """The alert state of these events, or of all, where they have one."""


class TotalsView(Protocol):
    def timelines(self, events: Sequence[str], last: int | None = None) -> pl.DataFrame:
        """WINDOWS, by event and start: all, or the `last` that end at the event's newest post."""

    def cells(self, event: str, starts: Sequence[int] | None = None) -> pl.DataFrame:
        """The CELLS that split these windows, or all of the event's, by start, dimension, value."""

    def splits(self, event: str) -> pl.DataFrame:
        """SPLITS: those cells added up over time, at a cost that does not grow with it."""

    def samples(self, wanted: Mapping[str, Sequence[int]]) -> pl.DataFrame:
        """SAMPLES of each event's windows with these starts. A closed window has none."""


class NetworksView(Protocol):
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


class DocumentsView(Protocol):
    """Named values that never expire. Whoever writes them bounds their size and number."""

    def document(self, name: str) -> Document: ...

    def document_versions(self, names: Sequence[str] | None = None) -> dict[str, int]:
        """Of these documents, or of all, where they exist. It tells whether a copy is stale."""


class StateView(EventsView, TotalsView, NetworksView, DocumentsView, Protocol):
    pass
