"""Findings as a document of two pages."""

from weanstream.briefing.corpus import Corpus
from weanstream.briefing.findings import Findings
from weanstream.briefing.render import sections
from weanstream.briefing.render.document import Block, Document, Line, Paragraph, Text
from weanstream.briefing.render.fitting import fits
from weanstream.briefing.render.sections import Room
from weanstream.briefing.render.sources import labels_note, written_opening
from weanstream.briefing.render.summary import summary
from weanstream.briefing.render.writer import Writer, number, plain
from weanstream.settings import Language

_ROOMS = (
    Room(12, 12, 5, 4, True),
    Room(10, 5, 4, 3, True),
    Room(9, 2, 3, 2, True),
    Room(8, 0, 3, 2, True),
    Room(8, 0, 3, 2, False),
    Room(6, 0, 2, 1, False),
)


def compose(found: Findings, corpus: Corpus, language: Language) -> Document:
    """The fullest telling that fits."""
    for room in _ROOMS:
        document = _compose(found, corpus, Writer(language, corpus.posts), room)
        if fits(document.blocks):
            break
    return document


def _compose(found: Findings, corpus: Corpus, w: Writer, room: Room) -> Document:
    title = plain(w.text("title", event=corpus.event))
    posts, windows = number(found.mix.posts), corpus.windows
    scope = w.say("scope_undated", posts=posts)
    if len(windows):
        period = w.period(windows["start"][0], windows["start"][-1] + corpus.window, year=True)
        scope = w.say("scope", period=period, posts=posts)
    blocks = [
        Paragraph("title", [Text(title)]),
        Paragraph("note", scope),
        *written_opening(found, w),
        *summary(found, corpus, w),
        *labels_note(found, corpus, w),
    ]
    parts = (
        ("phases", sections.phases(found, corpus, w, room)),
        ("names", sections.names(found, w)),
        ("viewpoints", sections.viewpoints(found, w, room)),
        ("spread", sections.spread(found, w, room)),
        ("bursts", sections.bursts(found, w, room)),
    )
    body: list[Block] = []
    for heading, section in parts:
        if content := list(section):
            body += [Paragraph("heading", w.say(heading)), *content]
    body.append(Paragraph("note", _method(found, corpus, w)))
    return Document(corpus.event, w.language, title, [*blocks, *body], w.lists, w.posts())


def _method(found: Findings, corpus: Corpus, w: Writer) -> Line:
    line = w.say("method")
    if found.read < round(found.covered):
        line += w.say("sampled", read=number(found.read))
    if len(corpus.posts) < round(found.covered):
        line += w.say("stored")
    undated = found.mix.posts - float(corpus.windows["posts"].sum()) if found.phases else 0
    left_out = {"expired": corpus.expired, "undated": undated, "spam": corpus.spam}
    for key, posts in left_out.items():
        line += w.say(key, posts=number(posts)) * bool(posts)
    return line
