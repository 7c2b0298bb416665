"""`weanstream brief`: one event's briefing, from files or from a running group."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from weanstream.cli.labelled import Sheet, given, labelled, tell_use
from weanstream.cli.options import Config
from weanstream.cli.terminal import SetAside, conclude, load, progress
from weanstream.errors import InputError, SettingError
from weanstream.labelling.service import Service
from weanstream.posts.options import Reading
from weanstream.settings import Language, Redis, Scoring, Windows

if TYPE_CHECKING:
    import polars as pl

    from weanstream.briefing import Corpus
    from weanstream.briefing.findings import Findings
    from weanstream.labelling.chat import Chat
    from weanstream.methods.model import Model
    from weanstream.pipeline.engine import Engine

_LISTED = 5


def brief(
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The briefing: a .docx, .md or .html file.")
    ],
    reading: Reading,
    windows: Windows,
    scoring: Scoring,
    redis: Redis,
    service: Service,
    config: Config,
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[FILE...]", help="As for analyze. With none, --group is read."),
    ] = None,
    language: Annotated[Language, typer.Option(help="Chinese or English.")] = "zh",
    story: Annotated[
        str | None, typer.Option(help="In files that name no events, a story that analyze finds.")
    ] = None,
    labels: Sheet = None,
    set_aside: SetAside = None,
) -> None:
    """Write a two-page briefing on one event: its phases, who is blamed, and what people say.

    --event picks the event; by default it is the largest, or a group's most trending. Files that
    name no events are briefed whole, unless --story is given: --event is then the title.
    With --llm, a language model titles the viewpoints and writes an opening paragraph.
    """
    from weanstream.briefing import FORMATS, analyse, compose
    from weanstream.files.staging import staged
    from weanstream.methods.model import Model
    from weanstream.pipeline.anonymous import anonymised
    from weanstream.pipeline.engine import Engine
    from weanstream.runtime.worker import wall_clock
    from weanstream.watchlist import parse_watchlist

    kind = FORMATS.get(output.suffix.lower().removeprefix("."))
    if kind is None:
        raise SettingError(f"--output {output} must end in .docx, .md or .html")
    if set_aside and set_aside.resolve() == output.resolve():
        raise SettingError(f"{set_aside} is named for two outputs")
    loaded, sheet, chat = None, given(labels), service.connect()
    with staged([*(files or []), *filter(None, [labels])]) as staging:
        draft = staging.draft(output)
        if files:
            model = Model.load(scoring)
            loaded = load(files, replace(reading, event=None), set_aside)
            engine = Engine(model, windows, parse_watchlist(config))
            corpus = _from_files(
                loaded.posts, engine, story or reading.event, files, bool(story), sheet
            )
        else:
            model, corpus = _from_group(redis, scoring, story or reading.event, sheet)
            if reading.anonymous:
                corpus = replace(corpus, posts=anonymised(corpus.posts))
        corpus = corpus.as_of(wall_clock())
        with progress("Writing"):
            found = analyse(corpus, model)
            if chat:
                found = _with_writing(found, corpus.event, language, chat)
            draft.write_bytes(kind.write(compose(found, corpus, language)))
    posts = int(corpus.totals["posts"].sum())
    outcome = f"Wrote {output}, on {corpus.event!r} ({posts:,} posts)."
    if loaded:
        conclude(loaded.account, set_aside, outcome)
    else:
        print(outcome, file=sys.stderr)


def _with_writing(found: "Findings", event: str, language: Language, chat: "Chat") -> "Findings":
    from weanstream.labelling.writing import quoted_posts, with_writing

    what = f"the key words and {quoted_posts(found)} excerpts of posts"
    print(chat.notice(what), file=sys.stderr)
    found = with_writing(found, event, language, chat)
    if not found.written:
        print(f"{chat.model} wrote nothing that could be used.", file=sys.stderr)
    return found


def _from_files(
    posts: "pl.DataFrame",
    engine: "Engine",
    event: str | None,
    files: Sequence[Path],
    found: bool,
    sheet: "pl.DataFrame | None",
) -> "Corpus":
    import polars as pl

    from weanstream.briefing import Corpus
    from weanstream.records import OTHER_EVENT
    from weanstream.runtime.replay import replay

    if posts.is_empty():
        raise InputError("there are no posts to brief on")
    named = engine.watchlist.watches or posts["events"].list.len().sum()
    if not named and not found:
        event = event or files[0].resolve().name.lstrip(".").partition(".")[0]
        posts = posts.with_columns(events=pl.lit([event]))
    parts = []
    with progress("Scoring", len(posts)) as advance:
        for step in labelled(engine, replay(engine, posts), sheet):
            parts.append(step.posts)
            advance(sum(map(len, parts)))
    scored = pl.concat(parts)
    sizes = scored["events"].explode().value_counts()
    ranked = sizes.sort(pl.col("events") == OTHER_EVENT, -pl.col("count").cast(int), "events")
    event = _choose(event, ranked["events"].to_list(), "the input")
    own = scored.filter(pl.col("events").list.contains(event))
    return Corpus.of_posts(event, own, engine.model, engine.windows.window, step.checks.get(event))


def _from_group(
    redis: Redis, scoring: Scoring, event: str | None, sheet: "pl.DataFrame | None"
) -> tuple["Model", "Corpus"]:
    from weanstream.briefing import stored_corpus
    from weanstream.labelling.group import GroupLabels
    from weanstream.records import OTHER_EVENT
    from weanstream.state.redis import open_store
    from weanstream.web.scorers import Scorers

    store = open_store(redis)
    fingerprint = store.fingerprint()
    if fingerprint is None:
        raise SettingError(f"group {redis.group} has no state in this Redis; is --group right?")
    model = Scorers(scoring.model, scoring.lexicon)(fingerprint)
    if not event or store.timelines([event], last=1).is_empty():
        ranked = store.search([event.strip("#")]).events if event else []
        ranked = sorted(ranked or store.events(_LISTED + 1), key=OTHER_EVENT.__eq__)
        event = _choose(event, ranked, f"group {redis.group}")
    labels = GroupLabels(store, lambda _: model)
    labels.add_sheet(sheet)
    tell_use(labels, sheet)
    return model, stored_corpus(labels.state, model, event, labels.checks([event]).get(event))


def _choose(wanted: str | None, events: list[str], source: str) -> str:
    """`events` come in order of importance."""
    listed = ", ".join(map(repr, events[:_LISTED])) + ", …" * (len(events) > _LISTED)
    if not events:
        raise SettingError(f"{source} has no events yet")
    if wanted is None:
        if len(events) > 1:
            print(f"--event picks another of the events: {listed}", file=sys.stderr)
        return events[0]
    for name in (wanted, wanted.strip("#")):
        if name in events:
            return name
    raise SettingError(f"{source} has no event {wanted!r}; it has {listed}")
