"""Format 1, as written by the release that had it, taken to format 2."""

import json
import os
import subprocess
import sys
from itertools import count
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch
from uuid import uuid4

import pytest
import redis

from tests.alerting import START, WINDOW, texts
from tests.building import engine_for, message, post
from weanstream.errors import UnavailableError
from weanstream.ports import Ports, Position
from weanstream.runtime.memory_log import MemoryLog
from weanstream.runtime.memory_monitor import MemoryMonitor
from weanstream.runtime.worker import Worker
from weanstream.settings import DAY, MINUTE, Outputs, Progress, Redis
from weanstream.state.redis import open_store

RELEASE = "cdf8adf"
NOW = START + 6 * WINDOW
EVENT = "青禾镇停水"
POSTS = [
    *(
        post(f"{window}-{n}", text, START + window * WINDOW, EVENT, platform="微博")
        for window, angry in enumerate([0, 0, 0, 27])
        for n, text in enumerate(texts(30, angry))
    ),
    *(post(n, time=START - n * WINDOW, event=f"话题{n % 2}", category=f"类:{n}") for n in range(3)),
    post("ahead", time=NOW + DAY, event="将来", platform="抖音"),
    post("last", "明天开会", START, EVENT),
]
EVENTS = sorted({each["events"][0] for each in POSTS})


def dump(client, group):
    prefix = f"weanstream:{group}:".encode()
    return {key.removeprefix(prefix): client.dump(key) for key in client.scan_iter(prefix + b"*")}


@pytest.fixture(scope="module")
def client(redis_url):
    with redis.Redis.from_url(redis_url) as client:
        yield client


@pytest.fixture(scope="module")
def old(redis_url, client, tmp_path_factory):
    """A running worker of that release. An alert is undelivered, and a window unpublished."""
    folder, group, here = tmp_path_factory.mktemp("release"), uuid4().hex, Path(__file__).parent
    archive = ["git", "archive", "-o", folder / "release.tar", RELEASE, "stream", "models"]
    subprocess.run(archive, cwd=here.parents[1], check=True)
    subprocess.run(["tar", "xf", "release.tar"], cwd=folder, check=True)
    messages = [message(each | {"events": each["events"][0]}) for each in POSTS]
    (folder / "posts").write_bytes(b"\n".join(messages))
    with subprocess.Popen(
        [sys.executable, here / "format_1_worker.py", redis_url, group, folder / "posts", str(NOW)],
        env=os.environ | {"PYTHONPATH": str(folder / "stream")},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as process:
        held = json.loads(process.stdout.readline())
        yield SimpleNamespace(process=process, group=group, held=held, keys=dump(client, group))
        process.kill()


@pytest.fixture
def restore(old, client, redis_url):
    """Makes a copy of its state, and gives a way to open that."""

    def copy():
        group = uuid4().hex
        for name, value in old.keys.items():
            client.restore(f"weanstream:{group}:".encode() + name, 0, value)
        return lambda: open_store(Redis(redis_url, group=group))

    return copy


def upgrade(store):
    """As `consume` does, with no flag."""
    ours = engine_for().fingerprint("posts")
    ours.require_compatible(store.stored_fingerprint())
    store.switch_model(ours)
    return store


def assert_whole(store, held):
    windows = store.timelines(EVENTS)
    samples = store.samples(dict.fromkeys(EVENTS, windows["start"].to_list()))
    found = {
        "events": store.events()[:-1],
        "windows": windows.rows(),
        "splits": [row for event in EVENTS for row in store.splits(event).rows()],
        "samples": sorted(samples["id"]),
        "rows": len(store.network_rows(EVENTS)),
        "words": sorted(store.words(EVENTS).select("event", "word").rows()),
        "alerts": {event: state.decode() for event, state in store.alert_states().items()},
    }
    assert json.loads(json.dumps(found)) == held
    assert store.cells(EVENT).select("start", "value", "posts").rows() == [(None, "微博", 120)]
    assert len(store.counted([each["id"] for each in POSTS])) == len(POSTS)
    assert store.positions() == {0: Position("first", len(POSTS))}
    assert (store.firing(), store.search(["将"]).events) == ([EVENT], ["将来"])
    assert store.lease_windows(NOW + DAY, NOW + DAY, 9)["posts"].to_list() == [31]
    assert len(store.lease_outbox(NOW + DAY, NOW + DAY, 9)) == 1
    assert [lease.event for lease in store.lease_refreshes(NOW + DAY, NOW + DAY, 999)] == [EVENT]


def test_nothing_is_lost_wherever_the_first_worker_is_killed(old, restore):
    for steps in count(1):
        opened = restore()
        killed = opened()
        run, left = killed.connection.run, iter(range(steps))

        def dying(*arguments, run=run, left=left, **named):
            next(left)
            return run(*arguments, **named | {"work": 1})

        with patch.object(killed.connection, "run", dying):
            try:
                upgrade(killed)
            except StopIteration:
                with pytest.raises(UnavailableError, match="migrates it"):
                    opened().fingerprint()
            else:
                break
        assert_whole(upgrade(opened()), old.held)
    assert steps > 15
    assert_whole(killed, old.held)


@pytest.mark.parametrize("full", [False, True])
def test_all_of_it_expires_even_in_a_full_redis(restore, client, full):
    store = restore()()
    client.config_set("maxmemory", int(full))
    try:
        store.claim(store.stored_fingerprint())
        store.release_windows(store.lease_windows(NOW + DAY, NOW + DAY, 9), NOW)
        store.settle_outbox(*store.lease_outbox(NOW + DAY, NOW + DAY, 9), None)
        assert not store.sweep(NOW + DAY, NOW + DAY)
    finally:
        client.config_set("maxmemory", 0)
    left = {key.rpartition(b":")[2] for key in client.scan_iter(store.connection.prefix + "*")}
    assert left == {b"layout", b"positions", b"watermarks", b"alerts", b"turns"}


def test_old_ids_count_as_seen_in_every_event_and_then_their_windows_close(restore):
    store, log, monitor = upgrade(restore()()), MemoryLog(1), MemoryMonitor()
    ports = Ports(log.source("posts", "g"), log, store, monitor)
    tasks = Worker(ports, engine_for(), "posts", Outputs(), Progress(), {}).tasks
    for each in (POSTS[0], POSTS[1] | {"events": ["别的"]}, post("new", "[怒]", START, EVENT)):
        log.append("posts", 0, b"", message(each))
    tasks["consume"].step(NOW + 6 * DAY)
    tasks["publish"].step(NOW + 7 * DAY + 10 * MINUTE)
    log.append("posts", 0, b"", message(POSTS[0]))
    tasks["consume"].step(NOW + 8 * DAY)
    assert store.timelines([EVENT, "别的"])["posts"].to_list() == [32, 30, 30, 30]
    assert [monitor.figures[name] for name in ("posts", "duplicates", "late_posts")] == [1, 2, 1]


def test_the_old_worker_stops_without_writing_from_the_first_step_on(old, client, redis_url):
    store = open_store(Redis(redis_url, group=old.group))
    run = store.connection.run
    with patch.object(store.connection, "run", lambda *a, **k: run(*a, **k | {"work": 0}) and 0):
        store.claim(store.stored_fingerprint())
    before = dump(client, old.group)
    stopped = json.loads(old.process.communicate(b"\n")[0])
    assert "has format 2" in stopped["consume"]
    assert dump(client, old.group) == before
    assert_whole(upgrade(store), old.held)
