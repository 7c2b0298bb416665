"""An alert record on its way to one place. It names a receiver, and never holds its URL."""

from collections.abc import Iterable

import msgspec
from msgspec import Struct

from weanstream.alerts.record import Alert
from weanstream.alerts.state import AlertState, OrderingKey
from weanstream.settings import HOUR

FORMAT = 1
GIVE_UP = 2 * HOUR
"""How long a receiver is tried. The alert topic is tried until it answers."""


class Message(Struct, frozen=True):
    receiver: str | None  # None is the alert topic
    alert: Alert
    queued: int
    format: int = FORMAT

    @property
    def key(self) -> OrderingKey:
        """Its entry in the event's state, by which dispatchers keep its messages in order."""
        return self.receiver, f"{self.alert.id}:{self.alert.state}", self.queued


def unexpired(keys: Iterable[OrderingKey], now: int) -> list[OrderingKey]:
    """A key whose message was lost must not hold up the others for ever."""
    return [key for key in keys if now - key[2] < GIVE_UP]


def enqueue(
    state: AlertState, addressed: Iterable[tuple[str | None, Alert]], now: int
) -> list[Message]:
    """The messages to store with the state, which now lists them as unsent."""
    messages = [Message(receiver, alert, now) for receiver, alert in addressed]
    state.unsent = unexpired(state.unsent, now) + [message.key for message in messages]
    return messages


def encode_message(message: Message) -> bytes:
    return msgspec.json.encode(message)


def decode_message(stored: bytes) -> Message | None:
    """None if it is damaged or of another format."""
    try:
        message = msgspec.json.decode(stored, type=Message)
    except msgspec.DecodeError:
        return None
    return message if message.format == FORMAT else None
