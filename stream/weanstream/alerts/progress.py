"""How far the feed has come, as all the workers of a group see it together."""

import math
import zlib

import msgspec
import numpy as np

from weanstream.alerts.episodes import Activity
from weanstream.alerts.timeline import Integers
from weanstream.ports import Store
from weanstream.settings import SECOND

SETTLE = 5 * SECOND
"""Windows are taken to be complete when none at or before them has changed for this long."""

_CHANGES, _ACTIVITY = "alerts:changes", "alerts:activity"
_NOTHING = np.zeros(0, dtype=np.int64)


class FeedProgress:
    def __init__(self, store: Store) -> None:
        self._store, self._version = store, 0
        self.activity = Activity()
        self.watermark = -math.inf
        """The start of the earliest window, of any event, that may still be filling."""

    def advance(self, changed: Integers, now: int) -> None:
        """Add the starts of windows that have just changed, and catch up with the other workers."""
        while not self._note_changes(changed, now):
            pass
        while not self._note_activity(changed, now):
            pass

    def hold(self, now: int) -> None:
        """Keep the watermark where it is: a pause in reading does not make windows complete."""
        self._note_changes(_NOTHING, now)
        if self.watermark < math.inf:
            self._note_changes(np.array([int(self.watermark)]), now)

    def _note_changes(self, changed: Integers, now: int) -> bool:
        version, stored = self._store.document(_CHANGES)
        earlier = msgspec.json.decode(stored or b"[]", type=list[tuple[int, int]])
        changes = [(time, start) for time, start in earlier if abs(now - time) < SETTLE]
        if len(changed):
            first = int(changed.min())
            changes = [*((time, start) for time, start in changes if start < first), (now, first)]
        self.watermark = min((start for _, start in changes), default=math.inf)
        new = msgspec.json.encode(changes)
        return not len(changed) or self._store.swap_document(_CHANGES, version, new, now)

    def _note_activity(self, changed: Integers, now: int) -> bool:
        if self._store.document_versions([_ACTIVITY]).get(_ACTIVITY, 0) != self._version:
            self._version, stored = self._store.document(_ACTIVITY)
            steps = np.frombuffer(zlib.decompress(stored) if stored else b"", "<i8")
            self.activity = Activity(steps.cumsum())
        grown = self.activity.including(changed)
        if grown is self.activity:
            return True
        packed = zlib.compress(np.diff(grown.starts, prepend=0).astype("<i8").tobytes(), 1)
        if not self._store.swap_document(_ACTIVITY, self._version, packed, now):
            return False
        self.activity = grown
        return True
