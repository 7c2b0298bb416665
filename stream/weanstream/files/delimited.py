"""CSV and its kin, to rows of cells."""

import csv
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain

from weanstream.errors import InputError
from weanstream.files.tables import HEADER_SEARCH, Rows, header_strength
from weanstream.posts import limits

SEPARATORS = (",", "\t", ";", "|", "，")

_REREADS = 50
"""Stray quotes may make us read a block's lines this many times over, which keeps time linear."""

# The module's own limit would end a long cell halfway, and read the rest as rows.
csv.field_size_limit(2**31 - 1)


def first_rows(lines: list[str], separator: str) -> list[list[str]]:
    return _parse(lines[: 4 * HEADER_SEARCH], 1, separator, last=True)[0].cells[:HEADER_SEARCH]


def find_separator(lines: list[str], chosen: Mapping[str, str]) -> str:
    """The one under which a row names the most roles, or else the most rows are equally wide."""

    def merit(separator: str) -> tuple[int, int]:
        with suppress(InputError):
            rows = first_rows(lines, separator)
            widths = [len(row) for row in rows if len(row) > 1 and separator.isascii()]
            even = max(map(widths.count, widths), default=0)
            return max((header_strength(row, chosen) for row in rows), default=0), even
        return 0, 0

    return max(SEPARATORS, key=merit)


def delimited_rows(blocks: Iterable[list[str]], separator: str) -> Iterator[Rows]:
    waiting: list[str] = []
    number = 1
    for block in chain(blocks, [[]]):
        lines = waiting + block
        rows, used = _parse(lines, number, separator, last=not block)
        yield rows
        waiting, number = lines[used:], number + used


def _parse(lines: list[str], number: int, separator: str, *, last: bool) -> tuple[Rows, int]:
    """Returns how many lines it used; the rest begin a row that a later block ends."""
    rows = Rows([], [])
    add_cells, add_line = rows.cells.append, rows.lines.append
    start, budget = 0, _REREADS * len(lines)
    while start < len(lines):
        first = start
        rest = map(lines.__getitem__, range(first, len(lines))) if first else lines
        reader = csv.reader(rest, delimiter=separator, strict=True, skipinitialspace=True)
        try:
            for cells in reader:
                add_cells(cells)
                add_line(number + start)
                start = first + reader.line_num
        except csv.Error:
            end = first + reader.line_num
            if end == len(lines) and not last and sum(map(len, lines[start:])) < _LONGEST_ROW:
                break
            budget -= end - start
            if budget < 0:
                raise InputError(f"from line {number + start}, its quotes do not pair up") from None
            add_cells(_lone_line(lines[start].rstrip("\n"), separator))
            add_line(number + start)
            start += 1
    return rows, start


_LONGEST_ROW = 4 * limits.MESSAGE_BYTES


def _lone_line(line: str, separator: str) -> list[str]:
    """A line whose quotes break the rules. They are then text, and swallow no other line."""
    with suppress(csv.Error):
        if f'" {separator}' in line or line.endswith('" '):  # only padded after a closing quote
            return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return line.split(separator)
