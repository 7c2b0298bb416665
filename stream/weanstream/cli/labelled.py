"""What the commands that take --labels share."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    import polars as pl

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
    from weanstream.labelling.run import LabelledRun

    if labels is None:
        return steps
    run = LabelledRun.of(engine, steps, labels)
    print(*run.lines(), sep="\n", file=sys.stderr)
    return run
