"""Plays the story to a real worker on the in-memory adapters, by the story's own clock."""

from threading import Event

from weanstream.pipeline.engine import Engine
from weanstream.ports import Ports
from weanstream.posts.encode import encode_messages
from weanstream.runtime.memory_log import MemoryLog
from weanstream.runtime.memory_monitor import MemoryMonitor
from weanstream.runtime.worker import Worker
from weanstream.settings import MINUTE, SECOND, Outputs, Progress
from weanstream.state.memory import MemoryStore
from weanstream.state.policy import REFRESH_SOONEST
from weanstream.web.demo.story import START, story_posts
from weanstream.web.views import Views

OPENING = START + 277 * MINUTE
"""Where the page comes in: the anger spike is at its height."""

_TOPIC = "posts"
_CATCH_UP = 20 * MINUTE


class LiveStory:
    def __init__(self, engine: Engine) -> None:
        self._untold = story_posts()
        self._now = START
        self._log, store = MemoryLog(), MemoryStore()
        self._source = self._log.source(_TOPIC, "demo")
        ports = Ports(self._source, self._log.sink(), store, MemoryMonitor())
        self._tasks = Worker(ports, engine, _TOPIC, Outputs(), Progress(), {}).tasks
        self.views = Views(store, lambda _: engine.model, lambda: self._now, demo=True)

    def advance(self, time: int) -> None:
        """Send the posts dated before `time`, and let the worker finish with them."""
        while self._now < time:
            self._now = now = min(time, self._now + _CATCH_UP)
            due = self._untold["time"].search_sorted(now)
            posts, self._untold = self._untold[:due], self._untold[due:]
            self._log.publish(_TOPIC, [b""] * due, encode_messages(posts))
            while self._tasks["consume"].step(now) and self._source.lag():
                pass
            for name in ("publish", "refresh", "deliver"):
                self._tasks[name].step(now + REFRESH_SOONEST)

    def play(self, speed: float, stop: Event) -> None:
        """`speed` seconds of the story every second, until it ends."""
        while len(self._untold) and not stop.wait(1):
            self.advance(self._now + round(speed * SECOND))
