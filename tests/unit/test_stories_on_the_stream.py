import json
import random
from collections import Counter

import pytest

from tests.building import NOON, engine_for, message, post
from tests.feeds import LEAK, QUAKE, chatter, news, replies
from weanstream.errors import UnavailableError
from weanstream.pipeline.engine import Engine
from weanstream.ports import Ports
from weanstream.runtime.memory_log import MemoryLog
from weanstream.runtime.memory_monitor import MemoryMonitor
from weanstream.runtime.worker import Worker
from weanstream.settings import MINUTE, SECOND, Outputs, Progress, Windows
from weanstream.state.memory import MemoryStore
from weanstream.state.stories import StoredCatalog
from weanstream.watchlist import parse_watchlist


class Flaky:
    """A port whose calls fail now and then, before they run or before their reply."""

    def __init__(self, port, group):
        self._port, self._group = port, group

    def __getattr__(self, name):
        def call(*arguments, **named):
            self._group.disturb()
            result = getattr(self._port, name)(*arguments, **named)
            self._group.disturb()
            return result

        return call


class Group:
    def __init__(self, workers=1, config=None, events="stories", store=None, seed=0):
        self.log, self.store, self.now = MemoryLog(2), store or MemoryStore(), NOON + 5 * MINUTE
        self.chance, self.risk = random.Random(seed), 0
        model, watchlist = engine_for().model, parse_watchlist(config or {})
        self.engine = Engine(model, Windows(events=events), watchlist)
        self.workers = [self._worker() for _ in range(workers)]

    def _worker(self):
        source = self.log.source("posts", "group")
        poll = source.poll
        source.poll = lambda limit, _: poll(limit, 0)
        ports = Ports(source, Flaky(self.log, self), Flaky(self.store, self), MemoryMonitor())
        return Worker(ports, self.engine, "posts", Outputs(), Progress(), {})

    def disturb(self):
        if self.chance.random() < self.risk:
            raise UnavailableError("a server", "simulated")

    def send(self, posts, tasks=("consume", "stories"), rounds=1):
        for each in posts:
            self.log.append("posts", self.chance.randrange(2), b"", message(each))
        for _ in range(rounds):
            self.now += 2 * SECOND
            for task in tasks:
                for worker in self.chance.sample(self.workers, len(self.workers)):
                    try:
                        worker.tasks[task].step(self.now)
                    except UnavailableError:
                        continue

    def records(self, kind):
        found = map(json.loads, self.log.values("emotions"))
        return [record for record in found if record["type"] == kind]

    def events(self):
        return {record["id"]: record["events"] for record in self.records("post")}

    def totals(self):
        windows = self.store.timelines(self.store.events())
        return dict(windows.group_by("event").sum().select("event", "posts").rows())


def test_the_posts_that_find_a_story_count_in_it_and_stay_in_other():
    group = Group(workers=2)
    group.send(chatter(300) + news("q", QUAKE, 40))
    group.send(news("later", QUAKE, 10))
    assert group.totals() == {"_other": 340, "岚屿地震": 50}
    events = group.events()
    assert (events["q0"], events["later0"]) == (["_other", "岚屿地震"], ["岚屿地震"])


def test_a_post_sent_again_changes_no_count():
    group, posts = Group(), chatter(300) + news("q", QUAKE, 40)
    group.send(posts)
    before = group.totals()
    group.send(posts + chatter(1, prefix="new"), rounds=2)
    assert group.totals() == before | {"_other": before["_other"] + 1}


def test_a_fast_story_alerts_within_seconds_of_its_thirtieth_post():
    group, tasks = Group(), ("consume", "stories", "publish", "deliver")
    group.send(chatter(300) + news("q", QUAKE, 29), tasks, rounds=5)
    assert not [each for each in group.records("alert") if each["kind"] == "story"]
    group.send(news("last", QUAKE, 1), tasks, rounds=3)
    (alert,) = (each for each in group.records("alert") if each["kind"] == "story")
    assert (alert["event"], alert["posts"]) == ("岚屿地震", 30)
    assert "岚屿" in [word["word"] for word in alert["words"]]


def test_two_stories_that_prove_to_be_one_keep_their_counts_and_a_record_says_so():
    group = Group()
    group.send(chatter(500) + [post(f"a{n}", f"#为灾区祈福#{n}", event=None) for n in range(6)])
    group.send(news("b", QUAKE, 12, hashtags=["东海强震"]))
    assert group.totals().keys() == {"_other", "为灾区祈福", "东海强震"}
    group.send(news("d", QUAKE, 60, hashtags=["东海强震", "东海强震", "为灾区祈福"]))
    assert group.records("merge") == [{"type": "merge", "event": "为灾区祈福", "into": "东海强震"}]
    before = group.totals()
    group.send([post("new", "#为灾区祈福#", event=None), *replies("a0", 2)])
    assert group.totals() == before | {"东海强震": before["东海强震"] + 3}


def test_a_story_is_split_by_hashtag_and_by_thread():
    group = Group()
    group.send(chatter(500) + news("q", QUAKE, 30, hashtags=["岚屿地震", "岚屿地震", "岚屿加油"]))
    group.send([*replies("q1", 4), post("named", "#岚屿加油#", event="别的", root_id="q1")])
    splits = group.store.splits("岚屿地震").select("dimension", "value", "posts").rows()
    assert set(splits) == {
        ("hashtag", "岚屿地震", 20),
        ("hashtag", "岚屿加油", 10),
        ("thread", "q1", 4),
    }
    assert group.store.splits("别的").is_empty()


@pytest.mark.parametrize("events", ["stories", "hashtags"])
def test_a_reply_joins_its_threads_event_once_the_root_has_been_seen(events):
    group = Group(config={"watch": [{"name": "停水", "any": ["停水"]}]}, events=events)
    early = replies("given", 1, prefix="early")
    group.send(early)
    roots = [post("given", event=["甲", "乙"]), post("watched", "又停水了", event=None)]
    group.send(roots + replies("given", 1, prefix="same"))
    deep = post("deep", "是啊", event=None, parent_id="watched-0")
    group.send([*replies("given", 1), *replies("watched", 1), deep])
    found = {id: set(names) for id, names in group.events().items()}
    assert found["early0"] == {"_other"}
    assert found["same0"] == found["given-0"] == {"甲", "乙"}
    assert found["watched-0"] == found["deep"] == {"停水"}


def test_nothing_is_kept_or_learned_when_every_post_names_its_event():
    group = Group()
    group.send([each | {"events": ["甲"]} for each in news("q", QUAKE, 40)])
    assert group.store.pool_end() == 0
    assert StoredCatalog(group.store).current().number == 0


@pytest.mark.parametrize("seed", range(4))
def test_counts_agree_with_the_records_through_faults(seed):
    group = Group(workers=2, seed=seed)
    posts = chatter(200) + news("q", QUAKE, 50) + news("l", LEAK, 50, hashtags=["枫桥泄漏"])
    copies = posts + group.chance.sample(posts, 60)
    group.chance.shuffle(copies)
    group.risk = 0.06
    for start in range(0, len(copies), 60):
        group.send(copies[start : start + 60], rounds=2)
    group.risk = 0
    group.send([], rounds=3)
    events = group.events()
    assert group.totals() == Counter(name for names in events.values() for name in names)
    stories = {id: len(set(names) - {"_other"}) for id, names in events.items()}
    assert max(stories.values()) == 1
    assert all(count for id, count in stories.items() if id[0] != "c")
    assert len(events) == len(posts)
