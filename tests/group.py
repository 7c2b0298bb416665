"""Whole workers on the in-memory log, stepped by hand, with outages if asked for."""

import json
import random

from tests.building import NOON, engine_for, message, post
from tests.feeds import QUAKE, chatter, news
from weanstream.errors import UnavailableError
from weanstream.pipeline.engine import Engine
from weanstream.ports import Ports
from weanstream.runtime.memory_log import MemoryLog
from weanstream.runtime.memory_monitor import MemoryMonitor
from weanstream.runtime.worker import Worker
from weanstream.settings import MINUTE, SECOND, Outputs, Progress, Windows
from weanstream.state.memory import MemoryStore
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


def merged_group(**options):
    """Two hashtags that seem apart at first, until people tell the same news under both."""
    group = Group(**options)
    group.send(chatter(500) + [post(f"a{n}", f"#为灾区祈福#{n}", event=None) for n in range(6)])
    group.send(news("b", QUAKE, 12, hashtags=["东海强震"]))
    group.send(news("d", QUAKE, 60, hashtags=["东海强震", "东海强震", "为灾区祈福"]))
    return group
