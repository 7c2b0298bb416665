"""Stored totals as the shares that event records would give them."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from weanstream.alerts.dates import UNDATED
from weanstream.alerts.record import iso
from weanstream.methods.shares import Estimator
from weanstream.pipeline.output import DECIMALS
from weanstream.records import LABELS
from weanstream.web.answers import Bucket, Split
from weanstream.web.history import History, tallies

_SPLITS = 8


def mixes(rows: NDArray[np.float64], estimator: Estimator) -> list[dict[str, Any]]:
    """The fields of a `Mix` for each row of tallies."""
    found = estimator.of(rows)
    columns = (rows[:, :2].astype(int), *(values.round(DECIMALS) for values in found))
    return [
        {
            "posts": posts,
            "spam": spam,
            "shares": dict(zip(LABELS, shares, strict=True)),
            "low": dict(zip(LABELS, low, strict=True)),
            "high": dict(zip(LABELS, high, strict=True)),
            "positive_share": None if np.isnan(positive) else positive,
        }
        for (posts, spam), shares, low, high, positive in zip(
            *(column.tolist() for column in columns), strict=True
        )
    ]


def total(history: History, estimator: Estimator) -> dict[str, Any]:
    return mixes(history.tallies.sum(axis=0, keepdims=True), estimator)[0]


def bounds(start: int, end: int) -> dict[str, Any]:
    dated = start > UNDATED
    return {"start": iso(start) if dated else None, "end": iso(end) if dated else None}


def buckets(history: History, estimator: Estimator) -> list[Bucket]:
    return [
        Bucket(**mix, **bounds(start, start + history.length))
        for start, mix in zip(
            history.starts.tolist(), mixes(history.tallies, estimator), strict=True
        )
    ]


def splits(table: pl.DataFrame, dimension: str, estimator: Estimator) -> list[Split]:
    """The largest few of one dimension's values, from SPLITS."""
    rows = table.filter(dimension=dimension).sort("posts", "value", descending=[True, False])[
        :_SPLITS
    ]
    return [
        Split(**mix, value=value)
        for value, mix in zip(rows["value"], mixes(tallies(rows), estimator), strict=True)
    ]
