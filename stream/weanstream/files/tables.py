"""Rows of cells, from a delimited file or a sheet, to chunks. Finds the header and follows it."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

import polars as pl

from weanstream.errors import InputError
from weanstream.files.account import Account, Chunk, printable
from weanstream.files.replies import NO_POST, with_replies
from weanstream.posts import limits
from weanstream.posts.names import NONE, match_names, reply_places
from weanstream.posts.options import column_flag

HEADER_SEARCH = 50
"""The header is among this many first rows."""

_PADDING = " \t\u3000\xa0\ufeff\x1a"
_TOTAL = re.compile(r"(?i)(合计|总计|小计|(grand )?totals?|sum)[:：]?")


class NoPostsError(InputError):
    """Nothing in the file looks like a post. In a folder, such a file is left out."""


class Rows(NamedTuple):
    cells: list[list[str]]
    lines: list[int]


@dataclass(frozen=True)
class Header:
    names: list[str]
    places: Mapping[str, int]
    implied: Mapping[str, str]
    reply: Mapping[str, int]
    """The places of a reply that shares its row with the comment."""

    def columns(self, column: Callable[[int], pl.Series]) -> dict[str, pl.Series]:
        """By role, given a way to get the column at a place."""
        by_place = {place: column(place) for place in set(self.places.values())}
        size = len(by_place[self.places["text"]])
        implied = {role: pl.repeat(value, size, eager=True) for role, value in self.implied.items()}
        return {role: by_place[place] for role, place in self.places.items()} | implied


def header_strength(cells: Sequence[str], chosen: Mapping[str, str]) -> int:
    """How many roles a row names. Zero unless the text is among them."""
    places = match_names(cells, chosen).places
    return len(set(places.values())) if "text" in places else 0


def numbered(chosen: Mapping[str, str]) -> bool:
    """Whether the user says that there is no header."""
    return chosen.get("text", "").isdecimal()


def read_header(cells: Sequence[str], chosen: Mapping[str, str]) -> Header:
    names = [cell.strip(_PADDING) for cell in cells]
    places, rivals, implied = match_names(names, chosen)
    for role, name in chosen.items():
        if name != NONE and role not in places:
            raise InputError(f"{column_flag(role)} {name!r} is not among {_listed(names)}")
    if rivals:
        both = _listed([names[at] for at in (places["text"], *rivals)])
        raise InputError(f"the text could be in any of {both}; choose one with --text-column")
    reply = {} if "text" in chosen else reply_places(names)
    return Header(names, places, implied, {} if reply.get("text") == places["text"] else reply)


def no_header(rows: Sequence[Sequence[str]], chosen: Mapping[str, str]) -> NoPostsError:
    widest = max(rows, key=lambda row: sum(map(bool, row)), default=[])
    if "text" in chosen:
        return NoPostsError(f"--text-column {chosen['text']!r} is not among {_listed(widest)}")
    return NoPostsError(
        f"no column has a usual name for the text, among {_listed(widest)}; name it with "
        "--text-column (its number, if there is no header), or give --input-format text"
    )


def _listed(names: Sequence[str]) -> str:
    return printable(", ".join(repr(printable(name, 20)) for name in names), 300)


def table_chunks(
    blocks: Iterable[Rows], chosen: Mapping[str, str], account: Account, name: str, joiner: str
) -> Iterator[Chunk]:
    """`joiner` is what stood between the cells."""
    header: Header | None = None
    for cells, lines in blocks:
        if header is None:
            if not any(map(any, cells)):
                continue
            header, start = _first_header(cells[:HEADER_SEARCH], chosen)
            if above := [row for row in cells[: max(start - 1, 0)] if any(row)]:
                account.note(
                    f"{name}: the header is on line {lines[start - 1]}; what is above it, from "
                    f"{printable(joiner.join(above[0]).strip(joiner), 30)!r} on, is not read."
                )
            cells, lines = cells[start:], lines[start:]
        while cells:
            chunk, header, used = _take(Rows(cells, lines), header, chosen, joiner)
            if chunk.lines:
                yield chunk
            cells, lines = cells[used:], lines[used:]


def _first_header(rows: list[list[str]], chosen: Mapping[str, str]) -> tuple[Header, int]:
    """With the index of the first row of data."""
    strengths = [header_strength(row, chosen) for row in rows]
    # A title may name one role by chance. A later header, even a richer one, has its own rows.
    best = next(at for at, each in enumerate(strengths) if each >= min(max(strengths), 2))
    if numbered(chosen) and not (best == 0 and strengths[0]):
        return read_header([str(at + 1) for at in range(max(map(len, rows)))], chosen), 0
    if not strengths[best]:
        raise no_header(rows, chosen)
    return read_header(rows[best], chosen), best + 1


def _take(
    rows: Rows, header: Header, chosen: Mapping[str, str], joiner: str
) -> tuple[Chunk, Header, int]:
    """Rows up to the next different header, as appended files have. Returns how many it used."""
    cells, lines = rows
    width, text = len(header.names), header.places["text"]
    marks = [at for role, at in header.places.items() if role in ("text", "id", "time", "day")]
    # Only a row of the wrong width, or one that starts blank or like the header, is looked at.
    suspects = {"", header.names[0]}
    odd = [
        at
        for at, row in enumerate(cells)
        if len(row) != width or not row[text] or row[0].strip(_PADDING) in suspects
    ]
    dropped: set[int] = set()
    refused: dict[int, str] = {}
    found: dict[int, list[str]] = {}
    following, end = header, len(cells)
    for at in odd:
        row = cells[at]
        if text < len(row) < width and row[text] and row[0].strip(_PADDING) not in suspects:
            if len(row[-1]) > limits.MESSAGE_BYTES:  # `text_blocks` may have cut the line
                refused[at] = "the row is too long"
            row += [""] * (width - len(row))  # weibo-crawler ends most of its rows early
            continue
        stripped = [cell.strip(_PADDING) for cell in row]
        if not any(stripped) or stripped == header.names:
            dropped.add(at)
            continue
        if stripped[0] == header.names[0] and header_strength(stripped, chosen) > 1:
            following, end = read_header(stripped, chosen), at
            break
        found[at] = row
        if width == 1:
            row = [joiner.join(row)]
        elif any(stripped[width:]):
            refused[at] = "the row has more cells than the header"
        elif len(row) <= text:
            refused[at] = "the row ends before its text"
        elif not stripped[text] and _TOTAL.fullmatch(stripped[0]):
            refused[at] = "the row is a total"
        elif len(marks) > 1 and not any(stripped[place] for place in marks if place < len(row)):
            refused[at] = NO_POST
        cells[at] = row[:width] + [""] * (width - len(row))
    kept: Sequence[int] = range(end)
    if dropped or end < len(cells):
        kept = [at for at in kept if at not in dropped]
        cells, lines = [cells[at] for at in kept], [lines[at] for at in kept]

    def column(place: int, size: int | None = None) -> pl.Series:
        return pl.Series(list(map(itemgetter(place), islice(cells, size))), dtype=pl.String)

    chunk = Chunk(
        columns=header.columns(column),
        lines=lines,
        reasons={new: refused[at] for new, at in enumerate(kept) if at in refused}
        if refused
        else {},
        raw=lambda at: joiner.join(found.get(kept[at], cells[at])),
        table=lambda size: pl.DataFrame(
            {name: column(place, size) for place, name in enumerate(distinct_names(header.names))}
        ),
    )
    if header.reply:
        chunk = with_replies(chunk, {role: column(at) for role, at in header.reply.items()})
    return chunk, following, end + 1


def distinct_names(names: Iterable[str]) -> list[str]:
    """
    >>> distinct_names(["a", "", "a"])
    ['a', 'column 2', 'a (3)']
    """
    taken: dict[str, None] = {}
    for number, name in enumerate(names, 1):
        name = name or f"column {number}"
        while name in taken:
            name = f"{name} ({number})"
        taken[name] = None
    return list(taken)
