"""The sheet of posts to label, as CSV or xlsx: written, and read back however it was saved."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from weanstream.errors import InputError, SettingError
from weanstream.files import Loaded, Reading, read_objects, read_posts
from weanstream.files.account import printable
from weanstream.files.spreadsheets import write_csv, write_workbook
from weanstream.labelling.names import CHINESE, CHOICES, MEANINGS, NAMES, RULES, spelled
from weanstream.pipeline.checks import BY_HAND
from weanstream.posts.ids import clean_ids

COLUMNS = ("id", "event", "text", "label", "labelled_by", "drawn", "drawn_from", "created_at")
LABEL_COLUMNS = ("label", "标签", "情绪标签")
DRAWN = "yes"

Source = str | PathLike[str] | Iterable[Mapping[str, Any]]

_YES, _NO = (DRAWN, "y", "true", "1", "1.0", "是"), ("", "no", "n", "false", "0", "0.0", "否")
_NAME_CHARS = 100


def require_sheet(path: Path) -> None:
    if path.suffix.lower() not in (".csv", ".xlsx"):
        raise SettingError(f"--output {path} must end in .csv or .xlsx")


def write_sheet(path: Path, sheet: pl.DataFrame, suffix: str) -> None:
    if suffix.lower() == ".csv":
        return write_csv(path, sheet)
    rows = [(CHOICES[label], *texts) for label, texts in MEANINGS.items()]
    rows += [("", *texts) for texts in RULES]
    meanings = pl.DataFrame(rows, ["emotion", "meaning", "含义"], orient="row")
    chosen = spelled(pl.col("label")).replace_strict(NAMES, default=pl.col("label"))
    tables = {"sample": sheet.with_columns(chosen.replace(CHOICES)), "meanings": meanings}
    return write_workbook(path, tables, choices={"label": list(CHOICES.values())})


def read_sheet(source: Source) -> pl.DataFrame:
    """Every row and column of a sheet, as text, with any of COLUMNS that it lacked."""
    name = _name(source)
    chunks = _load(source).table or [pl.DataFrame(schema={"label": pl.String})]
    table = pl.concat(chunks, how="diagonal")
    table = table.rename({each: each.lower() for each in table.columns if each.lower() in COLUMNS})
    column = next((each for each in LABEL_COLUMNS if each in table), None)
    if column is None or ("id" not in table and "text" not in table and len(table)):
        raise InputError(
            f"{name} is not a sheet of labels: it needs a `label` column, and `id` or `text`"
        )
    table = table.rename({column: "label"})
    lacking = {each: pl.lit(None, pl.String) for each in COLUMNS if each not in table}
    table = table.with_columns(**lacking).with_columns(pl.col(COLUMNS).replace("", None))
    # The apostrophe that kept a cell of a CSV file from being a formula.
    unguarded = pl.col("id", "event", "text").str.replace(r"^'(\s*[=+\-@＝＋－＠]|[\t\r\n])", "$1")
    table = table.with_columns(unguarded)
    return table.with_columns(clean_ids(table["id"]), pl.col("event").str.strip_chars())


def _name(source: Source) -> str:
    return printable(str(source)) if isinstance(source, str | PathLike) else "labels"


def _load(source: Source) -> Loaded:
    def load(text_column: str | None) -> Loaded:
        # A spreadsheet may have rewritten the dates in a way that could be read two ways.
        reading = Reading(text_column=text_column, time_column="none")
        if isinstance(rows, Path):
            return read_posts([rows], reading, keep_rows=True)
        return read_objects(rows, reading, keep_rows=True)

    rows = Path(source) if isinstance(source, str | PathLike) else list(source)
    try:
        return load("label")
    except InputError:
        return load(None)


def labels_of(sheet: pl.DataFrame, name: str = "the sheet") -> pl.DataFrame:
    """Its rows, with `given` (null where it has no label), and `drawn` and `drawn_from` typed."""
    label, drawn = (spelled(pl.col(each).fill_null("")) for each in ("label", "drawn"))
    choices = ", ".join(f"{each} ({chinese})" for each, chinese in CHINESE.items())
    for column, known, hint in (
        ("label", label.is_in(["", *NAMES]), f"labels are {choices}"),
        ("drawn", drawn.is_in(_YES + _NO), f"it is {DRAWN!r} or empty"),
    ):
        for row in sheet.with_row_index("row ", 2).filter(~known).head(1).iter_rows(named=True):
            found = printable(row[column], 40)
            raise InputError(f"{name}: row {row['row ']} has the {column} {found!r}; {hint}")
    who = pl.col("labelled_by").str.replace_all(r"[\s\p{C}]+", " ").str.strip_chars()
    return sheet.select(
        *("id", "event", "text", "created_at"),
        given=label.replace_strict(NAMES, default=None),
        labelled_by=who.str.head(_NAME_CHARS).replace("", None).fill_null(BY_HAND),
        drawn=drawn.is_in(_YES),
        drawn_from=pl.col("drawn_from").cast(pl.Float64, strict=False).cast(pl.Int64, strict=False),
    ).with_columns(drawn_from=pl.when(pl.col("drawn_from") > 0).then("drawn_from"))


def read_labels(source: Source) -> pl.DataFrame:
    """The rows that have a label, as `labels_of` gives them."""
    return labels_of(read_sheet(source), _name(source)).drop_nulls("given")
