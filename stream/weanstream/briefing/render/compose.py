"""Findings as a document of two pages. What is cut to fit them is set here."""

from collections.abc import Iterator

from weanstream.briefing.corpus import Corpus
from weanstream.briefing.findings import Findings, Phase
from weanstream.briefing.render import charts
from weanstream.briefing.render.document import Block, Break, Document, Line, Paragraph, Table, Text
from weanstream.briefing.render.summary import blaming, most_blamed, summary
from weanstream.briefing.render.writer import Writer, number, percent, plain
from weanstream.settings import SECOND, Language

_NAMES, _VIEWPOINTS, _DEMANDS, _DRIVERS, _VALUES, _BURSTS = 7, 9, 3, 3, 4, 2


def compose(found: Findings, corpus: Corpus, language: Language) -> Document:
    w = Writer(language, corpus.posts)
    title = plain(w.text("title", event=corpus.event))
    posts, windows = number(found.mix.posts), corpus.windows
    scope = w.say("scope_undated", posts=posts)
    if len(windows):
        period = w.period(windows["start"][0], windows["start"][-1] + corpus.window, year=True)
        scope = w.say("scope", period=period, posts=posts)
    blocks = [
        Paragraph("title", [Text(title)]),
        Paragraph("note", scope),
        *summary(found, corpus, w),
    ]
    sections = (
        ("phases", _phases(found, corpus, w)),
        ("names", _names(found, w)),
        ("viewpoints", _viewpoints(found, w)),
        ("spread", _spread(found, w)),
        ("bursts", _bursts(found, w)),
    )
    body: list[Block] = []
    for heading, section in sections:
        if content := list(section):
            body += [Paragraph("heading", w.say(heading)), *content]
    body.append(Paragraph("note", _method(found, corpus, w)))
    return Document(corpus.event, language, title, [*blocks, *body], w.lists, w.posts())


def _table(w: Writer, head: str, widths: list[int], rows: list[list[Line]]) -> list[Table]:
    return [Table(w.text(head).split("|"), widths, rows)] if rows else []


def _muted(text: str) -> Text:
    return Text(plain(text), colour="muted")


def _phases(found: Findings, corpus: Corpus, w: Writer) -> Iterator[Block]:
    if not found.phases:
        return
    starts = [phase.start for phase in found.phases]
    chart = charts.timeline(corpus.windows, corpus.window, starts, w.text("chart"))
    yield Paragraph("text", [chart.picture])
    note: Line = []
    for label in charts.STACKED:
        note += [Text("■", colour=label), Text(f"{w.text(label)} ")]
    note += [Text(" "), *w.say("chart_note", step=w.duration(chart.step))]
    yield Paragraph(
        "note", note + w.say("chart_outside", posts=number(chart.outside)) * bool(chart.outside)
    )
    rows = [_phase(phase, at + 1, w) for at, phase in enumerate(found.phases)]
    yield from _table(w, "phase_head", [27, 13, 60], rows)


def _phase(phase: Phase, at: int, w: Writer) -> list[Line]:
    name = w.opening(w.text("phase", number=at), phase.rows, phase.mix.posts, bold=True)
    hourly = number(phase.hourly) if phase.hourly >= 1 else "<1"
    size = _muted(w.text("phase_size", posts=number(phase.mix.posts), hourly=hourly))
    told = [w.words(phase.words, bold=True)]
    if phase.marker:
        dimension, value, share = phase.marker
        value = f"#{value}#" if dimension == "hashtag" else value
        marker = w.text("marker", dimension=w.text(dimension), value=value, share=percent(share))
        told[0] += [_muted(f"  {marker}")]
    if phase.openers:
        told.append([_muted(w.text("opener")), *w.quotation(*phase.openers)])
    told += [[_muted(w.text("typical")), *quotation] for quotation in w.fresh(phase.typical)]
    return [
        w.stacked([name, [Text(w.period(phase.start, phase.end))], [size]]),
        w.stacked(
            [
                [charts.mix_bar(phase.mix, 20)],
                *(w.emotion(phase.mix, e) for e in phase.mix.ranked[:2]),
            ]
        ),
        w.stacked(told),
    ]


def _names(found: Findings, w: Writer) -> list[Table]:
    blamed = most_blamed(found.names)
    chosen = [*blamed, *(name for name in found.names if name not in blamed)][:_NAMES]
    sizes = [phase.mix.posts for phase in found.phases]
    rows: list[list[Line]] = []
    for name in sorted(chosen, key=lambda name: -name.mix.posts):
        counts = " / ".join(number(mix.posts) for mix in name.by_phase)
        rows.append(
            [
                w.opening(name.text, name.rows, name.mix.posts, bold=True),
                w.say("count", posts=number(name.mix.posts)),
                w.emotions(name.mix),
                [charts.mix_bar(name.mix, 24)],
                blaming(name, number(name.blamed), w),
                [charts.phase_columns(name.by_phase, sizes, counts)] if len(sizes) > 1 else [],
            ]
        )
    return _table(w, "name_head", [17, 12, 27, 16, 12, 16], rows)


def _viewpoints(found: Findings, w: Writer) -> list[Table]:
    def size(posts: float) -> str:
        return f"{percent(posts / found.covered)} · {w.text('count', posts=number(posts))}"

    rows = []
    # The largest have a second quotation, and all of them when there is room to spare.
    spare = 2 + _VIEWPOINTS - len(found.viewpoints[:_VIEWPOINTS])
    for at, view in enumerate(found.viewpoints[:_VIEWPOINTS]):
        title = "/".join(word.text for word in view.words)
        share = w.opening(size(view.mix.posts), view.rows, view.mix.posts, title)
        quotes = w.fresh(view.quotes, 2 if at < spare else 1)
        rows.append(
            [
                w.words(view.words[:4], bold=True),
                [*share, Break(), *w.emotion(view.mix, view.mix.ranked[0])],
                w.stacked(quotes),
            ]
        )
    for demand in found.demands[:_DEMANDS]:
        title = w.text("demand", kind=w.text(demand.kind))
        name = w.opening(title, demand.rows, demand.posts, bold=True)
        rows.append([name, [Text(size(demand.posts))], w.stacked(w.fresh(demand.quotes))])
    return _table(w, "viewpoint_head", [21, 16, 63], rows)


def _spread(found: Findings, w: Writer) -> Iterator[Block]:
    rows = []
    for driver in found.drivers[:_DRIVERS]:
        author: Line = [Text(plain(f"@{driver.author} "), bold=True)] if driver.author else []
        reach = w.opening(
            number(driver.reach), driver.rows, driver.response.posts, driver.quote.text
        )
        response = driver.response
        emotion = w.emotion(response, response.ranked[0]) if response.posts else []
        rows.append([author + w.quotation(driver.quote), reach, emotion])
    yield from _table(w, "driver_head", [74, 11, 15], rows)
    for dimension, splits in found.splits.items():
        values = w.series(
            w.say(
                "split_value",
                value=w.opening(f"#{value}#" if dimension == "hashtag" else value, rows, mix.posts),
                posts=number(mix.posts),
                emotion=w.emotion(mix, mix.ranked[0]),
            )
            for value, mix, rows in splits[:_VALUES]
        )
        yield Paragraph("text", [Text(w.text("split", dimension=w.text(dimension)), True), *values])


def _bursts(found: Findings, w: Writer) -> Iterator[Block]:
    if not found.bursts:
        yield Paragraph("text", w.say("no_bursts"))
        return
    whole, rest = found.mix.shares, found.uncoordinated.shares
    moved = sorted(found.mix.ranked, key=lambda emotion: -abs(whole[emotion] - rest[emotion]))[:3]
    changes = w.series([Text(f"{w.text(e)} {whole[e]:.1%} → {rest[e]:.1%}")] for e in moved)
    posts = number(found.mix.posts - found.uncoordinated.posts)
    effect = w.say("bursts_effect", bursts=str(len(found.bursts)), posts=posts, changes=changes)
    yield Paragraph("text", effect)
    for burst in found.bursts[:_BURSTS]:
        kind = w.text("copies" if burst.copies else "paraphrases", posts=number(burst.mix.posts))
        line = w.say(
            "burst",
            time=w.moment(burst.start),
            duration=w.duration(max(burst.end - burst.start, SECOND)),
            posts=w.opening(kind, burst.rows, burst.mix.posts),
            accounts=w.text("accounts", count=burst.accounts) if burst.accounts else "",
            quote=w.quotation(burst.quote),
        )
        yield Paragraph("item", line)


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
