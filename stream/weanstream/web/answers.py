"""What the API is asked and what it answers. The OpenAPI description is made from these types.

Times are ISO 8601 in Beijing time. Docstrings here are published.
"""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct

from weanstream.alerts.explain import SamplePost, WordShift
from weanstream.pipeline.checks import Basis
from weanstream.settings import MethodName
from weanstream.watchlist import Kind

Span = Literal["peak", "6h", "1d", "7d", "all"]
Sort = Literal["trending", "negative", "posts"]
ByLabel = dict[str, float]

EventName = Annotated[str, Meta(min_length=1, max_length=1_000, description="The event's name.")]
Time = Annotated[datetime, Meta(tz=True, description="With an offset; write its + as %2B.")]


Revision = Annotated[
    int, Meta(description="Any number. Answers are shared only among askers who give the same.")
]
_YEARS = range(1971, 9999)


class ListQuery(Struct, forbid_unknown_fields=True):
    q: Annotated[
        str, Meta(max_length=200, description="Words that the name holds, in any case.")
    ] = ""
    limit: Annotated[int, Meta(ge=1, le=100)] = 30
    offset: Annotated[int, Meta(ge=0)] = 0
    sort: Sort = "trending"


class _StretchQuery(Struct, forbid_unknown_fields=True):
    event: EventName
    start: Time | None = None
    end: Time | None = None

    def __post_init__(self) -> None:
        if self.start and self.end and self.end <= self.start:
            raise ValueError("`end` must be later than `start`")
        if any(moment and moment.year not in _YEARS for moment in (self.start, self.end)):
            raise ValueError(f"`start` and `end` must be from {_YEARS[0]} to {_YEARS[-1]}")


class EventQuery(_StretchQuery):
    span: Annotated[
        Literal["auto"] | Span,
        Meta(description="`peak` is the shortest stretch with 80% of the posts."),
    ] = "auto"


class ReasonsQuery(_StretchQuery):
    alert: Annotated[str, Meta(description="An alert's id, to compare with its baseline.")] = ""
    revision: Revision = 0


class NetworkQuery(_StretchQuery):
    revision: Revision = 0


class Mix(Struct):
    """Some posts, and their shares of the seven labels with 95% intervals. Spam has no share."""

    posts: int
    spam: int
    shares: ByLabel
    low: ByLabel
    high: ByLabel
    positive_share: float | None


class Bucket(Mix):
    """Whole windows, added up. `start` and `end` are null for undated posts."""

    start: str | None
    end: str | None


class Split(Mix):
    """The posts of one platform, category, hashtag or thread. A thread is its root's id."""

    value: str


class Mark(Struct, frozen=True):
    """An alert. `value` and `baseline` are shares, or posts for a surge or a story.

    With no `cause` and not `firing`, it was still open when its event's posts ended.
    """

    id: str
    kind: Kind
    emotion: str
    firing: bool
    start: str
    value: float
    baseline: float
    posts: int
    since: str
    end: str
    cause: Literal["calm", "quiet"] | None


class PlacedMark(Mark, frozen=True):
    """Its figures are of the windows from `first` to `end`. `closeup` is a range around them."""

    first: str
    closeup: tuple[str, str]


class Summary(Mix):
    """An event, with its volume in equal steps of time and its alerts that are firing."""

    event: str
    volume: list[int]
    alerts: list[Mark]
    labels: Basis | None


class Listing(Struct):
    """`total` events are stored, `matched` fit the search, and `firing` have a firing alert.

    Of very many that match, only the `ranked` that trend most can be paged through.
    """

    method: MethodName | None
    demo: bool
    total: int
    matched: int
    ranked: int
    firing: int
    events: list[Summary]


class Range(Struct):
    start: str
    end: str


class Found(Struct):
    """A story's key words, the stories that it took in, and TOML that would watch it."""

    words: list[str]
    merged: list[str]
    watch_rule: str


class Detail(Struct):
    """One event. Empty buckets are left out, and `focus` starts the one to look at first.

    `outside` and `undated` count the posts that are in `total` and in no bucket.
    `range` is the one asked for, if it holds posts; otherwise `span` is shown.
    A story that another took in is answered with that one, which `event` then names.
    """

    event: str
    total: Bucket
    span: Span
    range: Range | None
    step_seconds: int
    buckets: list[Bucket]
    focus: str | None
    outside: int
    undated: int
    alerts: list[PlacedMark]
    platforms: list[Split]
    categories: list[Split]
    hashtags: list[Split]
    threads: list[Split]
    story: Found | None
    labels: Basis | None


class Why(Struct):
    """The words that moved one emotion, from largest gain to largest loss, and typical posts."""

    words: tuple[WordShift, ...]
    samples: tuple[SamplePost, ...]


class Explanation(Bucket):
    """A stretch of an event against the posts before it, if there are enough."""

    baseline: Bucket | None
    emotions: dict[str, Why]


class Word(Struct):
    """`emotion` is the word's leading label, with the event's common labels discounted.

    `posts` is a weight: copies of one text count for less.
    """

    word: str
    posts: float
    emotion: str
    emotions: ByLabel


class Edge(Struct):
    """`weight` is the sum of the edge's six weights, of which `emotion`'s is the largest."""

    words: tuple[str, str]
    weight: float
    emotion: str


class Network(Struct):
    """The strongest edges among the posts from `start` to `end`, and their words, most used first.

    `sample` is how many posts it was built from, or null for the network that the workers keep.
    """

    words: list[Word]
    edges: list[Edge]
    start: str | None = None
    end: str | None = None
    sample: int | None = None


class Problem(Struct):
    error: str
