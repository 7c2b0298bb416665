"""`weanstream serve FILES`: a worker and the page in one process, over files that keep changing."""

import logging
import signal
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import typer

from weanstream.alerts.dispatcher import Receiver
from weanstream.alerts.progress import SETTLE
from weanstream.cli.terminal import progress
from weanstream.files.follow import Follower, News
from weanstream.pipeline.engine import Engine
from weanstream.ports import Ports
from weanstream.posts.ids import digest
from weanstream.runtime.embedded import NullSink, PostQueue
from weanstream.runtime.health import Health
from weanstream.runtime.journal import JournalledStore
from weanstream.runtime.metrics import PrometheusMonitor
from weanstream.runtime.worker import Worker, wall_clock
from weanstream.settings import Outputs, Progress
from weanstream.state.memory import MemoryStore
from weanstream.web.views import Views

log = logging.getLogger(__name__)


def state_folder(paths: Sequence[Path]) -> Path:
    """One for each set of paths. It is not among the files, which may be shared or read-only."""
    names = sorted(ascii(str(path.resolve())) for path in paths)
    return Path(typer.get_app_dir("weanstream"), digest("\n".join(names).encode()))


class EmbeddedWorker:
    def __init__(
        self,
        follower: Follower,
        engine: Engine,
        lifetimes: Progress,
        receivers: Mapping[str, Receiver],
        state: Path,
    ) -> None:
        self._follower, self._queue, self.monitor = follower, PostQueue(), PrometheusMonitor()
        self._store = JournalledStore(state / "alerts.sqlite") if receivers else MemoryStore()
        ports = Ports(self._queue, NullSink(), self._store, self.monitor)
        self._worker = Worker(ports, engine, "files", Outputs(), lifetimes, receivers)
        self.views = Views(self._store, lambda _: engine.model, wall_clock)

    def open(self) -> list[str]:
        """Count what the files hold now, and judge it only when it is whole. Gives the remarks."""
        with progress("Reading"):
            remarks = self._enqueue(self._follower.opening())
        tasks, total = self._worker.tasks, self._queue.bounds(0)[1]
        # Dated back, so that the windows have settled by now and their alerts need not wait.
        counted_at = wall_clock() - 2 * SETTLE
        with progress("Scoring", total) as advance:
            while tasks["consume"].step(counted_at) and self._queue.lag():
                advance(total - self._queue.lag())
        if isinstance(self._store, JournalledStore):
            self._store.restore(wall_clock())
        with progress("Finding alerts"):
            while tasks["publish"].step(counted_at + SETTLE):
                pass
            tasks["publish"].step(wall_clock())
        return remarks

    def run(self, serve: Callable[[], None], stop_serving: Callable[[], None]) -> None:
        """Until `serve` returns. A failure of the worker stops it, and is raised."""
        stop = Event()
        # So that `kill` lets a message under way be noted as sent, as Ctrl-C does.
        signal.signal(signal.SIGTERM, lambda *_: stop_serving())
        with ThreadPoolExecutor(2) as threads:
            running = [
                threads.submit(self._follow, stop),
                threads.submit(self._worker.run, stop, Health(self.monitor)),
            ]
            for each in running:
                each.add_done_callback(lambda _: stop_serving())
            try:
                serve()
            finally:
                stop.set()
        for each in running:
            each.result()

    def _follow(self, stop: Event) -> None:
        for news in self._follower.follow(stop):
            for remark in self._enqueue(news):
                log.warning("%s", remark)

    def _enqueue(self, news: News) -> list[str]:
        self._queue.add(news.posts)
        return news.remarks
