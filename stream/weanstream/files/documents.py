"""JSON Lines, JSON documents and Python objects, to chunks."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import compress, islice
from typing import IO, Any

import polars as pl

from weanstream.errors import InputError
from weanstream.files.account import Account, Chunk
from weanstream.posts.decode import Found, find_in_messages, parse_json
from weanstream.posts.documented import ROLES
from weanstream.posts.names import match_names
from weanstream.posts.nesting import TOO_DEEP
from weanstream.posts.objects import NO_TEXT_KEY, as_text
from weanstream.prefetch import threaded_map

VALUE_CHARS = 1 << 26
"""One value of a document is held whole. An array may have any number of them."""

_READ_CHARS = 1 << 20
_CHUNK_OBJECTS = 5_000
_COLUMNS = 500
"""Objects whose keys all differ would otherwise make a table of quadratic size."""
_BETWEEN_VALUES = re.compile(r"[\s,\[\]\ufeff\x1a]*")


def json_line_chunks(
    blocks: Iterable[list[str]], names: Mapping[str, str], account: Account, name: str
) -> Iterator[Chunk]:
    def parse(block: pl.Series) -> tuple[pl.Series, pl.Series, Found]:
        lines = block.str.strip_suffix("\n").str.split("\n").explode()
        filled = lines.str.contains(r"[^\t-\r ]")
        lines = lines.filter(filled)
        return filled, lines, find_in_messages(lines.cast(pl.Binary), names)

    first = 1
    for filled, lines, found in threaded_map(parse, map(pl.Series, blocks), 2):
        numbers: Sequence[int] = range(first, first + len(filled))
        first += len(filled)
        if not filled.all():
            numbers = list(compress(numbers, filled))
        _note_rivals(found, names, account, name)
        yield _found_chunk(found, numbers, partial(_line_value, lines))


def _line_value(lines: pl.Series, row: int) -> Any:
    try:
        return parse_json(lines[row].encode())
    except ValueError:
        return lines[row]


def document_values(text: IO[str]) -> Iterator[tuple[int, Any]]:
    """Each value of a JSON array, or of documents that follow one another, with its line."""
    decode = json.JSONDecoder(strict=False).raw_decode
    held, line, counted, end, ended = "", 1, 0, 0, False
    while True:
        gap = _BETWEEN_VALUES.match(held, end)
        start = gap.end() if gap else end
        line, counted = line + held.count("\n", counted, start), start
        if ended and start == len(held):
            return
        try:
            value, end = decode(held, start)
            if ended or end < len(held):  # or else a number may go on
                yield line, {"text": value} if isinstance(value, str) else value
                continue
        except json.JSONDecodeError as error:
            if ended:
                line += held.count("\n", start, error.pos)
                raise InputError(f"line {line} is not valid JSON ({error.msg})") from None
        except RecursionError:
            raise InputError(f"at line {line}, {TOO_DEEP}") from None
        except ValueError:
            raise InputError(f"the value at line {line} holds a number too long to read") from None
        held, counted, end = held[start:], 0, 0
        if len(held) >= VALUE_CHARS:
            raise InputError(f"the value at line {line} does not end in {VALUE_CHARS:,} characters")
        size = len(held)
        held += text.read(min(max(_READ_CHARS, 3 * size), VALUE_CHARS - size))
        ended = len(held) == size


def is_not_posts(chunk: Chunk) -> bool:
    """Whether these objects have neither a text nor a time, as a crawler's list of users."""
    if not chunk.lines or list(chunk.reasons.values()).count(NO_TEXT_KEY) < len(chunk.lines):
        return False
    return match_names(chunk.table(1).columns, {}).places.keys().isdisjoint(("time", "day"))


def object_chunks(
    values: Iterator[tuple[int, Any]], names: Mapping[str, str], account: Account, name: str
) -> Iterator[Chunk]:
    while block := list(islice(values, _CHUNK_OBJECTS)):
        found = Found()
        numbers, objects = zip(*block, strict=True)
        for row, value in enumerate(objects):
            found.add(row, value, names)
        _note_rivals(found, names, account, name)
        yield _found_chunk(found, numbers, objects.__getitem__)


def _note_rivals(found: Found, names: Mapping[str, str], account: Account, name: str) -> None:
    for item in islice(found.items.values(), 1):
        keys = list(map(str, item)) if isinstance(item, Mapping) else []
        places, rivals, _ = match_names(keys, names)
        if rivals:
            account.note(
                f"{name}: the text is read from {keys[places['text']]!r}, not from "
                f"{keys[rivals[0]]!r}; change that with --text-column."
            )


def _found_chunk(found: Found, numbers: Sequence[int], source: Callable[[int], Any]) -> Chunk:
    """`numbers` and `source` give the line and the value behind each of `found.rows`."""

    def item(at: int) -> Any:
        return found.items[at] if at in found.items else source(found.rows[at])

    columns = found.columns()

    def table(size: int) -> pl.DataFrame:
        if not found.fields:  # all in the documented shape
            own = {key: columns[role] for key, role in ROLES.items() if role in columns}
            return pl.DataFrame(own).head(size)
        cells: dict[str, list[str | None]] = {}
        for at in range(size):
            each = item(at)
            for key, value in (each if isinstance(each, Mapping) else {"row": each}).items():
                key = _cell(key) or ""
                if key not in cells:
                    key = key if len(cells) < _COLUMNS else "other"
                    cells.setdefault(key, [None] * size)
                cells[key][at] = _cell(value)
        cells = cells or {"row": [None] * size}
        return pl.DataFrame(cells, schema=dict.fromkeys(cells, pl.String))

    one_each = len(found.rows) == len(numbers) and not found.empty
    lines = numbers if one_each else [numbers[row] for row in found.rows]
    return Chunk(columns, lines, found.reasons, lambda at: _cell(item(at)) or "null", table)


def _cell(value: Any) -> str | None:
    try:
        return as_text(value)
    except (TypeError, ValueError):
        try:
            return as_text(json.dumps(value, ensure_ascii=False, default=str, skipkeys=True))
        except (RecursionError, ValueError):
            return "…"
