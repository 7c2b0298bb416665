"""The tables and lines under each of a briefing's headings."""

from collections.abc import Iterator
from typing import NamedTuple

from weanstream.briefing.corpus import Corpus
from weanstream.briefing.findings import Findings, Mix, Phase
from weanstream.briefing.render import charts
from weanstream.briefing.render.document import Block, Break, Line, Paragraph, Table, Text
from weanstream.briefing.render.sources import written_title
from weanstream.briefing.render.summary import blaming, most_blamed, turns
from weanstream.briefing.render.writer import Writer, number, percent, phase_numbers, plain
from weanstream.settings import SECOND

_NAMES, _DEMANDS, _VALUES = 7, 3, 4


class Room(NamedTuple):
    """How much is told."""

    viewpoints: int
    second_quotes: int
    """How many of the viewpoints have a second quotation."""
    drivers: int
    bursts: int
    typical: bool
    """Whether a phase has a typical post, besides the one that opened it."""


def _table(
    w: Writer, head: str, widths: list[int], rows: list[list[Line]], **values: str
) -> list[Table]:
    return [Table(w.text(head, **values).split("|"), widths, rows)] if rows else []


def _muted(text: str) -> Text:
    return Text(plain(text), colour="muted")


def phases(found: Findings, corpus: Corpus, w: Writer, room: Room) -> Iterator[Block]:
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
    rows = [_phase(phase, at + 1, w, room) for at, phase in enumerate(found.phases)]
    yield from _table(w, "phase_head", [26, 15, 59], rows)


def _phase(phase: Phase, at: int, w: Writer, room: Room) -> list[Line]:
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
    told += [
        [_muted(w.text("typical")), *quotation]
        for quotation in w.fresh(phase.typical, room.typical)
    ]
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


def names(found: Findings, w: Writer) -> list[Table]:
    blamed = most_blamed(found.names)
    chosen = [*blamed, *(name for name in found.names if name not in blamed)][:_NAMES]
    sizes = [phase.mix.posts for phase in found.phases]
    turned = next((range(turn.first, turn.last + 1) for turn in turns(found.phases)), range(0))
    rows: list[list[Line]] = []
    for name in sorted(chosen, key=lambda name: -name.mix.posts):
        later = Mix.pooled([name.by_phase[at] for at in turned])
        counts = " / ".join(number(mix.posts) for mix in name.by_phase)
        rows.append(
            [
                w.opening(name.text, name.rows, name.mix.posts, bold=True),
                [Text(number(name.mix.posts))],
                w.emotions(name.mix),
                [charts.mix_bar(name.mix, 18)],
                w.emotion(later, later.ranked[0]) if later.posts else [],
                blaming(name, number(name.blamed), w),
                [charts.phase_columns(name.by_phase, sizes, counts)] if len(sizes) > 1 else [],
            ]
        )
    during = w.text("during", phases=phase_numbers(turned)) if turned else ""
    by_phase = w.text("by_phase") * (len(sizes) > 1)
    return _table(
        w, "name_head", [14, 7, 28, 12, 15, 9, 15], rows, during=during, by_phase=by_phase
    )


def viewpoints(found: Findings, w: Writer, room: Room) -> list[Table]:
    def size(posts: float) -> str:
        return f"{percent(posts / found.covered)} · {w.text('count', posts=number(posts))}"

    rows = []
    for at, view in enumerate(found.viewpoints[: room.viewpoints]):
        title = "/".join(word.text for word in view.words)
        share = w.opening(size(view.mix.posts), view.rows, view.mix.posts, title)
        quotes = w.fresh(view.quotes, 2 if at < room.second_quotes else 1)
        rows.append(
            [
                w.stacked([written_title(found, at), w.words(view.words[:4], bold=True)]),
                [*share, Break(), *w.emotion(view.mix, view.mix.ranked[0])],
                w.stacked(quotes),
            ]
        )
    for demand in found.demands[:_DEMANDS]:
        title = w.text("demand", kind=w.text(demand.kind))
        name = w.opening(title, demand.rows, demand.posts, bold=True)
        rows.append([name, [Text(size(demand.posts))], w.stacked(w.fresh(demand.quotes))])
    return _table(w, "viewpoint_head", [21, 16, 63], rows)


def spread(found: Findings, w: Writer, room: Room) -> Iterator[Block]:
    rows = []
    for driver in found.drivers[: room.drivers]:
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


def bursts(found: Findings, w: Writer, room: Room) -> Iterator[Block]:
    if not found.bursts:
        yield Paragraph("text", w.say("no_bursts"))
        return
    whole, rest = found.mix.shares, found.uncoordinated.shares
    moved = sorted(found.mix.ranked, key=lambda emotion: -abs(whole[emotion] - rest[emotion]))[:3]
    changes = w.series([Text(f"{w.text(e)} {whole[e]:.1%} → {rest[e]:.1%}")] for e in moved)
    posts = number(found.mix.posts - found.uncoordinated.posts)
    effect = w.say("bursts_effect", bursts=str(len(found.bursts)), posts=posts, changes=changes)
    yield Paragraph("text", effect)
    for burst in found.bursts[: room.bursts]:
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
