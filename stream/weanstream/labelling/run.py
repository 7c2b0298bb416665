"""A run over files, with a sheet's labels applied to it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Self

import polars as pl

from weanstream.errors import InputError
from weanstream.files.account import counted
from weanstream.labelling.matching import gist, match_posts, require_one_label
from weanstream.pipeline.aggregate import memberships
from weanstream.pipeline.checks import LABELLED, Check, Checks, corrected_windows
from weanstream.pipeline.engine import Engine
from weanstream.records import LABELS, PROBABILITIES
from weanstream.runtime.replay import Step


@dataclass(frozen=True)
class LabelledRun:
    """No window can be corrected before its whole event is scored, so every step is held."""

    steps: list[Step]
    checks: Checks
    problems: list[str]
    """Labels that could not be used as the sheet meant them."""

    @classmethod
    def of(cls, engine: Engine, steps: Iterable[Step], labels: pl.DataFrame) -> Self:
        """`labels` are those of `read_labels`."""
        steps = list(steps)
        if labels.is_empty() or not steps:
            return cls(steps, {}, ["The sheet has no labels yet."] if steps else [])
        kept = ("id", "events", "text", "time", "spam", "label", *LABELS, *PROBABILITIES)
        posts = pl.concat(step.posts.select(kept) for step in steps)
        members = memberships(posts, engine.windows.window)
        found = labels.with_columns(id=match_posts(labels, members)).drop_nulls("id")
        if found.is_empty():
            raise InputError("none of the labelled posts is in the input; is it the same input?")
        require_one_label(found)
        given = found.select("id", "given", "labelled_by").unique("id", keep="first")
        members = members.with_columns(size=(~pl.col("spam")).sum().over("event"))
        labelled = _with_draws(members.join(given, "id", maintain_order="left"), found)

        windows = pl.concat(step.windows for step in steps).join(labelled, "event", "semi")
        totals = windows.partition_by("event", as_dict=True)
        genuine = labelled.filter(~pl.col("spam")).select(LABELLED.names()).cast(LABELLED)
        checks = {
            key[0]: Check.of(rows, totals[key], engine.model.estimator)
            for key, rows in genuine.partition_by("event", as_dict=True).items()
        }
        problems = []
        if missing := len(labels) - len(found):
            problems.append(f"Not in the input, and so not used: {counted(missing, 'label')}.")
        if strays := len(found.filter("drawn").join(labelled.filter("drawn"), "id", "anti")):
            problems.append(
                f"Drawn from events that this run lacks, and so no sample: "
                f"{counted(strays, 'label')}. Give `label` the same --event and --config."
            )
        return cls([_labelled(step, given, checks) for step in steps], checks, problems)

    def __iter__(self) -> Iterator[Step]:
        return iter(self.steps)


def _with_draws(labelled: pl.DataFrame, found: pl.DataFrame) -> pl.DataFrame:
    """A post drawn from one event is no random sample of the others that it is in."""
    draws = found.filter("drawn").select("id", "drawn_from", source="event")
    pairs = labelled.select("id", "event", "size").join(draws, "id")
    # Failing its exact name, an event is known by what a spreadsheet leaves of it, or by its size.
    exact = pl.col("source") == pl.col("event")
    renamed = (pl.col("size") == pl.col("drawn_from")).fill_null(False)
    near = ((gist("source") == gist("event")) | renamed) & ~exact.any().over("id", "source")
    draws = pairs.filter((exact | near).fill_null(True)).unique(["id", "event"], keep="first")
    marked = draws.select("id", "event", "drawn_from", drawn=True)
    joined = labelled.join(marked, ["id", "event"], "left", maintain_order="left")
    return joined.with_columns(pl.col("drawn").fill_null(False))


def _labelled(step: Step, given: pl.DataFrame, checks: Checks) -> Step:
    posts, label = step.posts.join(given, "id", "left", maintain_order="left"), pl.col("given")
    posts = posts.with_columns(
        (pl.coalesce((label == name).cast(pl.Float32), name).alias(name) for name in LABELS),
        label=pl.coalesce(label, "label"),
    )
    windows = corrected_windows(step.windows, checks)
    return replace(step, posts=posts.drop("given"), windows=windows, checks=checks)
