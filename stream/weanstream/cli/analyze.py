"""`weanstream analyze`: files to records, tables or a summary, with no servers."""

import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from weanstream.cli.labelled import Sheet, given, labelled
from weanstream.cli.options import Config
from weanstream.cli.terminal import Files, SetAside, conclude, load, progress
from weanstream.errors import SettingError
from weanstream.posts.options import Reading
from weanstream.settings import Scoring, Windows

if TYPE_CHECKING:
    from weanstream.pipeline.engine import Engine
    from weanstream.runtime.replay import Step

_BYTES_PER_POST = 120


def analyze(
    files: Files,
    reading: Reading,
    windows: Windows,
    scoring: Scoring,
    config: Config,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Write tables to .xlsx or .csv, or records to .jsonl."),
    ] = None,
    report: Annotated[
        Path | None, typer.Option(help="Write the page, as one HTML file that needs no server.")
    ] = None,
    labels: Sheet = None,
    set_aside: SetAside = None,
    summary: Annotated[
        bool | None,
        typer.Option(
            "--summary/--json",
            help="What stdout gets.  [default: a summary on a terminal, else JSON Lines]",
        ),
    ] = None,
) -> None:
    """Score the posts in files, and add them up by event and window."""
    from weanstream.runtime.readers import Readers

    # Any processes start while the rest is imported.
    readers = Readers(scoring)
    readers.expect(_likely_posts(files))

    from weanstream.files.outputs import Output
    from weanstream.files.staging import staged
    from weanstream.methods.model import Model
    from weanstream.pipeline.engine import Engine
    from weanstream.runtime.replay import replay
    from weanstream.watchlist import parse_watchlist

    # So that `kill` and `timeout` remove the drafts, as Ctrl-C does.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    listeners: list[Callable[[Step], None]] = []
    with readers, staged([*files, *filter(None, [labels])]) as staging:
        engine = Engine(Model.load(scoring), windows, parse_watchlist(config))
        sheet = given(labels)
        tables = output and Output(output, staging, engine)
        if tables:
            listeners.append(tables.add)
        if report:
            from weanstream.web.report import Report, require_html

            require_html(report)
            report_draft = staging.draft(report)
            page = Report(engine, title=", ".join(path.name for path in files))
            listeners.append(page.add)
        if set_aside and set_aside.resolve() in staging.drafts:
            raise SettingError(f"{set_aside} is named for two outputs")
        summarised = sys.stdout.isatty() if summary is None else summary
        if summarised:
            from weanstream.cli.summary import Summary

            overview = Summary(engine)
            listeners.append(overview.add)
        elif summary is False or not output:
            listeners.append(_printer(engine, finish=bool(staging.drafts)))

        keep_rows = bool(tables and tables.needs_rows)
        loaded = load(files, reading, set_aside, keep_rows=keep_rows, on_rows=readers.expect)
        with progress("Scoring", len(loaded.posts)) as advance:
            done = 0
            for step in labelled(engine, replay(engine, loaded.posts, readers), sheet):
                for listener in listeners:
                    listener(step)
                advance(done := done + len(step.posts))
        with progress("Writing"):
            if tables:
                tables.finish(loaded)
            if report:
                page.write(report_draft)
    if summarised:
        overview.show()
    written = ", ".join(map(str, [*(tables.paths if tables else ()), *filter(None, [report])]))
    conclude(loaded.account, set_aside, written and f"Wrote {written}.")


def _likely_posts(files: list[Path]) -> int:
    """From their sizes. A file that cannot be read is reported when it is opened."""
    with suppress(OSError):
        return sum(path.stat().st_size for path in files) // _BYTES_PER_POST
    return 0


def _printer(engine: "Engine", *, finish: bool) -> Callable[["Step"], None]:
    """When the reader goes away, as `head` does, the run ends unless it has files to `finish`."""
    from weanstream.files.outputs import write_records

    def print_records(step: "Step") -> None:
        try:
            write_records(sys.stdout.buffer, engine, step)
        except BrokenPipeError:
            # Python flushes stdout again as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            if not finish:
                raise typer.Exit from None

    return print_records
