"""An event's briefing, for the page to show and to save."""

from threading import Lock
from typing import Annotated, Literal
from weakref import WeakKeyDictionary

from msgspec import Meta, Struct

from weanstream.briefing import FORMATS, Corpus, Document, analyse, compose, stored_corpus
from weanstream.briefing.findings import Findings
from weanstream.settings import Language
from weanstream.web.views import Views

_working = Lock()
"""One is worked out at a time: each takes seconds, and the rest of the page must still answer."""
_latest = WeakKeyDictionary[Views, tuple[tuple[str, bytes], Corpus, Findings]]()
"""Kept, since a reader who has seen a briefing next asks for it as a file."""


class File(Struct):
    """An answer that is sent as it is, not as JSON."""

    name: str
    media_type: str
    content: bytes


class BriefingQuery(Struct, forbid_unknown_fields=True):
    event: Annotated[str, Meta(min_length=1, max_length=1_000)]
    language: Language = "zh"


class BriefingFileQuery(BriefingQuery):
    format: Annotated[Literal["docx", "md", "html"], Meta(description="The file's type.")] = "docx"


def briefing(views: Views, query: BriefingQuery) -> Document:
    model, history = views.history(query.event)
    revision = query.event, history.tallies.sum(axis=0).tobytes()
    with _working:
        if views not in _latest or _latest[views][0] != revision:
            check = views.checks([query.event]).get(query.event)
            corpus = stored_corpus(views.state, model, query.event, check).as_of(views.clock())
            _latest[views] = revision, corpus, analyse(corpus, model)
        _, corpus, findings = _latest[views]
        return compose(findings, corpus, query.language)


def briefing_file(views: Views, query: BriefingFileQuery) -> File:
    kind = FORMATS[query.format]
    return File(f"briefing.{query.format}", kind.media_type, kind.write(briefing(views, query)))
