"""Tables to files that Excel opens as they are: ids stay whole, and no text becomes a formula."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl
import polars.selectors as cs

from weanstream.records import BEIJING_OFFSET

SHEET_ROWS = 1_048_575
"""Excel's limit, less the header. A longer table goes on in further sheets."""
SHEET_COLUMNS = 16_384

_PLAIN_NUMBER = r"^(?:0|-?[1-9][0-9]{0,10}|-?(?:0|[1-9][0-9]{0,8})\.[0-9]{1,6})$"
_FORMULA = r"^(?:\s*[=+\-@＝＋－＠]|[\t\r\n])"
_MANGLED_NUMBER = r"^(?:[0-9]{12,}|0[0-9]+|[0-9.]+[eE][+-]?[0-9]+)$"
_CELL_CHARS = 32_767
_SLICE_ROWS = 50_000


def _flat(table: pl.DataFrame) -> pl.DataFrame:
    """Excel knows neither lists nor zones, so times are Beijing's."""
    local = (cs.datetime().to_physical() + BEIJING_OFFSET).cast(pl.Datetime("ms"))
    return table.with_columns(cs.list().list.join("; "), local)


def _inert(text: pl.Expr) -> pl.Expr:
    """A CSV cell has no type: an apostrophe before it, or a tab after it, keeps it text."""
    formula = text.str.contains(_FORMULA) & ~text.str.contains(_PLAIN_NUMBER)
    return text.str.replace(_MANGLED_NUMBER, "${0}\t").pipe(
        lambda kept: pl.when(~formula).then(kept).otherwise(kept.str.replace("^", "'"))
    )


def write_csv(path: Path, table: pl.DataFrame) -> None:
    options: dict[str, Any] = {"include_header": False, "line_terminator": "\r\n"}
    names = pl.DataFrame({"name": table.columns}).select(_inert(pl.col("name"))).transpose()
    with path.open("wb") as file:
        names.write_csv(file, include_bom=True, **options)
        for part in table.iter_slices(_SLICE_ROWS):
            cells = _flat(part).with_columns(_inert(cs.string()).replace("", None))
            cells.write_csv(file, datetime_format="%Y-%m-%d %H:%M:%S", **options)


def write_workbook(
    path: Path, tables: Mapping[str, pl.DataFrame], choices: Mapping[str, list[str]] | None = None
) -> None:
    """`choices` are drop-down lists, by column. Other values may still be typed in."""
    from rustpy_xlsxwriter import Format, write_worksheets

    sheets = {}
    for title, table in tables.items():
        if table.width > SHEET_COLUMNS:
            raise OSError(f"a sheet holds {SHEET_COLUMNS:,} columns; write CSV instead")
        typed = pl.DataFrame([_typed(column) for column in _flat(table)])
        for number, first in enumerate(range(0, max(len(typed), 1), SHEET_ROWS), 1):
            sheets[title if number == 1 else f"{title} {number}"] = typed.slice(first, SHEET_ROWS)
    text = Format().set_num_format("@")
    with path.open("wb") as file:
        write_worksheets(
            list(sheets.items()),
            file,
            bold_headers=True,
            autofilter=dict.fromkeys(sheets, True),
            freeze_panes={"general": {"row": 1, "col": 0}},
            datetime_format="yyyy-mm-dd hh:mm:ss",
            column_widths={title: list(map(_width, sheet)) for title, sheet in sheets.items()},
            data_validations={
                title: {
                    name: {"type": "list", "values": values, "error_style": "information"}
                    for name, values in (choices or {}).items()
                    if name in sheet
                }
                for title, sheet in sheets.items()
            },
            column_formats={
                title: dict.fromkeys(sheet.select(cs.string()).columns, text)
                for title, sheet in sheets.items()
            },
        )


def _typed(column: pl.Series) -> pl.Series:
    """Columns such as 点赞数 were read as text, and go back as numbers that can be summed."""
    if column.dtype != pl.String:
        return column
    column = column.replace("", None)
    named = column.name.lower().endswith(("id", "编号"))
    numeric = not named and column.str.contains(_PLAIN_NUMBER).all()
    return column.cast(pl.Float64) if numeric else column.str.head(_CELL_CHARS)


def _width(column: pl.Series) -> float:
    longest = 19 if column.dtype == pl.Datetime else 8
    if column.dtype == pl.String:
        longest = max(column.drop_nulls().head(200).str.len_bytes(), default=0)
    return min(max(longest, len(column.name.encode())) + 2, 60)
