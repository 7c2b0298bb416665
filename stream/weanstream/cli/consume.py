"""`weanstream consume`."""

import logging
from contextlib import ExitStack, closing

from weanstream.cli.options import Config
from weanstream.cli.terminal import log_to_stderr, stop_on_signals
from weanstream.errors import SettingError
from weanstream.settings import Kafka, Metrics, Outputs, Progress, Redis, Scoring, Windows

log = logging.getLogger(__name__)


def consume(
    kafka: Kafka,
    redis: Redis,
    outputs: Outputs,
    scoring: Scoring,
    windows: Windows,
    progress: Progress,
    metrics: Metrics,
    config: Config,
) -> None:
    """Run a worker: posts from Kafka, state in Redis, records back to Kafka.

    Start more with the same --group to share the load. SIGTERM or Ctrl-C stops one cleanly.
    """
    stop = stop_on_signals()
    log_to_stderr()

    from weanstream.alerts.receivers import build_receivers
    from weanstream.methods.model import Model
    from weanstream.pipeline.engine import Engine
    from weanstream.ports import Ports
    from weanstream.runtime.checks import POLICY_UNKNOWN
    from weanstream.runtime.health import Health
    from weanstream.runtime.kafka import ensure_topics, open_sink, open_source
    from weanstream.runtime.metrics import PrometheusMonitor, serve_metrics
    from weanstream.runtime.worker import Worker
    from weanstream.state.redis import open_store
    from weanstream.watchlist import parse_watchlist

    if kafka.input_topic in outputs.topics:
        raise SettingError(f"{kafka.input_topic} cannot be both the input and an output topic")
    watchlist = parse_watchlist(config)
    receivers = build_receivers(watchlist)
    engine = Engine(Model.load(scoring), windows, watchlist)
    monitor = PrometheusMonitor()
    health = Health(monitor)

    with ExitStack() as stack:
        if metrics.metrics_port:
            stack.callback(serve_metrics(metrics, monitor, health).shutdown)
        store = open_store(redis)
        connection = stack.enter_context(closing(store.connection))
        for fault in connection.faults():
            raise SettingError(f"Redis at {connection.address} cannot be used: {fault}")
        if "maxmemory_policy" not in connection.info():
            log.warning("Redis at %s %s", connection.address, POLICY_UNKNOWN)
        fingerprint = engine.fingerprint(kafka.input_topic)
        # Checked before Kafka is touched, and written after: a run that fails changes nothing.
        stored = store.stored_fingerprint() or fingerprint
        fingerprint.require_compatible(stored, progress.switch_model)
        ensure_topics(kafka, [kafka.input_topic, *outputs.topics])
        sink = stack.enter_context(closing(open_sink(kafka)))
        source = stack.enter_context(closing(open_source(kafka, redis.group)))
        if fingerprint.model != stored.model:
            store.switch_model(fingerprint)
            log.warning("group %s has switched from %s", redis.group, stored.model)
        ports = Ports(source, sink, store, monitor)
        worker = Worker(ports, engine, kafka.input_topic, outputs, progress, receivers)
        log.info(
            "group %s is reading %s with %s", redis.group, kafka.input_topic, fingerprint.model
        )
        worker.run(stop, health)
    log.info("stopped")
