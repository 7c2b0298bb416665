"""What a release stored must open whole in every later one. Never rewrite a released fixture.

`python -m tests.contract.test_stored_formats FOLDER` writes the state for a new format.
"""

import json
import sys
from base64 import b64decode, b64encode
from pathlib import Path
from uuid import uuid4

import polars as pl
import pytest
import redis

from tests.alerting import START, WINDOW, texts
from tests.building import message, post
from tests.servers import RedisServer
from weanstream.alerts.state import decode_state
from weanstream.methods.model import Model
from weanstream.pipeline.engine import Engine
from weanstream.ports import Ports, Position
from weanstream.runtime.memory_log import MemoryLog
from weanstream.runtime.memory_monitor import MemoryMonitor
from weanstream.runtime.worker import Worker
from weanstream.settings import DAY, MINUTE, Outputs, Progress, Redis, Scoring, Windows
from weanstream.state.redis import open_store

FIXTURE = Path(__file__).parents[1] / "fixtures" / "format-1"
NOW = START + 6 * WINDOW
EVENT = "青禾镇停水"
POSTS = [
    post(f"{window}-{n}", text, START + window * WINDOW, EVENT, platform="微博")
    for window, angry in enumerate([0, 0, 0, 27])
    for n, text in enumerate(texts(30, angry))
]
READ = {
    "string": lambda client, key: [client.get(key)],
    "list": lambda client, key: client.lrange(key, 0, -1),
    "set": lambda client, key: sorted(client.smembers(key)),
    "hash": lambda client, key: [
        part for pair in sorted(client.hgetall(key).items()) for part in pair
    ],
    "zset": lambda client, key: [
        part
        for member, score in client.zrange(key, 0, -1, withscores=True)
        for part in (repr(score).encode(), member)
    ],
}
WRITE = {"string": "SET", "list": "RPUSH", "set": "SADD", "hash": "HSET", "zset": "ZADD"}


def worker_on(url, group, folder):
    log, store = MemoryLog(1), open_store(Redis(url, group=group))
    log.topic_ids["posts"] = "fixture"
    for each in POSTS:
        log.append("posts", 0, b"", message(each))
    engine = Engine(Model.load(Scoring(model=folder / "model")), Windows())
    ports = Ports(log.source("posts", group), log, store, MemoryMonitor())
    return log, store, Worker(ports, engine, "posts", Outputs(), Progress(), {}).tasks


def write_state(folder):
    """With an alert firing and undelivered, and one window changed and unpublished."""
    with RedisServer() as server:
        log, _, tasks = worker_on(server.url, "g", folder)
        for number, name in enumerate(["consume", "publish", "refresh"]):
            tasks[name].step(NOW + number * 2_000)
        log.append("posts", 0, b"", message(post("late", "明天开会", START, EVENT)))
        tasks["consume"].step(NOW + 6_000)
        client = redis.Redis.from_url(server.url)
        with (folder / "state.jsonl").open("w", encoding="utf-8") as out:
            for key in sorted(client.keys()):
                kind = client.type(key).decode()
                parts = [b64encode(part).decode() for part in READ[kind](client, key)]
                name = key.decode().removeprefix("weanstream:g:")
                print(json.dumps([WRITE[kind], name, *parts], ensure_ascii=False), file=out)


@pytest.fixture
def restored(redis_url):
    group = uuid4().hex
    with redis.Redis.from_url(redis_url) as client:
        for line in (FIXTURE / "state.jsonl").read_text("utf-8").splitlines():
            command, name, *parts = json.loads(line)
            client.execute_command(command, f"weanstream:{group}:{name}", *map(b64decode, parts))
        yield *worker_on(redis_url, group, FIXTURE), lambda: client.keys(f"weanstream:{group}:*")


def test_format_1_opens_whole(restored):
    _, store, _, _ = restored
    assert store.events() == [EVENT]
    assert store.positions() == {0: Position("fixture", 121)}
    assert store.timelines([EVENT])["posts"].to_list() == [31, 30, 30, 30]
    assert store.cells(EVENT).select("start", "value", "posts").rows() == [(None, "微博", 120)]
    assert store.splits(EVENT).select("value", "posts").rows() == [("微博", 120)]
    assert store.firing() == [EVENT]
    assert sorted(store.samples({EVENT: [START + WINDOW]})["text"]) == sorted(texts(30, 0))
    assert len(store.network_rows([EVENT])) == 121
    assert "物业" in store.words([EVENT])["word"]
    assert len(store.edges(EVENT)) == 60
    assert decode_state(store.alert_states()[EVENT]).firing


def test_a_worker_goes_on_from_format_1_and_expires_all_of_it(restored):
    log, store, tasks, keys = restored
    for each in (post("late"), POSTS[0], post("new", "[怒]", START + WINDOW, EVENT)):
        log.append("posts", 0, b"", message(each))
    for name in ("consume", "deliver"):
        tasks[name].step(NOW + MINUTE)
    for name in ("publish", "refresh"):
        assert tasks[name].step(NOW + 2 * MINUTE) == (name == "refresh")
    found = [json.loads(value) for value in log.values("emotions")]
    assert [record["id"] for record in found if record["type"] == "post"] == ["new"]
    assert [record["posts"] for record in found if record["type"] == "event"] == [31, 31]
    assert [record["emotion"] for record in found if record["type"] == "alert"] == ["anger"]

    store.sweep(NOW + DAY, NOW + DAY)
    lasting = {b"layout", b"positions", b"watermarks", b"locks", b"turns", b"alerts"}
    lasting |= {b"documents", b"changes", b"activity"}
    assert {key.rpartition(b":")[2] for key in keys()} <= lasting


def test_a_format_1_model_scores_as_it_did():
    model = Model.load(Scoring(model=FIXTURE / "model"))
    found = model.probabilities(model.reader.read(pl.Series(["气死我了[怒]", "明天开会"])))
    assert found.max(axis=1) == pytest.approx([0.429, 0.401], abs=1e-3)


if __name__ == "__main__":
    write_state(Path(sys.argv[1]))
