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
from weanstream.files.follow import Follower
from weanstream.pipeline.engine import Engine
from weanstream.pipeline.stories import UNNAMED
from weanstream.ports import Ports
from weanstream.posts.ids import digest
from weanstream.runtime.backlog import with_stories
from weanstream.runtime.embedded import NullSink, PostQueue
from weanstream.runtime.health import Health
from weanstream.runtime.journal import Journal
from weanstream.runtime.journalled import JournalledStore
from weanstream.runtime.metrics import PrometheusMonitor
from weanstream.runtime.worker import Worker, wall_clock
from weanstream.settings import Outputs, Progress
from weanstream.web.views import Views

log = logging.getLogger(__name__)


def state_folder(paths: Sequence[Path]) -> Path:
    """One for each set of paths. It is not among the files, which may be shared or read-only."""
    names = sorted(ascii(str(path.resolve())) for path in paths)
    return Path(typer.get_app_dir("weanstream"), digest("\n".join(names).encode()))


class EmbeddedWorker:
    """Making one counts all that the files hold."""

    def __init__(
        self,
        follower: Follower,
        engine: Engine,
        lifetimes: Progress,
        receivers: Mapping[str, Receiver],
        state: Path,
    ) -> None:
        self._follower, self._engine = follower, engine
        self._queue, self.monitor = PostQueue(), PrometheusMonitor()
        rules = [
            (watch.name, watch.any, watch.all, watch.none) for watch in engine.watchlist.watches
        ]
        self._store = JournalledStore(
            Journal(state / "journal.sqlite"), digest(ascii(rules).encode())
        )
        self.views = Views(self._store, lambda _: engine.model, wall_clock)
        self.remarks = self._read()
        ports = Ports(self._queue, NullSink(), self._store, self.monitor)
        self._worker = Worker(ports, engine, "files", Outputs(), lifetimes, receivers)
        self._catch_up()

    def _read(self) -> list[str]:
        with progress("Reading"):
            posts, remarks = self._follower.opening()
            self._queue.add(with_stories(posts, self._engine.assigner, self._store, wall_clock()))
        return remarks

    def _catch_up(self) -> None:
        """Alerts are judged only once every window is whole."""
        tasks, total = self._worker.tasks, self._queue.bounds(0)[1]
        # Dated back, so that the windows have settled by now and their alerts need not wait.
        counted_at = wall_clock() - 2 * SETTLE
        with progress("Scoring", total) as advance:
            while tasks["consume"].step(counted_at) and self._queue.lag():
                advance(total - self._queue.lag())
        self._store.resume(wall_clock())
        with progress("Finding alerts"):
            while tasks["publish"].step(counted_at + SETTLE):
                pass
            tasks["publish"].step(wall_clock())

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
        for posts, remarks in self._follower.follow(stop):
            self._store.expect(posts.filter(UNNAMED))
            self._queue.add(posts)
            for remark in remarks:
                log.warning("%s", remark)
