"""A run's main events, for a person at a terminal."""

import sys
from collections.abc import Sequence
from io import TextIOWrapper
from typing import Any

import numpy as np
import polars as pl
from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from weanstream.alerts import Alert
from weanstream.alerts.explain import Case, explain_cases
from weanstream.alerts.receivers.message import figures
from weanstream.files.account import counted, printable
from weanstream.files.results import Groups
from weanstream.pipeline.engine import Engine
from weanstream.records import EMOTIONS, LABELS
from weanstream.runtime.replay import Step

_SHOWN = 10
_WORDS = 8
_FOLLOWED_EVENTS, _SAMPLED_POSTS = 50, 1_000
"""Words come from an even sample of the events that were the largest so far."""


class Summary:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._groups = Groups(engine)
        self._samples: list[pl.DataFrame] = []
        self._alerts: list[Alert] = []

    def add(self, step: Step) -> None:
        self._groups.add(step)
        self._alerts += [alert for alert in step.alerts if alert.state == "firing"]
        kept = step.posts.filter(~pl.col("spam"))
        new = kept.select("id", "time", "text", "rank", "words", event="events").explode("event")
        # An event whose window is still open is not among the totals yet.
        busy = new["event"].value_counts().sort("count", "event", descending=True)["event"]
        followed = pl.concat([self._groups.largest_events(_FOLLOWED_EVENTS), busy.head(_SHOWN)])
        both = pl.concat([*self._samples, new]).filter(pl.col("event").is_in(followed.implode()))
        sample = both.filter(pl.col("rank").rank("ordinal").over("event") <= _SAMPLED_POSTS)
        self._samples = [sample]

    def show(self) -> None:
        if isinstance(sys.stdout, TextIOWrapper):
            sys.stdout.reconfigure(errors="replace")  # a GBK console has no emoji
        console = Console(highlight=False)
        groups = self._groups.table()
        events = groups.drop_nulls("event")
        if events.is_empty():
            return
        console.print(_shares(events, "event"))
        if self._groups.checks:
            console.print(_intervals(events.drop_nulls("corrected")))
        console.print(self._words(events.head(_SHOWN)))
        for facet, other in (("category", "platform"), ("platform", "category")):
            rows = groups.drop_nulls(facet).filter(pl.col(other).is_null())
            if len(rows):
                console.print(_shares(rows, facet))
        if self._alerts:
            console.print(alerts_table(self._alerts))

    def _words(self, events: pl.DataFrame) -> Table:
        table = _table("event", "top words", "words behind the leading emotion")
        samples = self._samples[0].sort("rank", "id")
        cases = [
            Case(
                np.flatnonzero(samples["event"] == row["event"]),
                np.arange(0),
                max(EMOTIONS, key=row.__getitem__),
            )
            for row in events.iter_rows(named=True)
        ]
        reasons = explain_cases(self._engine.model, samples, cases)
        for event, case, reason in zip(events["event"], cases, reasons, strict=True):
            counts = samples["words"][case.window].explode().drop_nulls().value_counts()
            ranked = counts.sort("count", "words", descending=[True, False])["words"]
            common = [word for word in ranked.head(100) if len(word) > 1 and word not in event]
            telling = " ".join(each.word for each in reason.words[:_WORDS])
            table.add_row(
                _text(event, 30),
                _text(" ".join(common[:_WORDS])),
                _text(telling and f"{case.emotion}: {telling}"),
            )
        return table


def _text(text: str, limit: int = 120) -> Text:
    """Rich reads markup in a string, and none in a Text."""
    return Text(printable(text, limit))


def _table(*columns: str | Column, rows: int = 0) -> Table:
    more = f"and {rows - _SHOWN:,} more" if rows > _SHOWN else None
    return Table(
        *columns,
        box=box.SIMPLE_HEAD,
        caption=more,
        caption_justify="left",
        padding=0,
        pad_edge=False,
    )


def _percent(share: Any) -> str:
    return "-" if share is None else f"{share:.0%}"


def _shares(groups: pl.DataFrame, key: str) -> Table:
    names = ("posts", *LABELS, "positive")
    columns = (Column(name, justify="right", no_wrap=True) for name in names)
    table = _table(Column(key, overflow="fold"), *columns, rows=len(groups))
    for row in groups.head(_SHOWN).iter_rows(named=True):
        leading = max(EMOTIONS, key=row.__getitem__)
        shares = (Text(_percent(row[name]), "bold" * (name == leading)) for name in LABELS)
        table.add_row(
            _text(row[key], 30), f"{row['posts']:,}", *shares, _percent(row["positive_share"])
        )
    return table


def _intervals(events: pl.DataFrame) -> Table:
    names = ("labels", *LABELS)
    columns = (Column(name, justify="right", no_wrap=True) for name in names)
    table = _table(Column("95% intervals", overflow="fold"), *columns, rows=len(events))
    for row in events.head(_SHOWN).iter_rows(named=True):
        ends = (f"{row[f'{name}_low'] * 100:.0f}-{row[f'{name}_high']:.0%}" for name in LABELS)
        table.add_row(_text(row["event"], 30), f"{row['labels_sampled']:,}", *ends)
    return table


def alerts_table(alerts: Sequence[Alert]) -> Table:
    table = _table(counted(len(alerts), "alert"), "at", "what happened", "words", rows=len(alerts))
    largest = sorted(alerts, key=lambda alert: -alert.posts)[:_SHOWN]
    for alert in sorted(largest, key=lambda alert: alert.window_start):
        table.add_row(
            _text(alert.event, 30),
            alert.window_start[:16].replace("T", " "),
            f"{alert.kind}: {figures(alert, 'en')}",
            _text(" ".join(each.word for each in alert.words[:4] if each.shift > 0)),
        )
    return table
