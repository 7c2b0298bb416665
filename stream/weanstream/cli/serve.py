"""`weanstream serve`."""

import logging
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from weanstream.cli.labelled import Sheet, given, tell_use
from weanstream.cli.options import Config
from weanstream.cli.terminal import log_to_stderr
from weanstream.errors import SettingError, UnavailableError
from weanstream.posts.options import Reading
from weanstream.settings import Progress, Redis, Scoring, Windows, setting
from weanstream.web.access import Access

_MOST_METRIC_EVENTS = 1_000


@dataclass(frozen=True)
class Serving:
    metric_events: int = setting(50, "How many events have metrics, besides the watched ones.")
    state: Path | None = setting(
        None, "With files: a folder for what a restart needs.  [default: in the user's settings]"
    )

    def __post_init__(self) -> None:
        if not 0 <= self.metric_events <= _MOST_METRIC_EVENTS:
            raise SettingError(f"--metric-events must be from 0 to {_MOST_METRIC_EVENTS}")


def serve(
    access: Access,
    serving: Serving,
    redis: Redis,
    scoring: Scoring,
    windows: Windows,
    progress: Progress,
    reading: Reading,
    config: Config,
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[FILE_OR_FOLDER]...", help="Follow these, with no Kafka or Redis."),
    ] = None,
    labels: Sheet = None,
) -> None:
    """Serve the live page, its JSON API and per-event metrics.

    With files or folders, it scores their posts as they are written, and sends the alerts.
    With none, it shows a group's state in Redis, whose method and window are the group's own.
    """
    from weanstream.runtime.worker import wall_clock
    from weanstream.watchlist import parse_watchlist
    from weanstream.web.app import build_app
    from weanstream.web.server import PageServer

    watchlist = parse_watchlist(config)
    watched = [watch.name for watch in watchlist.watches]
    sheet, server = given(labels), PageServer(access)
    if not files:
        from weanstream.state.redis import open_store
        from weanstream.web.scorers import Scorers
        from weanstream.web.views import Views

        store, scorers = open_store(redis), Scorers(scoring.model, scoring.lexicon)
        # A wrong --model stops the start. A Redis that is away does not: the page says so instead.
        with suppress(UnavailableError):
            if fingerprint := store.fingerprint():
                scorers(fingerprint)
        views = Views(store, scorers, wall_clock)
        views.labels.add_sheet(sheet)
        typer.echo(f"Serving group {redis.group} at {server.url}", err=True)
        tell_use(views.labels, sheet)
        return server.run(build_app(views, access, watched, serving.metric_events))

    from weanstream.alerts.receivers import build_receivers
    from weanstream.cli.following import EmbeddedWorker, state_folder
    from weanstream.files.account import counted
    from weanstream.files.follow import Follower
    from weanstream.files.follow.displaced import Displaced
    from weanstream.methods.model import Model
    from weanstream.pipeline.engine import Engine

    state = serving.state or state_folder(files)
    displaced = Displaced(state / "displaced", reading, progress.totals_retention)
    follower, receivers = Follower(files, reading, displaced), build_receivers(watchlist)
    engine = Engine(Model.load(scoring), windows, watchlist)
    logging.getLogger().addHandler(logging.NullHandler())  # old posts are no cause for warnings yet
    worker = EmbeddedWorker(follower, engine, progress, receivers, state)
    worker.views.labels.add_sheet(sheet)
    events = counted(worker.views.state.event_count(), "event")
    typer.echo("\n".join([f"Following {events} at {server.url}", *worker.remarks]), err=True)
    tell_use(worker.views.labels, sheet)
    log_to_stderr()
    app = build_app(worker.views, access, watched, serving.metric_events, worker.monitor.registry)
    return worker.run(lambda: server.run(app), server.stop)
