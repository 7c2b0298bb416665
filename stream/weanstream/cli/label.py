"""`weanstream label`: a random sample of posts to label, by hand or with a language model."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from weanstream.cli.options import Config
from weanstream.cli.terminal import Files, SetAside, conclude, load, progress
from weanstream.errors import InputError, SettingError
from weanstream.labelling.service import Service
from weanstream.posts.options import Reading
from weanstream.settings import Scoring, Windows

if TYPE_CHECKING:
    import polars as pl

    from weanstream.labelling.chat import Chat


def label(
    files: Files,
    output: Annotated[Path, typer.Option("--output", "-o", help="The sheet: .xlsx or .csv.")],
    reading: Reading,
    windows: Windows,
    scoring: Scoring,
    service: Service,
    config: Config,
    sample: Annotated[int, typer.Option(min=1, max=20_000, help="Posts from each event.")] = 200,
    largest: Annotated[int, typer.Option(min=1, max=50, help="How many events to draw from.")] = 5,
    seed: Annotated[int, typer.Option(min=0, help="Fixes the draw.")] = 0,
    set_aside: SetAside = None,
) -> None:
    """Draw posts at random from the largest events, as a sheet to label.

    Given to --labels, the sheet corrects those events' shares and narrows their intervals. It also
    feeds `train` and `evaluate`. If the sheet already has labels, they are kept.
    """
    import polars as pl

    from weanstream.files.account import counted, printable
    from weanstream.files.staging import staged
    from weanstream.labelling.draw import draw, extended
    from weanstream.labelling.sheet import labels_of, read_sheet, require_sheet, write_sheet
    from weanstream.methods.model import Model
    from weanstream.pipeline.engine import Engine
    from weanstream.runtime.replay import replay
    from weanstream.watchlist import parse_watchlist

    def save(sheet: pl.DataFrame) -> None:
        with staged([]) as staging:
            write_sheet(staging.draft(output), sheet, output.suffix)

    require_sheet(output)
    chat = service.connect()
    with staged(files) as staging:
        draft = staging.draft(output)
        if set_aside and set_aside.resolve() in staging.drafts:
            raise SettingError(f"{set_aside} is named for two outputs")
        begun = read_sheet(output) if output.exists() and output.stat().st_size else None
        engine = Engine(Model.load(scoring), windows, parse_watchlist(config))
        loaded = load(files, reading, set_aside)
        with progress("Drawing"):
            parts = [
                step.posts.filter(~pl.col("spam")).select("id", "text", "time", event="events")
                for step in replay(engine, loaded.posts)
            ]
        if not sum(map(len, parts)):
            raise InputError("there are no posts to draw from")
        sheet = draw(pl.concat(parts).explode("event"), sample, largest, seed)
        sizes = sheet.group_by("event", "drawn_from", maintain_order=True).len()
        if begun is not None and labels_of(begun, str(output))["given"].count():
            sheet = extended(begun, sheet)
        write_sheet(draft, sheet, output.suffix)
    for event, posts, size in sizes.iter_rows():
        _say(f"{printable(event, 60)}: drew {size:,} of {counted(int(posts), 'post')}.")
    if chat:
        sheet = _fill(sheet, chat, save)
    done = labels_of(sheet)["given"].count()
    then = "Give it" if done else "Fill in its `label` column from the top, and give it"
    conclude(
        loaded.account,
        set_aside,
        f"Wrote {output}, with {done:,} of {counted(len(sheet), 'row')} labelled. "
        f"{then} to `analyze --labels`.",
    )


def _fill(
    sheet: "pl.DataFrame", chat: "Chat", save: Callable[["pl.DataFrame"], None]
) -> "pl.DataFrame":
    from weanstream.labelling.filling import Filling

    filling = Filling(sheet, chat)
    if total := len(filling.waiting):
        _say(chat.notice(f"{total:,} posts and their events' names"))
        with progress("Labelling", total) as advance:
            for sheet in filling.run():
                save(sheet)
                advance(total - len(filling.waiting))
        _say(filling.outcome(total))
    return sheet


def _say(line: str) -> None:
    print(line, file=sys.stderr)
