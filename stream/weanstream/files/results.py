"""A run's results as flat tables: for spreadsheets, the terminal and the Python API."""

from collections.abc import Iterable

import polars as pl

from weanstream.alerts import Alert
from weanstream.files.reader import Loaded
from weanstream.pipeline.aggregate import totals
from weanstream.pipeline.checks import Checks, checked_records, corrected_members
from weanstream.pipeline.engine import Engine
from weanstream.pipeline.output import DECIMALS
from weanstream.records import LABELS, PROBABILITIES, TOTALS, WINDOWS
from weanstream.runtime.replay import Step

_KEYS = pl.Schema(dict.fromkeys(("event", "category", "platform"), pl.String()))
_GROUPINGS = (("category",), ("platform",), ("category", "platform"))
_SCORES = pl.Schema(
    {"label": pl.String(), **dict.fromkeys(LABELS, pl.Float32()), "spam": pl.Boolean()}
    | {"events": pl.List(pl.String), "time": pl.Int64(), "id": pl.String()}
)
_LABELLED_BY = pl.col("^labelled_by$")
"""Only a run with labels has it."""
_ALERTS = pl.Schema(
    dict.fromkeys(("event", "kind", "emotion", "state", "window"), pl.String())
    | {"share": pl.Float64(), "baseline": pl.Float64(), "words": pl.String(), "sample": pl.String()}
)


def _shares(engine: Engine, sums: pl.DataFrame, checks: Checks) -> pl.DataFrame:
    """For rows of `event` and TOTALS, the figures that an event record would give."""
    records = checked_records(engine, sums.with_columns(start=pl.lit(None, pl.Int64)), checks)
    shares = records["shares"].struct.unnest().select(decimals(pl.all()))
    table = records.select("posts", "spam").hstack(shares).with_columns(records["positive_share"])
    if not checks:
        return table
    ends = (
        decimals(pl.col(f"shares_{end}").struct[label]).alias(f"{label}_{end}")
        for label in LABELS
        for end in ("low", "high")
    )
    basis = pl.col("labels").struct.unnest().name.map(_basis_column)
    return table.hstack(records.select(*ends, basis))


def _basis_column(field: str) -> str:
    return {"sampled": "labels_sampled", "others": "other_labels"}.get(field, field)


def _counted(step: Step) -> pl.DataFrame:
    """Its posts as they count in their events. One in several counts as the mean."""
    if not step.checks:
        return step.posts
    vectors = pl.col(*LABELS, *PROBABILITIES)
    members = step.posts.select("id", vectors, event="events").explode("event")
    means = corrected_members(members, step.checks).group_by("id").agg(vectors.mean())
    return step.posts.update(means, on="id")


def decimals(shares: pl.Expr) -> pl.Expr:
    """A widened Float32 would show digits that were never there."""
    return shares.cast(pl.Float64).round(DECIMALS)


class Groups:
    """Totals over all time: by event, by category, by platform, and by both of those."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._sums = pl.Schema({**_KEYS, **TOTALS}).to_frame()
        self.checks: Checks = {}

    def add(self, step: Step) -> None:
        parts, posts = [self._sums, step.windows.drop("start")], _counted(step)
        self.checks = step.checks
        for keys in _GROUPINGS:
            if not any(posts[key].null_count() == len(posts) for key in keys):
                parts.append(totals(posts.drop_nulls(keys), *keys))
        both = pl.concat(parts, how="diagonal")
        self._sums = both.group_by(*_KEYS, maintain_order=True).agg(pl.col(TOTALS).sum())

    def largest_events(self, limit: int) -> pl.Series:
        events = self._sums.drop_nulls("event")
        return events.top_k(limit, by=["posts", "event"], reverse=[False, True])["event"]

    def table(self) -> pl.DataFrame:
        """A null key means all of its values. Within each grouping, the largest come first."""
        grouping = [pl.col(key).is_null() for key in _KEYS]
        sums = self._sums.sort(*grouping, -pl.col("posts"), *_KEYS)
        return sums.select(*_KEYS).hstack(_shares(self._engine, sums, self.checks))


class Results:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._scores = [_SCORES.to_frame()]
        self._windows = [WINDOWS.to_frame()]
        self._alerts: list[Alert] = []
        self.groups = Groups(engine)

    def add(self, step: Step) -> None:
        self._scores.append(step.posts.select(*_SCORES, _LABELLED_BY))
        self._windows.append(step.windows.select(*WINDOWS))
        self._alerts += step.alerts
        self.groups.add(step)

    def scores(self, loaded: Loaded, taken: Iterable[object]) -> pl.DataFrame:
        """Our columns, row for row with the user's. `taken` are the names of theirs."""
        scores = pl.concat(self._scores, how="diagonal")
        rows = loaded.row_status.join(scores, "id", "left", maintain_order="left")
        ours = rows.select(
            "label",
            _LABELLED_BY,
            decimals(pl.col(LABELS)),
            "spam",
            "events",
            pl.col("time").cast(pl.Datetime("ms", "UTC")).alias("posted_at"),
            pl.col("id").alias("post_id"),
            "remark",
            *["file"] * (rows["file"].n_unique() > 1),
        )
        names = set(taken)

        def free(name: str) -> str:
            return free(f"weanstream_{name}") if name in names else name

        return ours.rename(free)

    def posts(self, loaded: Loaded) -> pl.DataFrame:
        """Every row of the input, in its order and with its own columns, then the scores."""
        theirs = pl.concat(loaded.table, how="diagonal") if loaded.table else pl.DataFrame()
        ours = self.scores(loaded, theirs.columns)
        return pl.DataFrame([*theirs, *ours])

    def windows(self) -> pl.DataFrame:
        sums = pl.concat(self._windows).sort("event", "start")
        start, instant = pl.col("start"), pl.Datetime("ms", "UTC")
        keys = sums.select(
            "event",
            window_start=start.cast(instant),
            window_end=(start + self._engine.windows.window).cast(instant),
        )
        return keys.hstack(_shares(self._engine, sums, self.groups.checks))

    def alerts(self) -> pl.DataFrame:
        rows = [
            (
                *(alert.event, alert.kind, alert.emotion, alert.state, alert.window_start),
                *(alert.share, alert.baseline, " ".join(each.word for each in alert.words)),
                alert.samples[0].text if alert.samples else None,
            )
            for alert in self._alerts
        ]
        start = pl.col("window").str.to_datetime("%+", time_unit="ms")
        table = pl.DataFrame(rows, _ALERTS, orient="row").with_columns(start)
        return table.rename({"window": "window_start"})
