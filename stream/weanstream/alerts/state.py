"""What is remembered of an event's alerts, and its stored form."""

from collections.abc import Sequence
from copy import copy
from datetime import datetime
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from weanstream.alerts.record import Alert
from weanstream.errors import StateError
from weanstream.settings import DAY, SECOND

FORMAT = 2
HISTORY = 40
"""Records kept per event, for the page."""

OrderingKey = tuple[str | None, str, int]
"""A queued message's receiver, record and time."""


class Episode(Struct):
    """An alert that has fired. `level` and `line` are shares of the classifier's probabilities."""

    latest: Alert  # the firing record, with the figures of the last window judged
    start: int
    seen: int  # the last window judged
    level: float
    line: float  # calm is below it
    usual: float  # posts a window, before it fired
    windows: int = 0  # judged since
    paged: bool = False


class Deferral(Struct, frozen=True):
    """The windows from `start` on are still to be judged. They have waited `since` then."""

    start: int
    since: int


class AlertState(Struct):
    """Episodes are kept by subject: an emotion, or `volume`."""

    format: int = FORMAT
    firing: dict[str, Episode] = {}
    lapsed: dict[str, Episode] = {}  # ended by silence, and not since seen to be over
    ended: dict[str, int] = {}  # the window in which the subject last resolved
    history: list[Alert] = []
    deferred: Deferral | None = None
    unsent: list[OrderingKey] = []  # in the order queued

    @property
    def waiting(self) -> bool:
        """Whether it must be judged again even if no window changes."""
        return bool(self.firing or self.deferred)

    def reopened(self) -> "AlertState":
        """A copy to move on, in which nothing is deferred."""
        firing, lapsed = ({s: copy(e) for s, e in d.items()} for d in (self.firing, self.lapsed))
        return replace(self, firing=firing, lapsed=lapsed, ended=dict(self.ended), deferred=None)


class _Version(Struct):
    format: int


def _from_format_1(state: dict[str, Any]) -> AlertState:
    for episode in state["firing"].values():
        episode["usual"] = episode["latest"]["usual_posts"]
    return msgspec.convert(state | {"format": FORMAT}, AlertState)


def decode_state(stored: bytes | None) -> AlertState:
    if stored is None:
        return AlertState()
    try:
        found = msgspec.json.decode(stored, type=_Version).format
        if found == 1:
            return _from_format_1(msgspec.json.decode(stored))
        if found != FORMAT:
            raise StateError(f"an alert state has format {found}, and this version reads {FORMAT}")
        return msgspec.json.decode(stored, type=AlertState)
    except (msgspec.DecodeError, KeyError) as error:
        raise StateError(f"an alert state is damaged ({error}); start a new --group") from None


def encode_state(state: AlertState) -> bytes:
    return msgspec.json.encode(state)


def remember(state: AlertState, alerts: Sequence[Alert]) -> None:
    """Add to the history. The oldest records make room, unless they are still firing."""
    firing = {episode.latest.id for episode in state.firing.values()}
    records = [*state.history, *alerts]
    state.history = [a for a in records[:-HISTORY] if a.id in firing] + records[-HISTORY:]


def state_of(alerts: Sequence[Alert]) -> bytes:
    """A state whose history is these records of one event, for a file's report."""
    return encode_state(AlertState(history=list(alerts)))


def still_firing(alerts: Sequence[Alert]) -> list[Alert]:
    """Of records in order, those that no later one resolves."""
    return [a for a in {alert.id: alert for alert in alerts}.values() if a.state == "firing"]


def firing_now(state: AlertState, now: int) -> set[str]:
    """The ids of unresolved alerts, less those whose last posts are over a day old.

    A replay, or a feed that has stopped, leaves such alerts open, and they say nothing of today.
    """
    stale = set()
    for episode in state.firing.values():
        alert = episode.latest
        length = datetime.fromisoformat(alert.window_end) - datetime.fromisoformat(
            alert.window_start
        )
        if now - episode.seen > DAY + length.total_seconds() * SECOND:
            stale.add(alert.id)
    return {alert.id for alert in still_firing(state.history)} - stale
