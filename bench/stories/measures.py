"""Each measure prints a Markdown table. Times are CPU time, but for the latency."""

import json
import subprocess
import tempfile
import time
from pathlib import Path
from threading import Event, Thread

import polars as pl

from bench.speed.tools import peer, row, table
from bench.stories import feeds
from weanstream.methods.model import Model
from weanstream.pipeline.engine import Engine
from weanstream.pipeline.stories import assign_file
from weanstream.ports import Ports
from weanstream.posts.encode import encode_messages
from weanstream.records import POSTS
from weanstream.runtime.health import Health
from weanstream.runtime.memory_log import MemoryLog
from weanstream.runtime.memory_monitor import MemoryMonitor
from weanstream.runtime.replay import replay
from weanstream.runtime.worker import Worker, wall_clock
from weanstream.settings import Outputs, Progress, Scoring, Windows
from weanstream.state.memory import MemoryStore
from weanstream.stories.documents import heads, plain
from weanstream.training.evaluate.stories import measure_stories, story_scores

_SCORES = ("Stories", "Events found", "Untagged: precision", "Recall")
_RATE = 5
"""Posts a second, in a burst."""


def _engine():
    return Engine(Model.load(Scoring()), Windows())


def _posts(feed):
    return pl.concat([POSTS.to_frame(), feed], how="diagonal")


def _cells(scores):
    shares = (scores.found, scores.untagged_precision, scores.untagged_recall)
    return str(scores.stories), *(f"{share or 0:.2f}" for share in shares)


def quality(data: Path) -> None:
    engine = _engine()
    table("Feed", "Posts", *_SCORES, "Largest event: story", "Recall", "Precision")
    for name, build in feeds.FEEDS.items():
        posts = _posts(build(data))
        scores = measure_stories(engine, posts)
        top = scores.by_event[0]
        largest = top.story or "none", f"{top.recall:.2f}", f"{top.precision:.2f}"
        row(name, f"{len(posts):,}", *_cells(scores), *largest)


def _cpu(work) -> float:
    """The least of two runs."""
    times = []
    for _ in range(2):
        began = time.process_time()
        work()
        times.append(time.process_time() - began)
    return min(times)


def _worker(engine):
    log, store = MemoryLog(1), MemoryStore()
    ports = Ports(log.source("posts", "group"), log, store, MemoryMonitor())
    return log, store, Worker(ports, engine, "posts", Outputs(), Progress(), {})


def _send(log, posts):
    for message in encode_messages(posts):
        log.append("posts", 0, b"", message)


def cost(data: Path) -> None:
    """Against the same posts, each already naming the event that it would be given."""
    engine = _engine()
    table("Feed", "Scoring", "Finding stories", "Added")
    for name in feeds.TIMED:
        posts = _posts(feeds.FEEDS[name](data)).drop("truth")
        named = assign_file(posts, engine.assigner)[0].drop("in_story")
        scoring = _cpu(lambda: [step.windows for step in replay(engine, named)])  # noqa: B023
        finding = _cpu(lambda: assign_file(posts, engine.assigner))  # noqa: B023
        row(name, f"{scoring:.2f} s", f"{finding:.2f} s", f"{finding / scoring:.0%}")


def latency(data: Path) -> None:
    """A worker on the in-memory log and store, with 12,000 texts of chatter to learn from."""
    log, store, worker = _worker(_engine())
    stop, now = Event(), wall_clock()
    thread = Thread(target=worker.run, args=(stop, Health(MemoryMonitor())), daemon=True)
    thread.start()
    chatter = feeds.chatter(data, 15_000)
    _send(log, _posts(chatter.with_columns(time=now - 3_600_000 + pl.int_range(pl.len()) * 240)))
    time.sleep(20)
    table("Burst, with its # marks taken out", "Story", "From its 30th post to its alert")
    topics = feeds.topics(data, 0, tagged=1).drop_nulls("truth")
    topics = topics.with_columns(pl.col("text").str.replace_all("#", " "))
    for topic in feeds.BURSTS:
        known = set(store.firing())
        burst = (
            topics.filter(truth=topic).head(100).with_columns(time=pl.lit(wall_clock(), pl.Int64))
        )
        waiting, began = list(_posts(burst).iter_slices(1)), time.perf_counter()
        while not (new := set(store.firing()) - known - {"_other"}):
            elapsed = time.perf_counter() - began
            if elapsed > 70:
                break
            while waiting and len(burst) - len(waiting) <= elapsed * _RATE:
                _send(log, waiting.pop(0))
            time.sleep(0.05)
        row(topic, " ".join(new) or "none", f"{time.perf_counter() - began - 29 / _RATE:.1f} s")
    stop.set()
    thread.join()


def against_peer(data: Path) -> None:
    """The peer is given threads as their roots, as we are, and its best setting for each feed."""
    engine, command = _engine(), peer("embeddings_hdbscan")
    table("Feed", "Method", *_SCORES, "Largest event: recall", "Precision", "CPU")
    for name, (build, sizes) in feeds.FOR_THE_PEER.items():
        posts = _posts(build(data))
        texts = plain(heads(posts)["text"])
        distinct = texts.unique().sort()
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "texts.json")).write_text(json.dumps(distinct.to_list()))
            runs = json.loads(subprocess.check_output([*command, path, *map(str, sizes)]))
        theirs = []
        for run in runs.values():
            story = texts.replace_strict(distinct, run["clusters"]).replace(-1, None)
            scores = story_scores(posts.with_columns(story=story.cast(pl.String)))
            theirs.append((scores, run["seconds"]))
        ours = measure_stories(engine, posts), _cpu(lambda: assign_file(posts, engine.assigner))  # noqa: B023
        for method, (scores, seconds) in (("ours", ours), ("peer", max(theirs, key=_merit))):
            top = scores.by_event[0]
            largest = f"{top.recall:.2f}", f"{top.precision:.2f}"
            row(name, method, *_cells(scores), *largest, f"{seconds:.2f} s")


def _merit(run) -> float:
    """F1, averaged over the true events."""
    events = run[0].by_event
    return sum(2 * e.recall * e.precision / (e.recall + e.precision or 1) for e in events)
