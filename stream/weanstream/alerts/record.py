"""The alert record, as docs/schemas/alert.json describes it."""

from datetime import datetime, timedelta, timezone
from typing import Literal

from msgspec import Struct

from weanstream.alerts.explain import SamplePost, WordShift
from weanstream.records import BEIJING_OFFSET
from weanstream.watchlist import Kind

_BEIJING = timezone(timedelta(milliseconds=BEIJING_OFFSET))
_EPOCH = datetime.fromtimestamp(0, _BEIJING)


class Alert(Struct, frozen=True, tag_field="type", tag="alert"):
    id: str  # shared by a firing record and the one that resolves it
    event: str
    kind: Kind
    emotion: str
    state: Literal["firing", "resolved"]
    window_start: str
    window_end: str
    since: str
    share: float
    baseline: float
    posts: int
    usual_posts: float
    cause: Literal["calm", "quiet"] | None = None
    words: tuple[WordShift, ...] = ()
    samples: tuple[SamplePost, ...] = ()


def iso(time: int) -> str:
    """`records.iso_time` for one window boundary.

    >>> iso(1_719_835_500_000)
    '2024-07-01T20:05:00+08:00'
    """
    return (_EPOCH + timedelta(milliseconds=time)).isoformat()
