"""A refresh after 1% more posts against a cold solve, and the floor under a post's cost."""

import time
from pathlib import Path

import msgspec
import numpy as np
import polars as pl
import rjieba

from bench.speed.tools import POSTS, STREAMS, lines, repeated, row, stream, table
from tests.servers import RedisServer
from weanstream.methods.model import Model
from weanstream.network.words import WordEmotions
from weanstream.pipeline.engine import Engine
from weanstream.posts.decode import decode_messages
from weanstream.records import LABELS
from weanstream.runtime.memory_monitor import MemoryMonitor
from weanstream.runtime.refresh import Refresher
from weanstream.runtime.replay import replay
from weanstream.settings import DAY, HOUR, MINUTE, Redis, Scoring, Windows
from weanstream.state.redis import open_store

_MIDNIGHT = 1_719_763_200_000


def warm_refresh(data: Path, scratch: Path) -> None:
    """Whole refreshes, with their reading from Redis and their writing to it."""
    table("Refresh of one event", "Cold", "After 1% more", "Ratio", "Difference: mean, p99, max")
    engine = Engine(Model.load(Scoring()), Windows())
    texts = stream(data, STREAMS[1]).tail(POSTS).select("text", event=pl.lit("e"))
    dated = _MIDNIGHT + pl.col("number") % 24 * HOUR
    with RedisServer() as server:
        for size in (5_000, 45_000):
            colds, warms = [], []
            for run in range(5):
                store = open_store(Redis(server.url, group=f"g{size}.{run}"))
                store.claim(engine.fingerprint("posts"))
                refresher, now = Refresher(store, engine, MemoryMonitor()), _MIDNIGHT + DAY
                for first, count, times in ((0, size, colds), (size, size // 100, warms)):
                    posts = repeated(texts, first, count).with_columns(created_at=dated)
                    observed = engine.observe(decode_messages(lines(posts)).posts)
                    scored = engine.score(observed, WordEmotions.of())
                    store.commit([], engine.changes(scored, now), now)
                    now, began = now + MINUTE, time.perf_counter()
                    refresher.step(now)
                    times.append((time.perf_counter() - began) * 1000)
            solved = engine.refresh(store.network_rows(["e"])).words
            both = solved.join(store.words(["e"]), on="word")
            gaps = both.select(abs(pl.col(x) - pl.col(f"{x}_right")) for x in LABELS).to_numpy()
            row(
                f"{size:,} posts",
                f"{min(colds):.0f} ms",
                f"{min(warms):.1f} ms",
                f"{min(colds) / min(warms):.1f}x",
                f"{gaps.mean():.4f}, {np.percentile(gaps, 99):.3f}, {gaps.max():.2f}",
            )


def floor(data: Path, scratch: Path) -> None:
    """CPU time for each stage in turn, beside the least that any pipeline must spend."""
    table("CPU per post, µs", "Floor: decode, segment, encode", "Decode", "Read, classify", "Rest")
    engine = Engine(Model.load(Scoring()), Windows())

    def cost(work, batches):
        began = time.process_time()
        results = [work(batch) for batch in batches]
        return (time.process_time() - began) / POSTS * 1e6, results

    def least(batch):
        posts = msgspec.json.Decoder().decode_lines(b"\n".join(batch))
        rjieba.cut("\n".join(post["text"] for post in posts))
        msgspec.json.Encoder().encode_lines(posts)

    def whole(posts):
        for step in replay(engine, posts):
            engine.post_records(step.posts).write_ndjson()
            engine.event_records(step.windows).write_ndjson()

    for name in STREAMS:
        batches = [lines(part) for part in stream(data, name).tail(POSTS).iter_slices(20_000)]
        decode, posts = cost(lambda batch: decode_messages(batch).posts, batches)
        cost(engine.read, posts)  # a word is dearer the first time that it is met
        read, _ = cost(engine.read, posts)
        rest = cost(whole, [pl.concat(posts)])[0] - read
        row(name, *(f"{x:.1f}" for x in (cost(least, batches)[0], decode, read, rest)))
