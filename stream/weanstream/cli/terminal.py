"""What commands share: their file arguments, their progress, their log and closing account."""

import logging
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Annotated

import typer

from weanstream.errors import InputError
from weanstream.posts.options import Reading

if TYPE_CHECKING:
    from weanstream.files import Account, Loaded

Files = Annotated[
    list[Path],
    typer.Argument(
        metavar="FILE...",
        help="CSV, Excel, JSON, JSON Lines, SQLite, Parquet or text; a folder, .gz, - for stdin.",
    ),
]
SetAside = Annotated[
    Path | None,
    typer.Option(help="Write every row that was set aside here, with its reason, as JSON Lines."),
]


def stop_on_signals() -> Event:
    stop = Event()
    for each in (signal.SIGTERM, signal.SIGINT):
        signal.signal(each, lambda *_: stop.set())
    return stop


def log_to_stderr() -> None:
    """Only our own lines: a library's may hold a password or a receiver's URL."""
    logging.getLogger().addHandler(logging.NullHandler())
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    ours = logging.getLogger("weanstream")
    ours.addHandler(handler)
    ours.setLevel(logging.INFO)


@contextmanager
def progress(task: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Gives a function to call with the count so far. It draws only if stderr is a terminal."""
    if not sys.stderr.isatty():
        yield lambda done: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeRemainingColumn

    count = "{task.completed:,}" + (f" of {total:,}" if total else "")
    columns = (task, BarColumn(), count, TimeRemainingColumn())
    with Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        only = bar.add_task(task, total=total)
        yield lambda done: bar.update(only, completed=done)


def load(
    files: Sequence[Path],
    reading: Reading,
    set_aside: Path | None,
    *,
    keep_rows: bool = False,
    on_rows: Callable[[int], object] = lambda _: None,
) -> "Loaded":
    """Raises, after giving the account, if there were rows and none of them was a post."""
    from weanstream.files import read_posts
    from weanstream.files.staging import staged

    # Staged on its own, since a run that fails for these rows is the one that needs their list.
    with staged(files) as staging, progress("Reading") as advance:
        draft = set_aside and staging.draft(set_aside)
        loaded = read_posts(
            files,
            reading,
            keep_rows=keep_rows,
            progress=lambda rows: (advance(rows), on_rows(rows)),
        )
        if draft:
            loaded.account.set_aside_rows.write_ndjson(draft)
    if loaded.account.verdict:  # said before any result
        _tell(loaded.account, set_aside)
        if loaded.posts.is_empty():
            raise InputError("no row could be read as a post")
    return loaded


def conclude(account: "Account", set_aside: Path | None, outcome: str) -> None:
    """Gives the account. Raises if most rows were set aside, once the rest have their results."""
    if not account.verdict:
        _tell(account, set_aside)
    if outcome:
        print(outcome, file=sys.stderr)
    if account.verdict:
        raise InputError(f"{account.verdict}, so the results do not stand for the input")


def _tell(account: "Account", set_aside: Path | None) -> None:
    print(*account.lines(), sep="\n", file=sys.stderr)
    if account.set_aside:
        hint = f"They are all in {set_aside}." if set_aside else "--set-aside FILE saves them all."
        print(f"  {hint}", file=sys.stderr)
