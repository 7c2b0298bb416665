"""Cost as workers and partitions are added, and over a soak of ten times the largest stream."""

import time
from pathlib import Path

import polars as pl
import psutil

from bench.speed.group import Group
from bench.speed.tools import MB, STREAMS, repeated, row, stream, table
from tests.servers import wait_for

_OPENING = 1_719_763_200_000
_CHUNK = 50_000
_SCALE_POSTS = 400_000
_TINY_EVENTS = 100_000
_STAGES = 5


def _live(posts: pl.DataFrame, first: int, count: int, event: pl.Expr) -> pl.DataFrame:
    """Dated as a live stream of 100 posts a second would be."""
    dated = _OPENING + pl.col("number") * 10
    return repeated(posts, first, count).with_columns(created_at=dated, event=event)


def scale(data: Path, scratch: Path) -> None:
    table("CPU per post", "Workers", "Partitions", "Workers, µs", "Redis, µs", "Redis, B")
    threads = stream(data, STREAMS[1])
    for shape, event in (("the stream's events", pl.col("event")), ("one event", pl.lit("hot"))):
        for workers, partitions in ((1, 4), (4, 4), (4, 64)):
            with Group(partitions) as group:
                for _ in range(workers):
                    group.start("confluent")
                group.await_members()
                # Each worker first meets the common words, as one that has run for a while has.
                warming = _CHUNK * workers
                group.send(_live(threads, 0, warming, event))
                group.drain(warming)
                before = group.worker_cpu(), group.redis_cpu(), group.redis_bytes()
                group.send(_live(threads, warming, _SCALE_POSTS, event))
                group.drain(warming + _SCALE_POSTS)
                spent = group.worker_cpu() - before[0], group.redis_cpu() - before[1]
                costs = (f"{seconds / _SCALE_POSTS * 1e6:.1f}" for seconds in spent)
                size = (group.redis_bytes() - before[2]) / _SCALE_POSTS
                row(shape, str(workers), str(partitions), *costs, f"{size:.0f}")


def soak(data: Path, scratch: Path) -> None:
    """Retention is 20 seconds, so that all but the totals expires many times over."""
    table("Soak", "Posts", "Worker", "Redis", "Posts held", "Worker, µs", "Redis, µs")
    threads = stream(data, STREAMS[1])
    stage = -(-10 * len(threads) // _STAGES // _CHUNK) * _CHUNK
    # 500 events are live at a time, and each lasts about five minutes.
    generation = pl.col("number") * (_TINY_EVENTS // 500) // (stage * _STAGES)
    tiny = pl.format("e{}", generation * 500 + pl.col("number") % 500)
    for shape, event in (("one hot event", pl.lit("hot")), ("100,000 tiny events", tiny)):
        with Group() as group:
            worker = group.start("confluent", retention="20s")
            for first in range(0, stage * _STAGES, stage):
                before = group.worker_cpu(), group.redis_cpu()
                for at in range(first, first + stage, _CHUNK):
                    group.send(_live(threads, at, _CHUNK, event))
                    wait_for(lambda g=group, n=at: g.records() >= n - _CHUNK, "the worker")
                group.drain(first + stage)
                spent = group.worker_cpu() - before[0], group.redis_cpu() - before[1]
                row(
                    shape,
                    f"{first + stage:,}",
                    f"{psutil.Process(worker.pid).memory_info().rss / MB:.0f} MB",
                    f"{group.redis_bytes() / MB:.0f} MB",
                    f"{group.state.hlen(f'weanstream:{group.name}:counted'):,}",
                    *(f"{seconds / stage * 1e6:.1f}" for seconds in spent),
                )
            time.sleep(25)
            row(shape, "25 s later", "", f"{group.redis_bytes() / MB:.0f} MB", "", "", "")
