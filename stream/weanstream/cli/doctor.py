"""`weanstream doctor`."""

import typer

from weanstream.cli.options import Config
from weanstream.settings import Kafka, Outputs, Redis, Scoring, Windows


def doctor(
    kafka: Kafka, redis: Redis, outputs: Outputs, scoring: Scoring, windows: Windows, config: Config
) -> None:
    """Check the brokers, the topics, Redis and the stored state, and say what to change.

    Give it the workers' settings. It changes nothing, and exits with 1 if a worker could not run.
    """
    from weanstream.alerts.receivers import build_receivers
    from weanstream.methods.model import Model
    from weanstream.pipeline.engine import Engine
    from weanstream.runtime.checks import check_kafka, check_redis
    from weanstream.watchlist import parse_watchlist

    build_receivers(parse_watchlist(config))
    fingerprint = Engine(Model.load(scoring), windows).fingerprint(kafka.input_topic)
    findings = [*check_kafka(kafka, outputs), *check_redis(redis, fingerprint)]
    for level, text in findings:
        typer.echo(f"{level:<8}{text}")
    if any(level == "fault" for level, _ in findings):
        raise typer.Exit(1)
