"""A worker: five tasks, each a `step(now)` run in a loop on its own thread until stopped."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from threading import Event
from time import monotonic, time_ns

from weanstream.alerts.dispatcher import Dispatcher, Receiver
from weanstream.errors import UnavailableError
from weanstream.pipeline.engine import Engine
from weanstream.ports import Ports
from weanstream.runtime.consumer import Consumer
from weanstream.runtime.health import Health
from weanstream.runtime.publish import Publisher
from weanstream.runtime.refresh import Refresher
from weanstream.runtime.stories import StoryLearner
from weanstream.settings import Outputs, Progress
from weanstream.state import policy

_RETRY_SECONDS = 0.5
_FINISH_SECONDS = 5


def wall_clock() -> int:
    return time_ns() // 1_000_000


@dataclass(frozen=True)
class Task:
    step: Callable[[int], bool]
    idle: float = 0
    """Seconds from the start of a step that left no work to the start of the next."""
    rest: float = 0
    """Seconds to wait for each second of work, so that a task leaves the others most of a core."""


class Worker:
    def __init__(
        self,
        ports: Ports,
        engine: Engine,
        input_topic: str,
        outputs: Outputs,
        progress: Progress,
        receivers: Mapping[str, Receiver],
    ) -> None:
        fingerprint = engine.fingerprint(input_topic)
        ports.store.claim(fingerprint)
        consumer = Consumer(ports, engine, fingerprint, outputs, progress.start_time)
        publisher = Publisher(ports, engine, outputs.events, progress)
        dispatcher = Dispatcher(ports.store, ports.sink, outputs.alerts, receivers, ports.monitor)
        learner = StoryLearner(ports, engine, input_topic, outputs)
        self._dispatcher = dispatcher
        self.tasks = {
            "consume": Task(consumer.step),
            "publish": Task(lambda now: publisher.step(now, consumer.behind), idle=0.1),
            "refresh": Task(Refresher(ports.store, engine, ports.monitor).step, idle=0.25, rest=9),
            "stories": Task(learner.step, idle=0.25, rest=5),
            "deliver": Task(dispatcher.step, idle=0.25),
        }

    def run(self, stop: Event, health: Health, clock: Callable[[], int] = wall_clock) -> None:
        """Until `stop` is set, or a task fails with anything but an outage."""
        with ThreadPoolExecutor(len(self.tasks), "weanstream") as pool:
            running = [pool.submit(self._loop, name, stop, health, clock) for name in self.tasks]
            try:
                stop.wait()
            finally:
                stop.set()
        for task in running:
            task.result()
        if not health.not_ready():
            self._finish(clock)

    def _loop(self, name: str, stop: Event, health: Health, clock: Callable[[], int]) -> None:
        task = self.tasks[name]
        try:
            while not stop.is_set():
                began = monotonic()
                try:
                    busy = task.step(clock())
                except UnavailableError as outage:
                    health.report(name, outage)
                    stop.wait(_RETRY_SECONDS)
                else:
                    health.report(name, None)
                    took = monotonic() - began
                    stop.wait(max(0 if busy else task.idle - took, task.rest * took))
        finally:
            stop.set()

    def _finish(self, clock: Callable[[], int]) -> None:
        """Publish the last batch's windows now, since this may be the group's only worker."""
        deadline = monotonic() + _FINISH_SECONDS
        with suppress(UnavailableError):
            self._dispatcher.close(clock())
            publish = self.tasks["publish"].step
            while publish(clock() + policy.PUBLISH_DELAY) and monotonic() < deadline:
                pass
