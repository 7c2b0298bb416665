"""The output topics as a `Sink`."""

from collections.abc import Callable, Sequence

from weanstream.runtime.kafka.clients import Producer, discard

_ROUND = 20_000  # messages in flight at once, which bounds a producer's memory


class KafkaSink:
    """Each call borrows a producer, so no thread waits on another's messages or sees its errors."""

    def __init__(self, connect: Callable[[], Producer]) -> None:
        self._connect = connect
        self._idle: list[Producer] = []

    def publish(self, topic: str, keys: Sequence[bytes], values: Sequence[bytes]) -> dict[int, str]:
        if not values:
            return {}
        try:
            producer = self._idle.pop()
        except IndexError:
            producer = self._connect()
        refused: dict[int, str] = {}
        try:
            for start in range(0, len(values), _ROUND):
                part = slice(start, start + _ROUND)
                for index, reason in _deliver(producer, topic, keys[part], values[part]).items():
                    refused[start + index] = reason
        except BaseException:
            discard(producer.close)  # with whatever it still holds: the caller sends that again
            raise
        self._idle.append(producer)
        return refused

    def close(self) -> None:
        while self._idle:
            discard(self._idle.pop().close)


def _deliver(
    producer: Producer, topic: str, keys: Sequence[bytes], values: Sequence[bytes]
) -> dict[int, str]:
    """A broker refuses whole batches, so send those again by halves until the bad stand alone."""
    refused = producer.send(topic, keys, values)
    if not refused or len(values) == 1:
        return refused
    suspects = sorted(refused)
    middle = len(suspects) // 2
    guilty: dict[int, str] = {}
    for half in filter(None, (suspects[:middle], suspects[middle:])):
        again = _deliver(producer, topic, [keys[i] for i in half], [values[i] for i in half])
        guilty |= {half[index]: reason for index, reason in again.items()}
    return guilty
