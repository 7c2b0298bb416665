"""Workers on the in-memory adapters, with a fault possible before and after every call to a port.

A schedule is fixed by its seed. `python -m tests.recovery.simulation 0 5000` runs those seeds.
"""

import copy
import json
import logging
import random
import sys
from collections import Counter
from concurrent.futures import Future
from functools import cache

import polars as pl

from tests.building import NOON, NOW, engine_for, frame, message, post
from weanstream.errors import UnavailableError
from weanstream.pipeline.engine import Engine
from weanstream.ports import Ports
from weanstream.records import floor_time
from weanstream.runtime.consumer import Consumer
from weanstream.runtime.memory_log import MemoryLog
from weanstream.runtime.memory_monitor import MemoryMonitor
from weanstream.runtime.publish import Publisher
from weanstream.runtime.refresh import Refresher
from weanstream.settings import MINUTE, Outputs, Progress
from weanstream.state.memory import MemoryStore

PARTITIONS = 3
FAULTS = ("crash", "outage", "rebalance", "overtaken", "lost writes")
POSTS = [
    post(n, time=NOON + n % 3 * 5 * MINUTE, event=["甲", "乙", ["甲", "乙"], "甲"][n % 4])
    for n in range(16)
]


class Crash(BaseException):
    pass


@cache
def quick_engine():
    """The real engine, less reading the same sixteen texts again in every schedule."""
    observed = engine_for().observe(frame(POSTS))

    class Remembering(Engine):
        def observe(self, posts):
            return observed[posts["id"].cast(pl.Int64)].with_columns(posts["row", "events"])

    return Remembering(engine_for().model, engine_for().windows)


class Faulty:
    """A port whose every call may be interrupted, before it runs or before its reply arrives."""

    def __init__(self, port, worker):
        self._port, self._worker = port, worker

    def __getattr__(self, name):
        def call(*arguments):
            if name == "poll":
                arguments = (self._worker.world.chance.randint(3, 12), 0)
            self._worker.world.disturb(self._worker, f"before {name}")
            result = getattr(self._port, name)(*arguments)
            self._worker.world.disturb(self._worker, f"after {name}")
            return result

        if name == "lag":
            # As if the log were far longer, so that a worker reads ahead.
            return lambda: self._port.lag() * 500
        return getattr(self._port, name) if name in {"assignment", "unplaced"} else call


class Threads:
    """Runs a call at once or only when its result is asked for. One never asked for runs some
    time later, as a commit under way when its worker fails does.
    """

    def __init__(self, world):
        self._world = world

    def submit(self, function, *arguments):
        future = Future()

        def run():
            if not future.running() and not future.done():
                future.set_running_or_notify_cancel()
                try:
                    future.set_result(function(*arguments))
                except (Crash, UnavailableError) as error:
                    future.set_exception(error)

        future.result = lambda: run() or Future.result(future, 0)
        if self._world.chance.random() < 0.5:
            run()
        else:
            self._world.stragglers.append(run)
        return future


class Worker:
    def __init__(self, world):
        self.world = world
        self.source = world.log.source("posts", "group")
        self.busy = False
        faulty = (Faulty(port, self) for port in (self.source, world.log, world.store))
        ports, engine = Ports(*faulty, MemoryMonitor()), quick_engine()
        self.consume = Consumer(
            ports, engine, engine.fingerprint("posts"), Outputs(), threads=Threads(world)
        ).step
        self.publish = Publisher(ports, engine, "emotions", Progress()).step
        self.refresh = Refresher(ports.store, engine, ports.monitor).step

    def step(self, task):
        self.busy = True
        try:
            return task(self.world.now)
        except UnavailableError:
            return True
        except Crash:
            self.world.replace(self)
            self.world.workers.remove(self)
            return True
        finally:
            self.busy = False


class World:
    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.log, self.store, self.now = MemoryLog(PARTITIONS), MemoryStore(), NOW
        self.risk = self.chance.choice([0.02, 0.06, 0.12])
        self.faults = Counter()
        self.stragglers = []
        self.saved = self._snapshot()
        self.workers = [Worker(self), Worker(self)]

    def _snapshot(self):
        return copy.deepcopy({k: v for k, v in vars(self.store).items() if k != "_lock"})

    def replace(self, worker):
        self.log.remove(worker.source)
        self.workers.append(Worker(self))

    def disturb(self, worker, place):
        if self.chance.random() >= self.risk:
            return
        fault = self.chance.choice(FAULTS)
        self.faults[fault, place] += 1
        if fault == "crash":
            raise Crash
        if fault == "outage":
            raise UnavailableError("a server", "simulated")
        if fault == "lost writes":
            vars(self.store).update(copy.deepcopy(self.saved))
            return
        if fault == "rebalance":
            # The worker is not told: it goes on as a zombie, beside its successor.
            self.replace(worker)
        self.step()

    def step(self):
        self.now += self.chance.choice([10, 500, 3_000, 11_000])
        if idle := [worker for worker in self.workers[-4:] if not worker.busy]:
            worker = self.chance.choice(idle)
            tasks = [worker.consume] * 6 + [worker.publish] * 3 + [worker.refresh]
            worker.step(self.chance.choice(tasks))

    def run(self):
        """Posts arrive shuffled, some twice or once for each event, among unreadable messages."""
        whole = [each for each in POSTS if each not in POSTS[2::8]]
        parted = [each | {"events": [event]} for each in POSTS[2::8] for event in each["events"]]
        copies = whole + parted + self.chance.sample(POSTS, 5)
        values = [message(each) for each in copies] + [None, b"{"]
        self.chance.shuffle(values)
        while values:
            for _ in range(min(len(values), self.chance.randint(4, 12))):
                self.log.append("posts", self.chance.randrange(PARTITIONS), b"", values.pop())
            for _ in range(3):
                self.step()
                while self.stragglers and self.chance.random() < 0.8:
                    self.stragglers.pop()()
            if self.chance.random() < 0.5:
                self.saved = self._snapshot()
        self.risk, busy = 0, True
        while busy:
            self.now += MINUTE
            busy = sum(worker.step(worker.consume) for worker in self.workers)
        self.now += MINUTE
        self.workers[-1].publish(self.now)

    def check(self):
        expected = Counter(
            (e, floor_time(p["time"], 5 * MINUTE)) for p in POSTS for e in p["events"]
        )
        stored = self.store.timelines(["甲", "乙"]).select("event", "start", "posts").rows()
        assert {row[:2]: row[2] for row in stored} == expected
        assert len(self.store.network_rows(["甲", "乙"])) == expected.total()

        records = [json.loads(value) for value in self.log.values("emotions")]
        assert {r["id"] for r in records if r["type"] == "post"} == {each["id"] for each in POSTS}
        highest = Counter()
        for record in (each for each in records if each["type"] == "event"):
            total = sum(record["emotions"].values()) + record["neutral"]
            assert abs(total - record["revision"]) < 0.01
            key = record["event"], record["window_start"]
            highest[key] = max(highest[key], record["revision"])
        assert [highest[key] for key in sorted(highest)] == [
            expected[key] for key in sorted(expected)
        ]

        letters = [json.loads(value) for value in self.log.values("emotions.dead")]
        assert len({(letter["partition"], letter["offset"]) for letter in letters}) == 2


def simulate(seeds):
    """Returns how often each fault struck at each place."""
    faults = Counter()
    for seed in seeds:
        world = World(seed)
        try:
            world.run()
            world.check()
        except Exception as error:
            error.add_note(f"replay it: python -m tests.recovery.simulation {seed} {seed + 1}")
            raise
        faults += world.faults
    return faults


if __name__ == "__main__":
    logging.disable()
    first, last = map(int, sys.argv[1:])
    struck = simulate(range(first, last))
    print(f"{last - first} schedules held, through {struck.total()} faults of {len(struck)} kinds")
