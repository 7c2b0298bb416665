"""What labels do to an event's totals. A labelled post takes its label, and a random sample of
them also corrects the rest of the event. Corrected totals add up as any others do."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from msgspec import Struct, to_builtins

from weanstream.methods import correction
from weanstream.methods.correction import CheckedEstimator
from weanstream.methods.shares import Estimator, Floats
from weanstream.pipeline.engine import Engine
from weanstream.pipeline.output import DECIMALS, event_records
from weanstream.records import LABELS, PROBABILITIES

BY_HAND = "hand"
"""Who gave a label, where nothing says otherwise."""
BY_MODEL = "model-labelled"

LABELLED = pl.Schema(
    {
        "event": pl.String(),
        "start": pl.Int64(),
        "id": pl.String(),
        "given": pl.String(),
        "labelled_by": pl.String(),
        "drawn": pl.Boolean(),  # at random, from this event
        "drawn_from": pl.Int64(),  # so many posts; null if from all of them
        "label": pl.String(),  # the model's, as are the vectors
    }
    | dict.fromkeys(LABELS + PROBABILITIES, pl.Float64())
)
"""A row for each labelled post in each of its events. None is spam."""


class Basis(Struct, frozen=True):
    """The labels behind an event's figures.

    `sampled` posts were drawn at random, and `others` were chosen. The event is `corrected` once
    the sample is large enough. `agreement` is how often the model gave a sampled post its label.
    """

    sampled: int
    others: int
    corrected: bool
    labelled_by: tuple[str, ...]
    agreement: float | None


BASIS = pl.Schema(
    {"sampled": pl.Int64(), "others": pl.Int64(), "corrected": pl.Boolean()}
    | {"labelled_by": pl.List(pl.String), "agreement": pl.Float64()}
)


def one_hot(labels: pl.Series) -> Floats:
    return np.column_stack([(labels == name).fill_null(False) for name in LABELS]).astype(float)


def _genuine(totals: pl.DataFrame) -> Floats:
    return (totals["posts"] - totals["spam"]).cast(pl.Float64).to_numpy()


def _scaled(sums: Floats, posts: Floats) -> Floats:
    """Rows that each sum to their count of posts. One with nothing in it is neutral."""
    sums = np.maximum(sums, 0.0)
    sums[sums.sum(axis=1) <= 0, -1] = 1
    return np.asarray(sums * (np.maximum(posts, 0) / sums.sum(axis=1))[:, None])


def _parted(
    windows: pl.DataFrame, labelled: pl.DataFrame, columns: tuple[str, ...]
) -> tuple[Floats, Floats]:
    """For each window, the counts of its labels, and the sums of its unlabelled posts."""
    given = [(pl.col("given") == name).sum().alias(f"given_{name}") for name in LABELS]
    held = labelled.group_by("start").agg(*given, pl.col(columns).sum())
    rows = windows.select("start").join(
        held, "start", "left", nulls_equal=True, maintain_order="left"
    )
    known, counted = np.hsplit(rows.drop("start").fill_null(0).to_numpy().astype(float), 2)
    rest = windows.select(columns).to_numpy() - counted
    return known, _scaled(rest, _genuine(windows) - known.sum(axis=1))


@dataclass(frozen=True)
class Check:
    """One event's labels, and what follows from them."""

    basis: Basis
    estimator: CheckedEstimator
    labelled: pl.DataFrame
    unlabelled: Floats
    """Takes the model's vector for an unlabelled post to what it counts as."""
    overall: Floats
    """The same for posts of which it is not known which are labelled."""

    @classmethod
    def of(
        cls, labelled: pl.DataFrame, windows: pl.DataFrame, plain: Estimator, guided: bool = True
    ) -> Self:
        """From its LABELLED posts and all of its WINDOWS, as the model scored them.

        Unless `guided`, these probabilities are not the ones that the totals hold, and are unused.
        """
        columns, posts = plain.columns, max(float(_genuine(windows).sum()), 1.0)
        known, rest = (part.sum(axis=0) for part in _parted(windows, labelled, columns))
        sample, wanted = labelled.filter("drawn"), rest
        corrected = len(sample) >= correction.FEWEST_LABELS
        variance, drawn_from = np.zeros(len(LABELS)), 0.0
        if corrected:
            guesses = sample.select(PROBABILITIES).to_numpy() if guided else None
            mean = windows.select(PROBABILITIES).to_numpy().sum(axis=0) / posts
            drawn_from = float(sample["drawn_from"].fill_null(posts).to_numpy().mean())
            shares, variance = correction.infer(one_hot(sample["given"]), guesses, mean, posts)
            wanted = correction.unlabelled_sums(shares, known, posts)
        agreed = int((sample["given"] == sample["label"]).sum())
        modelled = _scaled(windows.select(columns).to_numpy(), _genuine(windows)).sum(axis=0)
        return cls(
            Basis(
                sampled=len(sample),
                others=len(labelled) - len(sample),
                corrected=corrected,
                labelled_by=tuple(labelled["labelled_by"].unique().sort()),
                agreement=round(agreed / len(sample), DECIMALS) if len(sample) else None,
            ),
            CheckedEstimator(
                columns,
                plain.bias,
                posts=posts,
                known=known,
                variance=variance,
                drawn_from=drawn_from,
            ),
            labelled,
            correction.transfer(rest, wanted),
            correction.transfer(modelled, known + wanted),
        )

    def windows(self, windows: pl.DataFrame) -> pl.DataFrame:
        """Any of the event's WINDOWS, corrected."""
        known, rest = _parted(windows, self.labelled, self.estimator.columns)
        return self._with(windows, known + rest @ self.unlabelled)

    def splits(self, totals: pl.DataFrame) -> pl.DataFrame:
        """Any other TOTALS of the event, corrected."""
        sums = _scaled(totals.select(self.estimator.columns).to_numpy(), _genuine(totals))
        return self._with(totals, sums @ self.overall)

    def posts(self, scored: pl.DataFrame) -> pl.DataFrame:
        """Scored posts of the event, with what each counts as in its corrected totals."""
        labels = self.labelled.select("id", "given")
        known = one_hot(
            scored.select("id").join(labels, "id", "left", maintain_order="left")["given"]
        )
        vectors = scored.select(self.estimator.columns).to_numpy().astype(float)
        return self._with(scored, known + _scaled(vectors, 1 - known.sum(axis=1)) @ self.unlabelled)

    def _with(self, table: pl.DataFrame, sums: Floats) -> pl.DataFrame:
        schema = {name: table.schema[name] for name in self.estimator.columns}
        return table.with_columns(*pl.DataFrame(sums, schema, orient="row"))


Checks = Mapping[str, Check]
"""By event."""


def by_event(
    table: pl.DataFrame,
    checks: Checks,
    change: Callable[[Check | None, pl.DataFrame], pl.DataFrame],
) -> pl.DataFrame:
    """`change` is given each checked event's rows, and then all the others'. Order is kept."""
    if not checks or table.is_empty():
        return change(None, table)
    key = table.select(pl.when(pl.col("event").is_in(list(checks))).then("event")).to_series()
    groups = key.to_frame().with_row_index().group_by("event").agg("index")
    parts = [change(checks.get(event), table[rows]) for event, rows in groups.iter_rows()]
    return pl.concat(parts)[groups["index"].explode().arg_sort()]


def corrected_windows(windows: pl.DataFrame, checks: Checks) -> pl.DataFrame:
    return by_event(windows, checks, lambda check, rows: check.windows(rows) if check else rows)


def corrected_members(members: pl.DataFrame, checks: Checks) -> pl.DataFrame:
    """`members` has a row for each scored post in each of its events."""
    return by_event(members, checks, lambda check, rows: check.posts(rows) if check else rows)


def checked_records(engine: Engine, windows: pl.DataFrame, checks: Checks) -> pl.DataFrame:
    """Event records of corrected WINDOWS. Where any event has labels, each has a `labels`."""

    def records(check: Check | None, rows: pl.DataFrame) -> pl.DataFrame:
        estimator = check.estimator if check else engine.model.estimator
        found = event_records(rows, engine.windows.window, estimator)
        if not checks:
            return found
        basis = pl.Series([check and to_builtins(check.basis)], dtype=pl.Struct(BASIS))
        return found.with_columns(labels=basis.new_from_index(0, len(found)))

    return by_event(windows, checks, records)
