"""Excel and OpenDocument workbooks, to chunks."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

from python_calamine import CalamineError, CalamineWorkbook, MergedCellsNotSupported

from weanstream.errors import InputError
from weanstream.files.account import Account, Chunk
from weanstream.files.tables import NoPostsError, Rows, table_chunks
from weanstream.posts.objects import as_text
from weanstream.posts.options import Reading

_CHUNK_ROWS = 20_000

_Cell = tuple[int, int]


def workbook_chunks(
    stream: IO[bytes], reading: Reading, account: Account, name: str
) -> Iterator[tuple[str, Chunk]]:
    """Every sheet that has posts, each chunk with the name of its file and sheet."""
    try:
        book = CalamineWorkbook.from_filelike(stream)
        titles = book.sheet_names
        if reading.sheet is not None and reading.sheet not in titles:
            raise InputError(f"--sheet {reading.sheet!r} is not among {titles}")
        titles = titles if reading.sheet is None else [reading.sheet]
        unread: dict[str, NoPostsError] = {}
        read = []
        for title in titles:
            place = f"{name} [{title}]" if len(book.sheet_names) > 1 else name
            rows = _sheet_rows(book, title)
            try:
                for chunk in table_chunks(rows, reading.names, account, place, "\t"):
                    read.append(title)
                    yield place, chunk
            except NoPostsError as error:
                unread[place] = error
    except CalamineError as error:
        raise InputError(
            f"it cannot be read as a workbook ({error}); if it is an archive, unpack it"
        ) from None
    if unread and not read:
        raise next(iter(unread.values()))
    for place in unread:
        account.note(f"{place}: left out, as no column is named like a text (see --text-column).")
    if len(set(read)) > 1:
        account.note(f"{name}: read {len(set(read))} sheets; choose one with --sheet.")


def _sheet_rows(book: CalamineWorkbook, title: str) -> Iterator[Rows]:
    try:
        sheet = book.get_sheet_by_name(title, load_merged_cells=True)
        merges = sheet.merged_cell_ranges
    except MergedCellsNotSupported:  # OpenDocument
        sheet, merges = book.get_sheet_by_name(title, load_merged_cells=False), []
    if sheet.start is None:
        return
    rows, number = _filled_down(sheet.iter_rows(), merges, sheet.start[1]), 1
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
