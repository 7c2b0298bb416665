"""A worker's Prometheus metrics and health checks. The number of series is fixed."""

from collections.abc import Iterable
from socketserver import ThreadingMixIn
from threading import Thread
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server
from wsgiref.types import StartResponse, WSGIEnvironment

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    make_wsgi_app,
)

from weanstream.errors import SettingError
from weanstream.runtime.health import Health
from weanstream.settings import Metrics

COUNTERS = {
    "posts": "Distinct posts counted.",
    "duplicates": "Posts whose id had already been counted.",
    "posts_dated_ahead": "Posts dated over an hour ahead, which raise no alerts.",
    "posts_dated_long_ago": "Posts older than `max_age` when read, whose alerts page nobody.",
    "late_posts": "Posts that came too late to be told from repeats, and are in no total.",
    "dead_letters": "Inputs set aside with a reason.",
    "event_records": "Event records published.",
    "refreshes": "Event networks propagated and refined.",
    "batches_refused": "Batches read again because the stored position or ids had changed.",
    "offsets_lost": "Offsets that Kafka deleted before they were read.",
    "outages": "Times that a server became unavailable.",
    "alerts": "Alerts fired or resolved.",
    "notifications": "Alerts delivered to receivers.",
    "notification_failures": "Deliveries that failed.",
    "notifications_dropped": "Deliveries given up.",
}
GAUGES = {
    "lag": "Unread messages in this worker's partitions.",
    "partitions": "Partitions assigned to this worker.",
    "waiting": "1 while Kafka or Redis is unavailable.",
}
HISTOGRAMS = {
    "batch_seconds": ("From a poll to its commit.", Histogram.DEFAULT_BUCKETS),
    "refresh_seconds": ("One refresh of the networks that were due.", Histogram.DEFAULT_BUCKETS),
    "story_seconds": ("One round of learning stories.", Histogram.DEFAULT_BUCKETS),
    "refresh_iterations": ("Solver iterations in one refresh.", (1, 2, 3, 5, 10, 30, 100, 1000)),
}


class PrometheusMonitor:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._counters = {
            name: Counter(f"weanstream_{name}", about, registry=registry)
            for name, about in COUNTERS.items()
        }
        self._gauges = {
            name: Gauge(f"weanstream_{name}", about, registry=registry)
            for name, about in GAUGES.items()
        }
        self._histograms = {
            name: Histogram(f"weanstream_{name}", about, registry=registry, buckets=buckets)
            for name, (about, buckets) in HISTOGRAMS.items()
        }

    def count(self, name: str, amount: float = 1) -> None:
        self._counters[name].inc(amount)

    def observe(self, name: str, value: float) -> None:
        self._histograms[name].observe(value)

    def level(self, name: str, value: float) -> None:
        self._gauges[name].set(value)


class _Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True


class _Quiet(WSGIRequestHandler):
    timeout = 10

    def log_message(self, format: str, *args: object) -> None:
        """A scrape every few seconds is not news."""


def serve_metrics(settings: Metrics, monitor: PrometheusMonitor, health: Health) -> WSGIServer:
    """Answers on a thread of its own, until the result is shut down."""
    metrics = make_wsgi_app(monitor.registry)
    checks = {"/healthz": health.not_alive, "/readyz": health.not_ready}

    def app(environ: WSGIEnvironment, respond: StartResponse) -> Iterable[bytes]:
        check = checks.get(environ["PATH_INFO"])
        if check is None:
            return list(metrics(environ, respond))
        problem = check()
        status = "503 Service Unavailable" if problem else "200 OK"
        respond(status, [("Content-Type", "text/plain; charset=utf-8")])
        return [f"{problem or 'ok'}\n".encode()]

    host, port = settings.metrics_host, settings.metrics_port
    try:
        server = make_server(host, port, app, _Server, _Quiet)
    except (OSError, OverflowError) as error:
        raise SettingError(
            f"cannot serve metrics on {host}:{port} ({error}); "
            "choose another --metrics-port, or 0 for none"
        ) from error
    Thread(target=server.serve_forever, args=(0.1,), name="metrics", daemon=True).start()
    return server
