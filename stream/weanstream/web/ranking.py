"""Orders of events that the store does not keep: by negativity, and by size."""

from collections.abc import Sequence

import polars as pl

from weanstream.methods.shares import NEGATIVE, Estimator
from weanstream.ports import StateView
from weanstream.records import TOTALS
from weanstream.web.answers import Sort

MOST_RANKED = 2_000
"""Only the events that trend most are ordered, so the cost stops growing there."""

_DOUBT = 20
"""Posts with no feeling that every event is given, so that two angry posts do not head the list."""
_AT_ONCE = 200


def scores(state: StateView, estimator: Estimator, events: Sequence[str]) -> pl.DataFrame:
    """event, and a column for each `Sort` but `trending`."""
    parts = (events[at : at + _AT_ONCE] for at in range(0, len(events) or 1, _AT_ONCE))
    totals = pl.concat(
        state.timelines(part).group_by("event").agg(pl.col(TOTALS.names()).sum()) for part in parts
    )
    genuine = pl.col("posts") - pl.col("spam")
    negative = pl.lit(estimator.of(totals).shares @ NEGATIVE) * genuine / (genuine + _DOUBT)
    return totals.select("event", "posts", negative=negative)


def ordered(table: pl.DataFrame, sort: Sort) -> list[str]:
    return table.sort(sort, "event", descending=[True, False])["event"].to_list()
