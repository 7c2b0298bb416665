"""To and from pandas, which is optional, and with no need of pyarrow."""

import sys
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, TypeGuard

import numpy as np
import polars as pl

from weanstream.errors import WeanstreamError
from weanstream.files.tables import no_header, read_header
from weanstream.posts.names import match_names

if TYPE_CHECKING:
    import pandas as pd

ZONE = "Asia/Shanghai"


def is_frame(value: object) -> TypeGuard["pd.DataFrame"]:
    return isinstance(value, getattr(sys.modules.get("pandas"), "DataFrame", ()))


def is_series(value: object) -> TypeGuard["pd.Series[Any]"]:
    return isinstance(value, getattr(sys.modules.get("pandas"), "Series", ()))


def series_values(series: "pd.Series[Any]", missing: str | None) -> list[Any]:
    return [
        missing if absent else value.tolist() if isinstance(value, np.ndarray) else value
        for value, absent in zip(series.tolist(), series.isna().tolist(), strict=True)
    ]


def frame_rows(
    frame: "pd.DataFrame | pl.DataFrame", chosen: Mapping[str, str]
) -> Iterator[dict[str, Any]]:
    """One mapping a row."""
    names = [str(name) for name in frame.columns]
    if "text" not in match_names(names, chosen).places:
        raise no_header([names], chosen)
    places = read_header(names, chosen).places

    def values(place: int) -> list[Any]:
        if isinstance(frame, pl.DataFrame):
            cells = frame.to_series(place).to_list()
        else:
            cells = series_values(frame.iloc[:, place], None)
        # Replies nested in a cell would be posts that have no row to be scored in.
        if place == places.get("event"):
            return cells
        wanted = object if place in places.values() else str
        return [
            cell if isinstance(cell, wanted) and type(cell) is not list else None for cell in cells
        ]

    # Columns with no role stay, since their names tell the format.
    columns = {names[place]: values(place) for place in reversed(range(len(names)))}
    # Both libraries read an empty cell as missing, where a file's reader sees an empty text.
    text = names[places["text"]]
    columns[text] = ["" if value is None else value for value in columns[text]]
    return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))


def to_pandas(table: pl.DataFrame) -> "pd.DataFrame":
    try:
        import pandas as pd
    except ImportError:
        raise WeanstreamError("this needs pandas: install weanstream's `pandas` extra") from None

    def convert(column: pl.Series) -> Any:
        if column.dtype == pl.Datetime:
            return pd.to_datetime(column.to_numpy(), utc=True).tz_convert(ZONE)
        if column.dtype.is_numeric():
            return column.to_numpy(writable=True)
        return pd.Series(column.to_list(), dtype="boolean" if column.dtype == pl.Boolean else None)

    return pd.DataFrame({column.name: convert(column) for column in table})
