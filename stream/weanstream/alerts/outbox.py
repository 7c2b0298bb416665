"""An alert record on its way to one place. It names a receiver, and never holds its URL."""

from collections.abc import Iterable

import msgspec
from msgspec import Struct

from weanstream.alerts import Alert
from weanstream.settings import HOUR

FORMAT = 1
GIVE_UP = 2 * HOUR
"""How long a receiver is tried. The alert topic is tried until it answers."""

Ticket = tuple[str | None, str, int]


class Letter(Struct, frozen=True):
    receiver: str | None  # None is the alert topic
    alert: Alert
    queued: int
    format: int = FORMAT

    @property
    def ticket(self) -> Ticket:
        """Its entry in the event's state, by which couriers keep the event's letters in order."""
        return self.receiver, f"{self.alert.id}:{self.alert.state}", self.queued


def unexpired(tickets: Iterable[Ticket], now: int) -> list[Ticket]:
    """A ticket whose letter was lost must not hold up the others for ever."""
    return [ticket for ticket in tickets if now - ticket[2] < GIVE_UP]


def encode_letter(letter: Letter) -> bytes:
    return msgspec.json.encode(letter)


def decode_letter(stored: bytes) -> Letter | None:
    """None if it is damaged or of another format."""
    try:
        letter = msgspec.json.decode(stored, type=Letter)
    except msgspec.DecodeError:
        return None
    return letter if letter.format == FORMAT else None
