"""The few sentences at the top, for a reader who goes no further."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import polars as pl
from scipy.special import rel_entr

from weanstream.briefing.corpus import Corpus
from weanstream.briefing.findings import Findings, Mix, Name, Phase
from weanstream.briefing.phases import LEAST_RISE
from weanstream.briefing.render.document import Line, Paragraph, Text
from weanstream.briefing.render.writer import Writer, number, percent, phase_numbers
from weanstream.records import EMOTIONS, floor_time
from weanstream.settings import HOUR

_CALM = 0.3
_SURE = 3
"""Standard errors by which a rise must stand out, to be called a turn."""
_TURNS, _BLAMED, _VIEWS, _DEMANDS = 3, 4, 3, 3
_FEWEST_BLAMING = 3


class Turn(NamedTuple):
    """An emotion that stood higher from phase `first` to phase `last` than in all before."""

    first: int
    last: int
    emotion: str
    before: float
    after: float


def _pooled(phases: Sequence[Phase]) -> Mix:
    return Mix.pooled([phase.mix for phase in phases])


def turns(phases: Sequence[Phase]) -> list[Turn]:
    """The greatest rise, then any other that is large and lies apart from it."""
    rises = []
    for first in range(1, len(phases)):
        earlier = _pooled(phases[:first])
        for emotion in EMOTIONS:
            before = earlier.shares[emotion]
            risen = [phase.mix.shares[emotion] >= before + LEAST_RISE for phase in phases[first:]]
            for last in range(first, first + [*risen, False].index(False)):
                mix = _pooled(phases[first : last + 1])
                after = mix.shares[emotion]
                surprise = rel_entr([after, 1 - after], [before + 1e-3, 1 - before]).sum()
                middle, scarcity = (before + after) / 2, 1 / earlier.posts + 1 / mix.posts
                if (after - before) ** 2 >= _SURE**2 * middle * (1 - middle) * scarcity:
                    rises.append((mix.posts * surprise, Turn(first, last, emotion, before, after)))
    chosen: list[Turn] = []
    for _, turn in sorted(rises, reverse=True):
        apart = all(turn.last < other.first or other.last < turn.first for other in chosen)
        large = not chosen or turn.after - turn.before >= 2 * LEAST_RISE
        if apart and large and len(chosen) < _TURNS:
            chosen.append(turn)
    return chosen


def most_blamed(names: Sequence[Name]) -> list[Name]:
    """Less those for whom anger never leads: much talk brings some blame to anyone."""

    def resented(name: Name) -> bool:
        told = [mix for mix in (name.mix, *name.by_phase) if mix.posts >= name.mix.posts / 10]
        return any(mix.ranked[0] == "anger" for mix in told)

    ranked = sorted(filter(resented, names), key=lambda name: -name.blamed)
    least = max([_FEWEST_BLAMING, *(name.blamed / 8 for name in names)])
    return [name for name in ranked if name.blamed >= least][:_BLAMED]


def summary(found: Findings, corpus: Corpus, w: Writer) -> Iterator[Paragraph]:
    def item(lead: str, line: Line) -> Paragraph:
        return Paragraph("item", [Text(w.text(lead), bold=True), *line])

    def counted(name: Line, posts: float) -> Line:
        return w.say("with_count", name=name, posts=number(posts))

    yield Paragraph("heading", w.say("summary"))
    yield item("mood_lead", _mood(found.mix, corpus, w))
    if found.phases:
        yield item("turn_lead", _story(found.phases, w))
    blamed = w.series(
        counted(blaming(name, name.text, w), name.blamed) for name in most_blamed(found.names)
    )
    yield item("blame_lead", w.say("blame", names=blamed) if blamed else w.say("no_blame"))
    if found.viewpoints:
        views = []
        for view in found.viewpoints[:_VIEWS]:
            words = "/".join(word.text for word in view.words[:3])
            name = w.say("quoted", text=w.opening(words, view.rows, view.mix.posts))
            views.append(counted([Text("■", colour=view.mix.ranked[0]), *name], view.mix.posts))
        yield item("views_lead", w.say("views", views=w.series(views)))
    if found.demands:
        demands = w.series(
            counted(w.opening(w.text(demand.kind), demand.rows, demand.posts), demand.posts)
            for demand in found.demands[:_DEMANDS]
        )
        yield item("demands_lead", w.say("demands_made", demands=demands))
    if found.bursts:
        share = percent(1 - found.uncoordinated.posts / found.mix.posts)
        yield item("bursts_lead", w.say("bursts_found", bursts=str(len(found.bursts)), share=share))


def blaming(name: Name, text: str, w: Writer) -> Line:
    return w.opening(text, name.blaming_rows, name.blamed, w.text("blaming", name=name.text))


def _mood(mix: Mix, corpus: Corpus, w: Writer) -> Line:
    negative, neutral = percent(mix.negative), percent(mix.shares["neutral"])
    line = w.say("mood", emotions=w.emotions(mix), negative=negative, neutral=neutral)
    hours = corpus.windows.group_by(floor_time(pl.col("start"), HOUR)).agg(pl.col("posts").sum())
    if len(hours) > 1 and not HOUR % corpus.window:
        start, posts = hours.sort(-pl.col("posts"), "start").row(0)
        line += w.say("peak", time=w.moment(start), posts=number(posts))
    return line


def _story(phases: Sequence[Phase], w: Writer) -> Line:
    found = sorted(turns(phases))
    if not found:
        return w.say("no_turn")
    opening = phases[0].mix
    calm = _pooled(phases[: found[0].first])
    if opening.negative < _CALM and calm.negative < _CALM:
        line = w.say("opened_calm", negative=f"{calm.negative:.0%}")
    else:
        line = w.say("opened", emotions=w.emotions(opening))
    for turn in found:
        line += w.say(
            "turn",
            time=[Text(w.moment(phases[turn.first].start), bold=True)],
            phases=phase_numbers(range(turn.first, turn.last + 1)),
            emotion=[Text("■", colour=turn.emotion), Text(w.text(turn.emotion), bold=True)],
            before=f"{turn.before:.0%}",
            after=percent(turn.after),
        )
        height = max(phases[turn.first : turn.last + 1], key=lambda p: p.mix.shares[turn.emotion])
        words = w.words(height.words[:4])
        line += w.say("turn_words", words=words) if words else w.say("stop")
    return line
