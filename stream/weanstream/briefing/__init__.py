"""An event told to someone who was not watching. docs/briefing.md gives the methods.

A `Corpus` is analysed into findings, which are composed into a `Document` in one language, which
each of FORMATS can write. It is all worked out on demand, and no worker takes part.
"""

from collections.abc import Callable
from typing import NamedTuple

from weanstream.briefing.analysis import analyse
from weanstream.briefing.corpus import Corpus
from weanstream.briefing.render.compose import compose
from weanstream.briefing.render.document import Document
from weanstream.briefing.render.html import to_html
from weanstream.briefing.render.markdown import to_markdown
from weanstream.briefing.render.word import to_docx
from weanstream.briefing.stored import stored_corpus

__all__ = ["FORMATS", "Corpus", "Document", "analyse", "compose", "stored_corpus"]


class Format(NamedTuple):
    media_type: str
    write: Callable[[Document], bytes]


FORMATS = {
    "docx": Format(
        "application/vnd.openxmlformats-officedocument.wordprocessingml.document", to_docx
    ),
    "md": Format("text/markdown; charset=utf-8", to_markdown),
    "html": Format("text/html; charset=utf-8", to_html),
}
