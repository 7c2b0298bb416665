"""What a report holds of each event: the answers that its reader is most likely to ask for."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

from weanstream.alerts.record import iso
from weanstream.records import floor_time
from weanstream.settings import DAY
from weanstream.web import mixes
from weanstream.web.answers import Bucket, Detail, EventQuery, NetworkQuery, ReasonsQuery, Span
from weanstream.web.marks import milliseconds
from weanstream.web.views import Views

_Times = dict[str, Any]
"""A query's `start`, `end` and `alert`. An undated event has none."""

# For each bucket that an event may have explained.
_NETWORKS = 1 / 12
_FINE_BUCKETS = 5
_CLOSEUPS = 1 / 2


def entries(views: Views, quotas: Mapping[str, int]) -> list[dict[str, Any]]:
    """`quotas` says how many buckets of each event are explained. The rest is in proportion."""
    found: dict[str, dict[str, Any]] = {}
    queries: list[NetworkQuery] = []
    for event, quota in quotas.items():
        details = _details(views, event)
        stretches = _stretches(details, quota)
        reasons = views.explanations(event, [ReasonsQuery(event, **each) for each in stretches])
        found[event] = {
            "views": details,
            "closeups": list(_closeups(views, details[0], quota)),
            "reasons": [
                {"asked": asked, "answer": answer}
                for asked, answer in zip(stretches, reasons, strict=True)
            ],
            "network": [],
        }
        days = dict.fromkeys(map(_days, stretches))
        queries += [NetworkQuery(event, *span) for span in days][: 1 + int(quota * _NETWORKS)]
    for query, network in zip(queries, views.networks(queries), strict=True):
        asked = {"start": query.start, "end": query.end}
        found[query.event]["network"].append({"asked": asked, "answer": network})
    return list(found.values())


def _details(views: Views, event: str) -> list[Detail]:
    """The one shown first, then the other spans that differ from it."""
    details = [views.detail(EventQuery(event))]
    spans: tuple[Span, ...] = ("peak", "all")
    for span in spans:
        if span != details[0].span:
            other = views.detail(EventQuery(event, span=span))
            if all(other.buckets != known.buckets for known in details):
                details.append(other)
    return details


def _times(**times: str | None) -> _Times:
    return {name: datetime.fromisoformat(time) for name, time in times.items() if time}


def _stretches(details: list[Detail], quota: int) -> list[_Times]:
    """The stretch that the event opens on, then its alerts', then its busiest buckets."""

    def worth(bucket: Bucket, detail: Detail) -> tuple[bool, int]:
        return bucket.start == detail.focus, bucket.posts

    first = details[0]
    buckets = [
        _times(start=bucket.start, end=bucket.end)
        for detail in details
        for bucket in sorted(detail.buckets, key=lambda b: worth(b, detail), reverse=True)[
            : quota if detail is first else 1
        ]
    ]
    alerts = [_times(start=m.first, end=m.end) | {"alert": m.id} for m in reversed(first.alerts)]
    opening = [each for each in alerts if buckets[0]["start"] < each["end"] <= buckets[0]["end"]]
    return list({str(each): each for each in (*opening, buckets[0], *alerts, *buckets)}.values())


def _days(stretch: _Times) -> tuple[Any, ...]:
    """The whole days that hold it, as the page asks for a network."""
    if not stretch:
        return ()
    first, last = milliseconds(stretch["start"]), milliseconds(stretch["end"]) - 1
    edges = floor_time(first, DAY), floor_time(last, DAY) + DAY
    return tuple(datetime.fromisoformat(iso(edge)) for edge in edges)


def _closeups(views: Views, first: Detail, quota: int) -> Iterator[dict[str, object]]:
    """Finer timelines to zoom into: around the latest alerts, and over the opening range."""
    for mark in first.alerts[::-1][: int(quota * _CLOSEUPS) + 1]:
        start, end = map(datetime.fromisoformat, mark.closeup)
        near = views.detail(EventQuery(first.event, start, end))
        yield {"range": near.range, "step_seconds": near.step_seconds, "buckets": near.buckets}
    opens, closes = first.buckets[0].start, first.buckets[-1].end
    if not opens or not closes:
        return
    model, history = views.history(first.event)
    room = quota * _FINE_BUCKETS
    part = history.between(milliseconds(opens), milliseconds(closes))
    for finer in part.finer_than(first.step_seconds * 1000):
        if (room := room - len(finer)) < 0:
            break
        yield {
            "range": {"start": opens, "end": closes},
            "step_seconds": finer.length // 1000,
            "buckets": mixes.buckets(finer, model.estimator),
        }
