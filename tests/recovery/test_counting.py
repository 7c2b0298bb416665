"""Repeats, late posts, expiry and a full Redis, through a worker whose clock the test moves."""

import json
from itertools import count
from uuid import uuid4

import pytest

from tests.alerting import START, WINDOW, texts
from tests.building import NOON, NOW, engine_for, message, post
from tests.servers import RedisServer
from weanstream.errors import UnavailableError
from weanstream.ports import Ports
from weanstream.runtime.memory_log import MemoryLog
from weanstream.runtime.memory_monitor import MemoryMonitor
from weanstream.runtime.worker import Worker
from weanstream.settings import DAY, HOUR, MINUTE, SECOND, Outputs, Progress, Redis
from weanstream.state.memory import MemoryStore
from weanstream.state.redis import open_store


class Group:
    def __init__(self, store, now=NOW, retention=HOUR):
        self.store, self.log, self.monitor, self.now = store, MemoryLog(1), MemoryMonitor(), now
        ports = Ports(self.log.source("posts", "g"), self.log, store, self.monitor)
        progress = Progress(retention=retention)
        self.tasks = Worker(ports, engine_for("prior"), "posts", Outputs(), progress, {}).tasks

    def send(self, posts):
        for each in posts:
            self.log.append("posts", 0, b"", message(each))
        self.tasks["consume"].step(self.now)

    def wait(self, time=2 * SECOND):
        self.now += time
        while self.tasks["publish"].step(self.now):
            pass

    def records(self, kind):
        return [r for r in map(json.loads, self.log.values("emotions")) if r["type"] == kind]

    def sizes(self):
        windows = self.store.timelines(self.store.events())
        return dict(windows.group_by("event").sum().select("event", "posts").rows())

    def figures(self):
        return [self.monitor.figures[name] for name in ("posts", "duplicates", "late_posts")]


@pytest.fixture(params=["memory", "redis"])
def group(request):
    if request.param == "memory":
        return Group(MemoryStore())
    return Group(open_store(Redis(request.getfixturevalue("redis_url"), group=uuid4().hex)))


@pytest.mark.parametrize("arrival", ["one batch", "two batches", "overlapping batches"])
def test_a_post_that_two_keywords_found_counts_in_both_events(group, arrival):
    first = [post(n, event="甲") for n in range(100)]
    second = [post(n, event="乙") for n in range(20, 120)]
    # A backlog is read in overlapping batches, of which the first holds a thousand.
    between = [post(f"x{n}", "", event="丙") for n in range(3_000 * arrival.startswith("over"))]
    batches = [first, second] if arrival == "two batches" else [first + between + second]
    for batch in [*batches, first + second]:
        group.send(batch)

    assert (group.sizes()["甲"], group.sizes()["乙"]) == (100, 100)
    latest = {record["id"]: record["events"] for record in group.records("post")}
    assert [latest[each] for each in ("0", "50", "119")] == [["甲"], ["甲", "乙"], ["乙"]]
    assert group.figures() == [120 + len(between), 280, 0]
    assert not group.monitor.figures["batches_refused"]


def test_a_copy_that_names_no_event_is_only_a_duplicate(group):
    group.send([post(1), post(1, event=None), post(2, "#大桥#", event=None)])
    group.send([post(1, event=None), post(2, "#大桥#", event=None)])
    assert (group.sizes(), len(group.records("post"))) == ({"暴雨": 1, "_other": 1}, 2)


def test_a_record_that_was_overtaken_is_published_again_with_all_its_events(group, monkeypatch):
    rival, publish = Group(group.store), group.log.publish

    def overtaken(*arguments):
        monkeypatch.setattr(group.log, "publish", publish)
        # The rival reads another partition, so it moves no position of ours.
        monkeypatch.setattr(group.store, "commit", lambda _, *rest: commit([], *rest))
        rival.send([post(1, event=["甲", "乙"])])
        monkeypatch.setattr(group.store, "commit", commit)
        return publish(*arguments)

    commit = group.store.commit
    monkeypatch.setattr(group.log, "publish", overtaken)
    group.send([post(1, event="甲")])
    group.send([])
    assert [sorted(r["events"]) for r in group.records("post")] == [["甲"], ["乙", "甲"]]
    assert group.sizes() == {"甲": 1, "乙": 1}


@pytest.mark.parametrize("silence", [2 * HOUR, 91 * DAY])
def test_no_total_is_lowered_doubled_or_overwritten_after_the_retention(group, silence, caplog):
    early = [post(n, platform="微博") for n in range(500)] + [post("lone", event="大桥")]
    group.send(early)
    group.wait()
    group.wait(silence)
    published = group.records("event")
    group.send([post(f"late{n}", platform="微博") for n in range(30)] + [post("x", event="大桥")])
    group.send(early + [post(f"new{n}", time=NOON + DAY, platform="微博") for n in range(50)])
    group.wait()

    assert [r["revision"] for r in group.records("event")[len(published) :]] == [50]
    kept = 550 if silence < DAY else 50
    assert group.sizes()["暴雨"] == group.store.splits("暴雨")["posts"].sum() == kept
    assert "late29" in {record["id"] for record in group.records("post")}
    assert group.figures() == [551, 0, 532]
    assert caplog.text.count("too late to be told from repeats") == 1


def test_late_posts_in_one_event_do_not_keep_anothers_samples_and_ids(group):
    numbers, starts = count(), [NOW + n * WINDOW for n in range(24)]
    for place, start in enumerate(starts):
        late = [post(next(numbers), time=old, event="别的") for old in starts[:place]]
        group.send([post(f"own{place}", time=start), *late])
        group.wait(WINDOW)
    held = HOUR // WINDOW + 1
    assert group.store.samples({"暴雨": starts})["start"].to_list() == starts[-held:]
    assert len(group.store.counted([f"own{n}" for n in range(24)])) == held
    assert group.sizes() == {"暴雨": 24, "别的": next(numbers)}


def test_the_batch_that_fills_redis_still_alerts_and_expires():
    with RedisServer() as server:
        group = Group(open_store(Redis(server.url)), START + 5 * WINDOW, 10 * MINUTE)
        group.send(
            post(f"{window}-{n}", text, START + window * WINDOW)
            for window, angry in enumerate([0, 0, 0, 27])
            for n, text in enumerate(texts(30, angry))
        )
        server.client().config_set("maxmemory", 1)
        with pytest.raises(UnavailableError, match="maxmemory"):
            group.send([post("refused")])
        group.wait()
        group.tasks["deliver"].step(group.now)
        group.store.settle_outbox(b"a message that is put off", group.now)
        group.wait(11 * MINUTE)

        assert group.records("alert")[0]["samples"]
        assert len(group.records("event")) == 4
        assert group.store.counted(["0-0"]).is_empty()
