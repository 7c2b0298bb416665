"""A group of workers on a real Kafka and Redis, and what they cost."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cache

import polars as pl
from confluent_kafka import Consumer, TopicPartition

from bench.speed.tools import cpu_seconds, lines
from tests.recovery.processes import Worker
from tests.servers import KafkaServer, RedisServer, wait_for
from tests.servers.topics import Topic, unique

SERVERS = ExitStack()
"""Closed when the benchmark ends."""


@cache
def broker() -> KafkaServer:
    return SERVERS.enter_context(KafkaServer(tuned=True))


@contextmanager
def size_of(topic: Topic) -> Iterator[Callable[[], int]]:
    """Gives a function that counts the topic's messages without reading them."""
    keys = [TopicPartition(topic.name, number) for number in range(topic.partitions())]
    with closing(Consumer(topic.options | {"group.id": "bench"})) as consumer:
        yield lambda: sum(consumer.get_watermark_offsets(key)[1] for key in keys)


class Group(ExitStack):
    """Each has a Redis of its own, with its append-only file on."""

    def __init__(self, partitions: int = 4) -> None:
        super().__init__()
        self.name = unique("bench")
        self.input, self.posts, self.events = (
            Topic(broker().address, f"{self.name}.{end}").create(
                partitions if end == "in" else 4, {"message.timestamp.type": "LogAppendTime"}
            )
            for end in ("in", "posts", "events")
        )
        for topic in (self.input, self.posts, self.events):
            self.callback(topic.delete)
        self.redis = self.enter_context(RedisServer({"appendonly": "yes"}))
        self.state = self.redis.client()
        self.records = self.enter_context(size_of(self.posts))
        self.workers: list[Worker] = []
        # Batches of Java's and kafka-python's default size, as a crawler would write.
        self._producer = self.input.producer(
            linger_ms=2, batch_size=16_384, queue_buffering_max_messages=10**6
        )

    def start(self, client: str, **settings: object) -> Worker:
        worker = Worker(
            kafka=broker().address,
            kafka_client=client,
            redis=self.redis.url,
            group=self.name,
            input_topic=self.input.name,
            output_topic=self.events.name,
            post_topic=self.posts.name,
            **settings,
        )
        self.workers.append(self.enter_context(worker))
        return worker

    def send(self, posts: pl.DataFrame, key: str = "id") -> None:
        self.produce(posts[key].to_list(), lines(posts))
        self._producer.flush()

    def produce(self, keys: list[str], values: list[bytes]) -> None:
        for key, value in zip(keys, values, strict=True):
            self._producer.produce(self.input.name, value, key)
        self._producer.poll(0)

    def await_members(self) -> None:
        wait_for(lambda: len(self.input.members(self.name)) == len(self.workers), "the workers")

    def drain(self, count: int) -> float:
        """Posts a second, from the first post record to the last record of either kind."""
        first = wait_for(self.records, "the first record")
        began = time.perf_counter()
        wait_for(lambda: self.records() >= count and self.settled(), "every record", 900)
        return (count - first) / (time.perf_counter() - began)

    def settled(self) -> bool:
        return not self.state.exists(f"weanstream:{self.name}:changed-windows")

    def worker_cpu(self) -> float:
        return cpu_seconds(*(worker.pid for worker in self.workers))

    def redis_cpu(self) -> float:
        return cpu_seconds(self.redis.pid)

    def redis_bytes(self) -> int:
        return self.state.info("memory")["used_memory"]
