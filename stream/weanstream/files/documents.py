"""JSON documents, Python objects and plain text, to chunks."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import polars as pl

from weanstream.errors import InputError
from weanstream.files.account import Account, Chunk
from weanstream.posts.decode import Found
from weanstream.posts.names import match_names
from weanstream.posts.nesting import TOO_DEEP
from weanstream.posts.objects import as_text

_CHUNK_OBJECTS = 5_000
_COLUMNS = 500
"""Objects whose keys all differ would otherwise make a table of quadratic size."""
_BETWEEN_VALUES = re.compile(r"[\s,\[\]\ufeff\x1a]*")


def text_chunks(blocks: Iterable[list[str]]) -> Iterator[Chunk]:
    """One post a line. Blank lines are no posts."""
    first = 1
    for lines in blocks:
        numbered = pl.Series("text", lines).str.strip_suffix("\n").to_frame()
        filled = numbered.with_row_index("line", first).filter(pl.col("text").str.contains(r"\S"))
        first += len(lines)
        texts = filled["text"]
        yield Chunk({"text": texts}, filled["line"].to_list(), {}, texts.item, texts.to_frame)


def document_values(text: str) -> Iterator[tuple[int, Any]]:
    """Each value of a JSON array, or of documents that follow one another, with its line."""
    decode = json.JSONDecoder(strict=False).raw_decode
    end = counted = 0
    line = 1
    while (gap := _BETWEEN_VALUES.match(text, end)) and (start := gap.end()) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        try:
            value, end = decode(text, start)
        except json.JSONDecodeError as error:
            raise InputError(f"line {error.lineno} is not valid JSON ({error.msg})") from None
        except RecursionError:
            raise InputError(f"at line {line}, {TOO_DEEP}") from None
        except ValueError:
            raise InputError(f"the value at line {line} holds a number too long to read") from None
        yield line, {"text": value} if isinstance(value, str) else value


def object_chunks(
    values: Iterator[tuple[int, Any]], names: Mapping[str, str], account: Account, name: str
) -> Iterator[Chunk]:
    while block := list(islice(values, _CHUNK_OBJECTS)):
        found = Found()
        numbers, objects = zip(*block, strict=True)
        for row, value in enumerate(objects):
            found.add(row, value, names)
        note_rivals(found, names, account, name)
        yield found_chunk(found, numbers, objects.__getitem__)


def note_rivals(found: Found, names: Mapping[str, str], account: Account, name: str) -> None:
    for item in islice(found.items.values(), 1):
        keys = list(map(str, item)) if isinstance(item, Mapping) else []
        places, rivals, _ = match_names(keys, names)
        if rivals:
            account.note(
                f"{name}: the text is read from {keys[places['text']]!r}, not from "
                f"{keys[rivals[0]]!r}; change that with --text-column."
            )


def found_chunk(found: Found, numbers: Sequence[int], source: Callable[[int], Any]) -> Chunk:
    """`numbers` and `source` give the line and the value behind each of `found.rows`."""

    def item(at: int) -> Any:
        return found.items[at] if at in found.items else source(found.rows[at])

    def table() -> pl.DataFrame:
        columns: dict[str, list[str | None]] = {}
        for at in range(len(found.rows)):
            each = item(at)
            for key, value in (each if isinstance(each, Mapping) else {"row": each}).items():
                key = _cell(key) or ""
                if key not in columns:
                    key = key if len(columns) < _COLUMNS else "other"
                    columns.setdefault(key, [None] * len(found.rows))
                columns[key][at] = _cell(value)
        columns = columns or {"row": [None] * len(found.rows)}
        return pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String))

    one_each = len(found.rows) == len(numbers) and not found.empty
    lines = numbers if one_each else [numbers[row] for row in found.rows]
    return Chunk(found.columns(), lines, found.reasons, lambda at: _cell(item(at)) or "null", table)


def _cell(value: Any) -> str | None:
    try:
        return as_text(value)
    except (TypeError, ValueError):
        try:
            return as_text(json.dumps(value, ensure_ascii=False, default=str, skipkeys=True))
        except (RecursionError, ValueError):
            return "…"
