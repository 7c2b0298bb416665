"""A briefing in one language, in no format. The page's API sends it as it is."""

from typing import Literal

from msgspec import Struct

COLOURS = {
    "love": "#cc79a7",
    "joy": "#e69f00",
    "anger": "#d55e00",
    "sad": "#0072b2",
    "fear": "#009e73",
    "surprise": "#56b4e9",
    "neutral": "#c3c9d3",
    "muted": "#667085",
}
"""The page's own, so that a reader of both learns them once."""
TEXT_WIDTH = 182
"""Millimetres: A4, less its margins."""


class Text(Struct, frozen=True, tag="text", omit_defaults=True):
    """Plain text, never markup."""

    text: str
    bold: bool = False
    colour: str | None = None
    """A key of COLOURS."""
    opens: int | None = None
    """The place in `Document.lists` of the posts behind it."""


class Break(Struct, frozen=True, tag="break"):
    pass


class Picture(Struct, frozen=True, tag="picture"):
    png: bytes
    width: float
    height: float
    """In millimetres."""
    alt: str


Inline = Text | Break | Picture
Line = list[Inline]


class Paragraph(Struct, frozen=True, tag="paragraph"):
    style: Literal["title", "heading", "text", "item", "note"]
    content: Line


class Table(Struct, frozen=True, tag="table"):
    head: list[str]
    widths: list[int]
    """Percent."""
    rows: list[list[Line]]


Block = Paragraph | Table


class Post(Struct, frozen=True, omit_defaults=True):
    id: str
    text: str
    byline: str
    url: str | None = None


class PostList(Struct, frozen=True):
    title: str
    note: str
    posts: list[int]
    """Places in `Document.posts`."""
    quoted: bool
    """Whether its title is a quotation of its first post."""


class Document(Struct, frozen=True):
    event: str
    language: str
    title: str
    blocks: list[Block]
    lists: list[PostList]
    posts: list[Post]

    def link(self, text: Text) -> str | None:
        """For formats that cannot list posts: the address of a quotation's post, if it has one."""
        if text.opens is None or not self.lists[text.opens].quoted:
            return None
        return self.posts[self.lists[text.opens].posts[0]].url
