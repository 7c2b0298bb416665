"""Driving a `Source` as a worker does."""

from tests.servers import wait_for

CLIENTS = ["kafka-python", "confluent"]


def pairs(count: int, stem: str = "m") -> list[tuple[bytes, bytes]]:
    return [(f"{stem}{n}".encode(), f"{stem}-value-{n}".encode()) for n in range(count)]


def publish(sink, topic: str, messages: list[tuple[bytes, bytes]]) -> dict[int, str]:
    return sink.publish(topic, [key for key, _ in messages], [value for _, value in messages])


def await_unplaced(source, partitions: set[int]) -> None:
    def reached() -> bool:
        assert not [b for b in source.poll(100, 0.05) if b.partition in partitions]
        return source.unplaced() >= partitions

    wait_for(reached, f"partitions {partitions} to be unplaced")


def start_reading(source, partitions: int) -> None:
    await_unplaced(source, set(range(partitions)))
    for partition in range(partitions):
        source.seek(partition, source.bounds(partition)[0])


def take(source, count: int, limit: int = 1000) -> list[tuple[int, int, bytes | None]]:
    """The partition, offset and value of at least `count` messages."""
    taken = []

    def enough() -> bool:
        while batches := source.poll(limit, 0.1):
            assert sum(len(batch.offsets) for batch in batches) <= limit
            for batch in batches:
                rows = zip(batch.offsets, batch.values, batch.timestamps, strict=True)
                taken.extend((batch.partition, offset, value) for offset, value, _ in rows)
        return len(taken) >= count

    wait_for(enough, f"{count} messages")
    return taken
