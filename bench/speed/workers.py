"""One worker against Quix Streams, and its latency at a steady rate."""

import json
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import polars as pl

from bench.speed.group import Group, broker
from bench.speed.tools import (
    MB,
    STREAMS,
    lines,
    peak_memory,
    peer,
    repeated,
    row,
    stream,
    table,
)
from tests.servers import Server
from weanstream.settings import DAY, HOUR
from weanstream.text.bundled import bundled_models

CLIENTS = ("confluent", "kafka-python")
_LATENCY_RATE, _LATENCY_SECONDS = 10_000, 15
_TICK = 0.005


class Quix(Server):
    def __init__(self, group: Group) -> None:
        super().__init__()
        topics = (group.input.name, group.posts.name, group.events.name)
        thesaurus = str(bundled_models() / "thesaurus.tsv")
        self._command = [*peer("quix_pipeline"), broker().address, *topics, thesaurus]

    def command(self) -> list[str]:
        return self._command

    def ready(self) -> bool:
        return True


def against_quix(data: Path, scratch: Path) -> None:
    table("One worker", "Quix, posts/s", "Client", "Posts/s", "Ratio", "Memory", "Redis per post")
    for name in STREAMS:
        posts = stream(data, name)
        with Group() as group:
            group.send(posts, key="event")
            group.enter_context(Quix(group))
            theirs = group.drain(len(posts))
        for client in CLIENTS:
            with Group() as group:
                group.send(posts)
                empty = group.redis_bytes()
                worker = group.start(client)
                ours = group.drain(len(posts))
                row(
                    name,
                    f"{theirs:,.0f}",
                    client,
                    f"{ours:,.0f}",
                    f"{ours / theirs:.1f}x",
                    f"{peak_memory(worker.pid) / MB:.0f} MB",
                    f"{group.redis_cpu() / len(posts) * 1e6:.1f} µs, "
                    f"{(group.redis_bytes() - empty) / len(posts):.0f} B",
                )


def latency(data: Path, scratch: Path) -> None:
    """One event with a full day's network, so that the largest refreshes run meanwhile."""
    table("Latency", "Posts/s", "Post p50", "Post p99", "Event p99", "Refreshes")
    texts = stream(data, STREAMS[1]).select("text", event=pl.lit("hot"))
    for client in CLIENTS:
        with Group() as group:
            now, history = int(time.time() * 1000), 200_000
            day = now - DAY + HOUR + pl.col("number") * (DAY - 2 * HOUR) // history
            group.send(repeated(texts, 0, history).with_columns(created_at=day))
            worker = group.start(client)
            group.drain(history)
            refreshes = worker.metric("refreshes_total")

            live = repeated(texts, history, _LATENCY_RATE * _LATENCY_SECONDS)
            sent = _send_steadily(group, live.with_columns(created_at=now), _LATENCY_RATE)
            group.drain(history + len(live))
            posts, events = _delays(group, live["id"].to_list(), sent)
            row(
                client,
                f"{_LATENCY_RATE:,}",
                *(f"{delay:.0f} ms" for delay in np.percentile(posts, [50, 99])),
                f"{np.percentile(events, 99):.0f} ms",
                f"{worker.metric('refreshes_total') - refreshes:.0f}",
            )


def _send_steadily(group: Group, posts: pl.DataFrame, rate: float) -> np.ndarray:
    """Returns when each post was produced, in milliseconds."""
    keys, values = posts["id"].to_list(), lines(posts)
    sent, done, began = np.zeros(len(keys)), 0, time.time()
    while done < len(keys):
        time.sleep(_TICK)
        due = min(len(keys), int((time.time() - began) * rate))
        sent[done:due] = time.time() * 1000
        group.produce(keys[done:due], values[done:due])
        done = due
    return sent


def _delays(group: Group, ids: list[str], sent: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """To each post's record, and to the first event record that counts as many posts."""
    stamps = {message.key(): message.timestamp()[1] for message in group.posts.read()}
    to_post = np.array([stamps[f"post:{each}".encode()] for each in ids]) - sent
    revisions = defaultdict(list)
    for message in group.events.read():
        if (record := json.loads(message.value()))["type"] == "event":
            revisions[record["window_start"]].append((record["revision"], message.timestamp()[1]))
    counts, times = np.array(sorted(revisions[max(revisions)])).T
    return to_post, times[np.searchsorted(counts, np.arange(1, len(ids) + 1))] - sent
