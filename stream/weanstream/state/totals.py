"""Totals as both stores hold them: whole ten-thousandths, which add up the same in any order."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from weanstream.errors import StateError
from weanstream.records import LABELS, PROBABILITIES, TOTALS

Units = NDArray[np.float64]

_SCALES = np.array([1, 1, *[10_000] * len(LABELS + PROBABILITIES)])


def to_units(table: pl.DataFrame) -> Units:
    """A row for each row of TOTALS."""
    numbers = table.select(pl.col(TOTALS).cast(pl.Float64)).to_numpy(order="c")
    return np.asarray(np.rint(numbers * _SCALES))


def from_units(
    schema: pl.Schema, keys: pl.DataFrame | Sequence[Sequence[Any]], units: ArrayLike
) -> pl.DataFrame:
    """A table that ends in TOTALS, from rows of its other columns. It is sorted by those."""
    named = {name: kind for name, kind in schema.items() if name not in TOTALS}
    numbers = np.asarray(units, np.float64)
    if numbers.size != len(keys) * len(TOTALS) or not ((numbers >= 0) & (numbers < 2**53)).all():
        raise StateError("stored totals are damaged")
    table = pl.DataFrame(keys, named, orient="row").with_row_index().sort(*named)
    numbers = numbers.reshape(len(keys), len(TOTALS)).take(table["index"], axis=0) / _SCALES
    totals = pl.DataFrame(numbers, TOTALS.names(), orient="row").cast(TOTALS)
    return table.drop("index").hstack(totals)
