"""What the commands that take --labels share."""

import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from weanstream.errors import UnavailableError

if TYPE_CHECKING:
    import polars as pl

    from weanstream.labelling.group import GroupLabels
    from weanstream.pipeline.engine import Engine
    from weanstream.runtime.replay import Step

Sheet = Annotated[
    Path | None,
    typer.Option("--labels", help="A sheet from `label`, filled in, to correct the shares from."),
]


def given(sheet: Path | None) -> "pl.DataFrame | None":
    """Call it before the work, so that a mistyped label costs no wait."""
    from weanstream.labelling.sheet import read_labels

    return None if sheet is None else read_labels(sheet)


def labelled(
    engine: "Engine", steps: Iterable["Step"], labels: "pl.DataFrame | None"
) -> Iterable["Step"]:
    """The steps with any labels applied, once the user has been told what those did."""
    from weanstream.labelling.account import account
    from weanstream.labelling.run import LabelledRun

    if labels is None:
        return steps
    run = LabelledRun.of(engine, steps, labels)
    print(*account(run.checks), *run.problems, sep="\n", file=sys.stderr)
    return run


def tell_use(group: "GroupLabels", labels: "pl.DataFrame | None") -> None:
    """What a sheet does to a group as it is now."""
    from weanstream.files.account import counted, printable
    from weanstream.labelling.account import account

    if labels is None:
        return
    events = labels["event"].unique().sort().to_list()
    with suppress(UnavailableError):
        checks = group.checks(events)
        lines = account(checks) if events else ["The sheet has no labels yet."]
        if unused := [event for event in events if event not in checks]:
            lines.append(
                f"The group has none of the labelled posts of {counted(len(unused), 'event')}, "
                f"such as {printable(unused[0], 60)}."
            )
        print(*lines, sep="\n", file=sys.stderr)
