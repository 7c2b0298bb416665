"""Per-event metrics, read from the group's state at each scrape, so they are exported once."""

from collections.abc import Collection, Iterator

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from weanstream.errors import WeanstreamError
from weanstream.settings import HOUR
from weanstream.web.history import History
from weanstream.web.mixes import total
from weanstream.web.views import Views

BUSIEST = 50

CATALOGUE = {
    "events": ("Events stored.", ()),
    "alerts_firing": ("Alerts firing on all events.", ()),
    "event_share": (
        "A label's share of the event's posts, in the hour up to its newest.",
        ("event", "emotion"),
    ),
    "event_positive_share": ("The positive share over that hour.", ("event",)),
    "event_posts": ("The event's posts that are dated in the last hour.", ("event",)),
    "event_latest_window_timestamp_seconds": ("The start of its newest window.", ("event",)),
    "event_alerts_firing": ("Alerts firing on the event.", ("event",)),
    "state_up": ("1 if the group's state could be read for this scrape.", ()),
}

_Sample = tuple[str, tuple[str, ...], float]


class EventMetrics(Collector):
    """For the `watched` events, and the `busiest` that the page would list first."""

    def __init__(self, views: Views, watched: Collection[str], busiest: int) -> None:
        self._views, self._watched, self._busiest = views, watched, busiest

    def collect(self) -> Iterator[GaugeMetricFamily]:
        samples: list[_Sample]
        try:
            samples = [*self._samples(), ("state_up", (), 1)]
        except WeanstreamError:
            samples = [("state_up", (), 0)]
        families = {
            name: GaugeMetricFamily(f"weanstream_{name}", about, labels=labels)
            for name, (about, labels) in CATALOGUE.items()
        }
        for name, values, value in samples:
            families[name].add_metric(values, value)
        return iter(families.values())

    def _samples(self) -> Iterator[_Sample]:
        state, now = self._views.state, self._views.clock()
        fingerprint = state.fingerprint()
        firing = self._views.firing()
        yield "events", (), state.event_count()
        yield "alerts_firing", (), sum(map(len, firing.values()))
        events = list(dict.fromkeys([*self._views.leading(self._busiest, firing), *self._watched]))
        histories = {}
        if fingerprint:
            estimator = self._views.model_for(fingerprint).estimator
            windows = state.timelines(events, last=-(-HOUR // fingerprint.window))
            histories = History.by_event(windows, fingerprint.window)
        for event in events:
            history = histories.get(event)
            hour = history.between(now - max(HOUR, history.length), now + HOUR) if history else None
            yield "event_posts", (event,), hour.size if hour else 0
            yield "event_alerts_firing", (event,), len(firing.get(event, ()))
            if history:
                mix = total(history, estimator)
                for label, share in mix["shares"].items():
                    yield "event_share", (event, label), share
                if mix["positive_share"] is not None:
                    yield "event_positive_share", (event,), mix["positive_share"]
                yield "event_latest_window_timestamp_seconds", (event,), history.starts[-1] / 1000
