"""The cells of a lexicon file, however a spreadsheet saved it."""

import csv
import io
from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from weanstream.errors import InputError

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SEPARATORS = "\t,;"


def read_cells(path: Path, headings: Mapping[str, Sequence[str]]) -> pl.DataFrame:
    """`line`, and a column of text for each key that has one of its headings on the first line.

    Every cell is text, so DUTIR's code for anger, NA, is not taken for a missing value.
    """
    content = _read(path)
    try:
        rows = _sheet(content) if content.startswith(_WORKBOOK_STARTS) else _delimited(content)
    except (csv.Error, InputError) as error:
        raise InputError(f"{path} cannot be read as a table: {error}") from error
    header = [cell.strip().lower() for cell in rows[0]] if rows else []
    columns = {"line": pl.int_range(2, len(rows) + 1, eager=True)}
    for key, names in headings.items():
        at = next((at for at, cell in enumerate(header) if cell in names), None)
        if at is not None:
            cells = [row[at] if at < len(row) else "" for row in rows[1:]]
            columns[key] = pl.Series(cells, dtype=pl.String)
    return pl.DataFrame(columns)


def read_own_cells(path: Path) -> pl.DataFrame:
    """The same for a model's own file. It is known to be UTF-8, which saves 0.1 s at start-up."""
    try:
        cells = pl.read_csv(_read(path), separator="\t", infer_schema=False)
    except pl.exceptions.PolarsError as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"{path} cannot be read as a table: {reason}") from error
    return cells.with_row_index("line", offset=2)


def read_lines(path: Path) -> list[str]:
    return _decode(_read(path)).splitlines()


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def _decode(content: bytes) -> str:
    from weanstream.posts.encoding import open_text

    return open_text(io.BytesIO(content), None).read()


def _delimited(content: bytes) -> list[list[str]]:
    text = _decode(content)
    separator = max(_SEPARATORS, key=text.partition("\n")[0].count)
    return list(csv.reader(io.StringIO(text), delimiter=separator, strict=True))


def _sheet(content: bytes) -> list[list[str]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        rows = book.get_sheet_by_index(0, load_merged_cells=False).to_python()
    except CalamineError as error:
        raise InputError(str(error)) from error
    return [[f"{cell:g}" if isinstance(cell, float) else str(cell) for cell in row] for row in rows]
