"""An event's alerts, as the page marks them."""

from collections.abc import Iterable, Sequence
from datetime import datetime

import numpy as np
from msgspec.structs import asdict

from weanstream.alerts.record import iso
from weanstream.alerts.state import decode_state, firing_now
from weanstream.web.answers import Mark, PlacedMark
from weanstream.web.history import History

_OF_VOLUME = ("surge", "story")
_CLOSEUP_WINDOWS = 18
"""On each side. So few that `History.readable` leaves them as they are."""


def milliseconds(moment: datetime | str) -> int:
    parsed = datetime.fromisoformat(moment) if isinstance(moment, str) else moment
    return round(parsed.timestamp() * 1000)


def marks(stored: bytes | None, now: int) -> list[Mark]:
    """One for each alert in an event's alert state, oldest first."""
    state = decode_state(stored)
    firing, causes = firing_now(state, now), {alert.id: alert.cause for alert in state.history}
    return [
        Mark(
            id=alert.id,
            kind=alert.kind,
            emotion=alert.emotion,
            firing=alert.id in firing,
            start=alert.window_start,
            value=alert.posts if alert.kind in _OF_VOLUME else alert.share,
            baseline=alert.usual_posts if alert.kind in _OF_VOLUME else alert.baseline,
            posts=alert.posts,
            since=alert.since,
            end=alert.window_end,
            cause=causes[alert.id],
        )
        for alert in state.history
        if alert.state == "firing"
    ]


def all_marks(states: Iterable[bytes], now: int) -> list[Mark]:
    """Of a story and those that it took in."""
    return sorted((mark for state in states for mark in marks(state, now)), key=lambda m: m.start)


def placed(mark: Mark, history: History) -> PlacedMark:
    """A thin event's alert pools windows, so its figures go back as far as its posts do."""
    start, end = milliseconds(mark.start), milliseconds(mark.end)
    earlier = history.between(-np.inf, end)[::-1]
    enough = earlier.starts[np.cumsum(earlier.posts - earlier.tallies[:, 1]) >= mark.posts]
    first = min(start, int(enough[0])) if len(enough) else start
    margin = _CLOSEUP_WINDOWS * history.length
    closeup = iso(min(first, milliseconds(mark.since)) - margin), iso(end + margin)
    return PlacedMark(**asdict(mark), first=iso(first), closeup=closeup)


def compared(alerts: Sequence[Mark], id: str) -> tuple[int, int] | None:
    """The stretch whose baseline an alert has. One that resumed after a silence kept its first."""
    subjects = {mark.id: (mark.kind, mark.emotion, mark.baseline) for mark in alerts}
    for mark in alerts:
        if mark.id == id or (mark.cause == "quiet" and subjects[mark.id] == subjects.get(id)):
            return milliseconds(mark.since), milliseconds(mark.end)
    return None


def focus(shown: History, alerts: Sequence[Mark]) -> int:
    """The bucket of the newest alert, preferring one that is firing; else the busiest."""
    for mark in sorted(alerts, key=lambda mark: mark.firing)[::-1]:
        raised = milliseconds(mark.start)
        if shown.start <= raised < shown.end:
            return int(shown.starts.searchsorted(raised, side="right")) - 1
    return int(shown.posts.argmax())
