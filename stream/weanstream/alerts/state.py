"""What is remembered of an event's alerts, and its stored form."""

from collections.abc import Sequence

import msgspec
from msgspec import Struct

from weanstream.alerts.record import Alert
from weanstream.errors import StateError

FORMAT = 1
HISTORY = 40
"""Records kept per event, for the page."""


class Episode(Struct):
    """An alert that is firing. `level` and `line` are shares of evidence, before correction."""

    latest: Alert  # the firing record, with the figures of the last window judged
    start: int
    seen: int  # the last window judged
    level: float
    line: float  # calm is below it
    paged: bool = False


class AlertState(Struct):
    """Episodes are kept by subject: an emotion, or `volume`."""

    format: int = FORMAT
    firing: dict[str, Episode] = {}
    ended: dict[str, int] = {}  # the window in which the subject last resolved
    history: list[Alert] = []
    touched: int = 0  # by the worker's clock: when a new window was last judged
    unsent: list[tuple[str | None, str, int]] = []  # `Letter.ticket`s, in the order queued


class _Version(Struct):
    format: int


def decode_state(stored: bytes | None) -> AlertState:
    if stored is None:
        return AlertState()
    try:
        if (found := msgspec.json.decode(stored, type=_Version).format) != FORMAT:
            raise StateError(f"an alert state has format {found}, and this version reads {FORMAT}")
        return msgspec.json.decode(stored, type=AlertState)
    except msgspec.DecodeError as error:
        raise StateError(f"an alert state is damaged ({error}); start a new --group") from None


def encode_state(state: AlertState) -> bytes:
    return msgspec.json.encode(state)


def remember(state: AlertState, alerts: Sequence[Alert]) -> None:
    """Add to the history. The oldest records make room, unless they are still firing."""
    firing = {episode.latest.id for episode in state.firing.values()}
    records = [*state.history, *alerts]
    state.history = [a for a in records[:-HISTORY] if a.id in firing] + records[-HISTORY:]


def read_alerts(stored: bytes | None) -> list[Alert]:
    """An event's records, oldest first."""
    return decode_state(stored).history


def state_of(alerts: Sequence[Alert]) -> bytes:
    """A state that `read_alerts` reads as these records of one event, for a file's report."""
    return encode_state(AlertState(history=list(alerts)))


def still_firing(alerts: Sequence[Alert]) -> list[Alert]:
    """Of records in order, those that no later one resolves."""
    return [a for a in {alert.id: alert for alert in alerts}.values() if a.state == "firing"]
