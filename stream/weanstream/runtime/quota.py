"""How much one poll may return, so that a batch's memory does not depend on what was sent."""

from collections.abc import Iterable

from weanstream.ports import Fetched

POLL_BYTES = 4 << 20
"""Of values, after decompression. The message that crosses it is a poll's last."""


class Quota:
    def __init__(self, messages: int) -> None:
        self._messages, self._bytes = messages, POLL_BYTES

    @property
    def spent(self) -> bool:
        return self._messages <= 0 or self._bytes <= 0

    def take(
        self, partition: int, messages: Iterable[tuple[int, int, bytes | None]]
    ) -> Fetched | None:
        """The offsets, timestamps and values that still fit. It draws no message beyond them."""
        if self.spent:
            return None
        offsets, timestamps, values = [], [], []
        count, room = self._messages, self._bytes
        for offset, timestamp, value in messages:
            offsets.append(offset)
            timestamps.append(timestamp)
            values.append(value)
            count -= 1
            if value:
                room -= len(value)
            if count == 0 or room <= 0:
                break
        self._messages, self._bytes = count, room
        return Fetched(partition, offsets, timestamps, values) if offsets else None
