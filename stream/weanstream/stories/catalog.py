"""What has been learned: the stories, and which took which in. A stream stores it as a document."""

from functools import cached_property

import msgspec
from msgspec import Struct

from weanstream.errors import StateError
from weanstream.settings import DAY

FORMAT = 1
IDLE = 14 * DAY
"""A story takes no posts by their words this long before its first post or after its last."""


class Profile(Struct, frozen=True):
    """A story's most telling terms, and when it was talked about."""

    terms: list[int]
    shares: list[float]
    """Of its documents, those with each term."""
    weights: list[float]
    """The log of how much likelier each term is here than in chatter."""
    documents: float
    first: int
    last: int
    prior: float
    """The log of its share of the feed between those times."""


class Story(Struct, frozen=True):
    name: str
    words: list[str]
    """What it is about, most telling first."""
    profile: Profile
    hashtags: list[str]
    """Their keys. A post with one of them belongs to the story."""
    anchors: list[int]
    """The terms whose bursts began it."""
    seen: int
    """The time of its newest document."""


class Merge(Struct, frozen=True):
    story: str
    into: str


class Catalog(Struct, frozen=True, dict=True):
    stories: list[Story] = []
    merges: list[Merge] = []
    """Oldest first. `into` is always the story that has the posts now."""
    merged: int = 0
    """The merges that there have ever been, since old ones are dropped from the list."""
    format: int = FORMAT

    @cached_property
    def words(self) -> dict[str, list[str]]:
        return {story.name: story.words for story in self.stories}

    @cached_property
    def into(self) -> dict[str, str]:
        return {merge.story: merge.into for merge in self.merges}

    def encode(self) -> bytes:
        return msgspec.json.encode(self)

    @classmethod
    def decode(cls, stored: bytes | None) -> "Catalog":
        try:
            catalog = msgspec.json.decode(stored or b"{}", type=cls)
        except msgspec.DecodeError as error:
            raise StateError("the stored stories are damaged") from error
        if catalog.format > FORMAT:
            raise StateError("the stories were stored by a later release")
        return catalog
