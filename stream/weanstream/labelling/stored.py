"""A group's labels, as one document for each event. Documents outlive every retention."""

from collections.abc import Callable, Sequence
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from weanstream.errors import StateError, UnavailableError, WeanstreamError
from weanstream.ports import Store
from weanstream.posts.ids import digest
from weanstream.records import LABELS

PREFIX = "labels:"
MOST_LABELS, MOST_EVENTS = 2_000, 1_000
"""In an event, and with labels in a group."""

_FORMAT = 1
_TRIES = 20

_Vector = Annotated[list[float], Meta(min_length=len(LABELS), max_length=len(LABELS))]


class FullError(WeanstreamError):
    pass


class Label(Struct, frozen=True):
    """It keeps its post, which the group will forget, and what the model made of it at the time."""

    id: str
    time: int | None
    text: str
    given: str
    labelled_by: str
    drawn: bool
    drawn_from: int | None
    guess: str
    vector: _Vector
    probabilities: _Vector


class EventLabels(Struct):
    event: str
    labels: list[Label]
    format: int = _FORMAT


def document_name(event: str) -> str:
    return PREFIX + digest(event.encode())


def decode(value: bytes) -> EventLabels:
    try:
        found = msgspec.json.decode(value, type=EventLabels)
    except msgspec.DecodeError as error:
        raise StateError("an event's stored labels are damaged") from error
    if found.format != _FORMAT:
        raise StateError("an event's labels were stored by a later release; upgrade this one")
    return found


def document_names(store: Store) -> list[str]:
    return sorted(name for name in store.document_versions() if name.startswith(PREFIX))


def change_labels(
    store: Store, event: str, change: Callable[[list[Label]], Sequence[Label]], now: int
) -> None:
    """`change` may be called again, if someone else has written meanwhile."""
    name = document_name(event)
    for _ in range(_TRIES):
        version, value = store.document(name)
        labels = list(change(decode(value).labels if value else []))
        if len(labels) > MOST_LABELS:
            raise FullError(f"an event holds at most {MOST_LABELS:,} labels")
        if labels and not value and len(document_names(store)) >= MOST_EVENTS:
            raise FullError(f"a group holds labels for at most {MOST_EVENTS:,} events")
        new = msgspec.json.encode(EventLabels(event, labels)) if labels else None
        if store.swap_document(name, version, new, now):
            return
    raise UnavailableError("The store", "too many others are labelling this event; try again")
