"""What the runtime needs from a log, a store and a monitor. It must not know who provides them.

Any call may raise `UnavailableError`. A write that raised may or may not have happened, so every
write is safe to repeat. Times are milliseconds since the epoch, and always come from the caller.
"""

from dataclasses import dataclass

from weanstream.ports.log import Fetched, Monitor, Sink, Source
from weanstream.ports.store import (
    ClosedWindowsError,
    Move,
    NetworkSize,
    Position,
    Refresh,
    Store,
)
from weanstream.ports.views import Document, Matches, StateView

__all__ = [
    "ClosedWindowsError",
    "Document",
    "Fetched",
    "Matches",
    "Monitor",
    "Move",
    "NetworkSize",
    "Ports",
    "Position",
    "Refresh",
    "Sink",
    "Source",
    "StateView",
    "Store",
]


@dataclass(frozen=True)
class Ports:
    source: Source
    sink: Sink
    store: Store
    monitor: Monitor
