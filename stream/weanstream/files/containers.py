"""Binary files that hold tables, to chunks: workbooks, SQLite databases and Parquet."""

import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import chain, islice
from typing import IO, Any

import polars as pl
import polars.selectors as cs
from python_calamine import CalamineError, CalamineWorkbook, MergedCellsNotSupported

from weanstream.errors import InputError
from weanstream.files.account import Account, Chunk
from weanstream.files.documents import object_chunks
from weanstream.files.sources import Source
from weanstream.files.tables import NoPostsError, Rows, header_strength, no_header, table_chunks
from weanstream.posts.objects import as_text
from weanstream.posts.options import Reading

_CHUNK_ROWS = 20_000

_Cell = tuple[int, int]
_Chunks = Iterator[tuple[str, Chunk]]
"""Each with the name of its file and sheet."""


def container_reader(
    start: bytes,
) -> Callable[[IO[bytes], Source, Reading, Account], _Chunks] | None:
    """For a file that starts with these bytes."""
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return _workbook_chunks
    if start.startswith(b"SQLite format 3\x00"):
        return _database_chunks
    return _parquet_chunks if start.startswith(b"PAR1") else None


def _workbook_chunks(
    stream: IO[bytes], source: Source, reading: Reading, account: Account
) -> _Chunks:
    try:
        book = CalamineWorkbook.from_filelike(stream)
        yield from _sheets(book.sheet_names, partial(_sheet_rows, book), source, reading, account)
    except CalamineError as error:
        raise InputError(
            f"it cannot be read as a workbook ({error}); if it is an archive, unpack it"
        ) from None


def _database_chunks(_: IO[bytes], source: Source, reading: Reading, account: Account) -> _Chunks:
    def rows(table: str) -> Iterator[list[Any]]:
        quoted = table.replace('"', '""')
        cursor = database.execute(f'SELECT * FROM "{quoted}"')
        if first := cursor.fetchone():
            yield from ([column[0] for column in cursor.description], first)
            yield from cursor

    # By its path, so that SQLite's locks and its log let a crawler go on writing.
    address = f"{source.path.absolute().as_uri()}?mode=ro"
    try:
        with closing(sqlite3.connect(address, uri=True)) as database:
            database.text_factory = partial(bytes.decode, errors="replace")
            listed = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
            tables = [name for (name,) in listed if not name.startswith("sqlite_")]
            yield from _sheets(tables, lambda name: _blocks(rows(name)), source, reading, account)
    except sqlite3.Error as error:
        raise InputError(
            f"it cannot be read as a database ({error}); it must be a file, and unpacked"
        ) from None


def _parquet_chunks(
    stream: IO[bytes], source: Source, reading: Reading, account: Account
) -> _Chunks:
    try:
        table = pl.read_parquet(stream.read()).drop(cs.binary())
    except pl.exceptions.PolarsError as error:
        raise InputError(f"it cannot be read as Parquet ({error})") from None
    if not header_strength(table.columns, reading.names):
        raise no_header([table.columns], reading.names)
    if any(dtype.is_nested() for dtype in table.dtypes):
        values = enumerate(table.iter_rows(named=True), 1)
        chunks = object_chunks(values, reading.names, account, source.name)
    else:
        rows = _blocks(chain([table.columns], table.iter_rows()))
        chunks = table_chunks(rows, reading.names, account, source.name, "\t")
    yield from ((source.name, chunk) for chunk in chunks)


def _sheets(
    titles: list[str],
    rows: Callable[[str], Iterator[Rows]],
    source: Source,
    reading: Reading,
    account: Account,
) -> _Chunks:
    """Every sheet, or database table, that has posts."""
    if reading.sheet is not None and reading.sheet not in titles:
        raise InputError(f"--sheet {reading.sheet!r} is not among {titles}")
    unread: dict[str, NoPostsError] = {}
    read = set()
    for title in titles if reading.sheet is None else [reading.sheet]:
        place = f"{source.name} [{title}]" if len(titles) > 1 else source.name
        try:
            for chunk in table_chunks(rows(title), reading.names, account, place, "\t"):
                read.add(title)
                yield place, chunk
        except NoPostsError as error:
            unread[place] = error
    if unread and not read:
        raise next(iter(unread.values()))
    for place in unread:
        account.note(f"{place}: left out, as no column is named like a text (see --text-column).")
    if len(read) > 1:
        account.note(f"{source.name}: read {len(read)} tables; choose one with --sheet.")


def _sheet_rows(book: CalamineWorkbook, title: str) -> Iterator[Rows]:
    try:
        sheet = book.get_sheet_by_name(title, load_merged_cells=True)
        merges = sheet.merged_cell_ranges
    except MergedCellsNotSupported:  # OpenDocument
        sheet, merges = book.get_sheet_by_name(title, load_merged_cells=False), []
    if sheet.start is not None:
        yield from _blocks(_filled_down(sheet.iter_rows(), merges, sheet.start[1]))


def _blocks(rows: Iterator[Sequence[Any]]) -> Iterator[Rows]:
    number = 1
    while block := list(islice(rows, _CHUNK_ROWS)):
        cells = [[cell if type(cell) is str else _text(cell) for cell in row] for row in block]
        yield Rows(cells, list(range(number, number + len(block))))
        number += len(block)


def _filled_down(
    rows: Iterator[list[Any]], merges: list[tuple[_Cell, _Cell]], margin: int
) -> Iterator[list[Any]]:
    """An event or a day is often merged over its rows, and stored only in the first of them."""
    starting = defaultdict(list)
    for (top, left), (bottom, _) in merges:
        starting[top].append((left - margin, bottom))
    running: dict[int, tuple[Any, int]] = {}
    for number, row in enumerate(rows):
        running = {place: each for place, each in running.items() if number <= each[1]}
        for place, (value, _) in running.items():
            row[place] = value
        for place, bottom in starting.get(number, ()):
            if 0 <= place < len(row):
                running[place] = row[place], bottom
        yield row


def _text(cell: Any) -> str:
    try:
        return as_text(cell) or ""
    except TypeError:
        return str(cell)
