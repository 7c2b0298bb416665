"""`weanstream serve`."""

from dataclasses import dataclass
from pathlib import Path

import typer

from weanstream.cli.options import Config
from weanstream.errors import SettingError
from weanstream.settings import Redis, setting
from weanstream.web.access import Access

_MOST_METRIC_EVENTS = 1_000


@dataclass(frozen=True)
class Serving:
    model: Path | None = setting(None, "The workers' --model, if they have one.")
    lexicon: Path | None = setting(None, "The workers' --lexicon, if they have one.")
    metric_events: int = setting(50, "How many events have metrics, besides the watched ones.")

    def __post_init__(self) -> None:
        if not 0 <= self.metric_events <= _MOST_METRIC_EVENTS:
            raise SettingError(f"--metric-events must be from 0 to {_MOST_METRIC_EVENTS}")


def serve(access: Access, redis: Redis, serving: Serving, config: Config) -> None:
    """Serve a group's page, its read-only JSON API and its per-event metrics.

    The method and the window are the group's own.
    """
    from contextlib import suppress

    from weanstream.errors import UnavailableError
    from weanstream.runtime.worker import wall_clock
    from weanstream.state.redis import open_store
    from weanstream.watchlist import parse_watchlist
    from weanstream.web.app import build_app
    from weanstream.web.scorers import Scorers
    from weanstream.web.server import PageServer
    from weanstream.web.views import Views

    watched = [watch.name for watch in parse_watchlist(config).watches]
    server = PageServer(access)
    store, scorers = open_store(redis), Scorers(serving.model, serving.lexicon)
    # A wrong --model stops the start. A Redis that is away does not: the page says so instead.
    with suppress(UnavailableError):
        if fingerprint := store.fingerprint():
            scorers(fingerprint)
    typer.echo(f"Serving group {redis.group} at {server.url}", err=True)
    server.run(build_app(Views(store, scorers, wall_clock), access, watched, serving.metric_events))
