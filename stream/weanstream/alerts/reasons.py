"""Gives new firing records their words and sample posts."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from msgspec.structs import replace

from weanstream.alerts.episodes import Turn
from weanstream.alerts.explain import Case, explain_cases
from weanstream.alerts.record import Alert

if TYPE_CHECKING:
    from weanstream.methods.model import Model

# Explaining a post costs several times as much as scoring it, so a crowd of alerts shares one
# alert's posts, down to these parts. Most posts of a negative event show why, so few will do.
_LEAST_DEPTH = {"rise": 0.4, "surge": 0.2, "negative": 0.15}


def with_reasons(
    model: "Model", turns: Sequence[Turn], samples_of: Callable[[Sequence[Turn]], pl.DataFrame]
) -> list[Alert]:
    """The finished records. `samples_of` gives SAMPLES for the turns that fire, if any do."""
    firing = [turn for turn in turns if turn.alert.state == "firing"]
    if not firing:
        return [turn.alert for turn in turns]
    cases = [
        Case(
            own,
            baseline.clear() if turn.alert.kind == "negative" else baseline,
            turn.alert.emotion,
            depth=max(1 / len(firing), _LEAST_DEPTH[turn.alert.kind]),
        )
        for turn, own, baseline in stretches(firing, samples_of(firing))
    ]
    reasons = iter(explain_cases(model, cases))
    return [
        replace(alert, **next(reasons)._asdict()) if alert.state == "firing" else alert
        for alert, *_ in turns
    ]


def stretches(
    firing: Sequence[Turn], rows: pl.DataFrame
) -> Iterator[tuple[Turn, pl.DataFrame, pl.DataFrame]]:
    """Each turn, the rows of its windows and those of its baseline, by their event and start."""
    names = list({turn.alert.event for turn in firing})
    rows = rows.filter(pl.col("event").is_in(names)).drop_nulls("start")
    by_event = rows.sort("start", maintain_order=True).partition_by("event", as_dict=True)
    for turn in firing:
        own = by_event.get((turn.alert.event,), rows.clear())
        edges = (turn.earliest, turn.since, turn.start + 1)
        first, middle, end = np.searchsorted(own["start"].to_numpy(), edges).tolist()
        yield turn, own[middle:end], own[first:middle]
