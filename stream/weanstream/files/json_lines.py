"""JSON Lines to chunks. Lines in the documented shape never become Python objects."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from weanstream.files.account import Account, Chunk
from weanstream.files.documents import found_chunk, note_rivals
from weanstream.posts import limits
from weanstream.posts.decode import OWN_KEYS as _KEYS
from weanstream.posts.decode import Found, find_in_messages, parse_json
from weanstream.prefetch import prefetch_map

_AHEAD = 2
OWN_KEYS = dict(list(_KEYS.items())[:7])

# polars gives up on a whole column for one bad value, so it gets only lines that are proven good:
# known keys, string values, and no half of a surrogate pair.
_UNIT = (
    r"\\u(?i:[0-9a-ce-f][0-9a-f]{3}|d[0-7][0-9a-f]{2}|d[89ab][0-9a-f]{2}(?-i:\\u)d[c-f][0-9a-f]{2})"
)
_PAIR = rf""""(?:{"|".join(OWN_KEYS)})": ?(?:"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|{_UNIT})*"|null)"""
_OWN_LINE = rf"^\{{{_PAIR}(?:, ?{_PAIR})*\}}$"
_OWN = pl.Struct(dict.fromkeys(OWN_KEYS, pl.String))


def json_line_chunks(
    blocks: Iterable[list[str]], names: Mapping[str, str], account: Account, name: str
) -> Iterator[Chunk]:
    first = 1
    for lines in prefetch_map(partial(_parse_own, enabled=not names), blocks, _AHEAD):
        numbered = lines.with_row_index("number", first)
        first += len(lines)
        if not lines["text"].has_nulls():
            yield _own_chunk(numbered)
            continue
        own = numbered.drop_nulls("text")
        others = numbered.filter(pl.col("text").is_null(), pl.col("line").str.contains(r"\S"))
        found = find_in_messages(others["line"].to_list(), names)
        note_rivals(found, names, account, name)
        chunk = _found_chunk(found, others)
        yield _interleaved(_own_chunk(own), chunk) if len(own) else chunk


def _parse_own(block: list[str], *, enabled: bool) -> pl.DataFrame:
    """Each `line`, and a column for each key. A line of any other shape has a null `text`."""
    lines = pl.Series("line", block).str.strip_suffix("\n").str.split("\n").explode()
    if not enabled:
        return lines.to_frame().with_columns(text=pl.lit(None, pl.String))
    own = lines.str.contains(_OWN_LINE) & (lines.str.len_bytes() <= limits.MESSAGE_BYTES)
    proven = lines if own.all() else lines.set(~own, None)
    return proven.str.json_decode(_OWN).struct.unnest().with_columns(lines)


def _own_chunk(lines: pl.DataFrame) -> Chunk:
    present = [key for key in OWN_KEYS if key == "text" or lines[key].null_count() < len(lines)]
    return Chunk(
        columns={OWN_KEYS[key]: lines[key] for key in present},
        lines=lines["number"].to_numpy().astype(np.int64).data,
        reasons={},
        raw=lines["line"].item,
        table=lambda: lines.select(present),
    )


def _found_chunk(found: Found, lines: pl.DataFrame) -> Chunk:
    def value(row: int) -> Any:
        try:
            return parse_json(lines["line"][row])
        except ValueError:
            return lines["line"][row]

    return found_chunk(found, lines["number"].to_list(), value)


def _interleaved(one: Chunk, other: Chunk) -> Chunk:
    """Both chunks' rows, in the order of their lines."""
    lines = np.concatenate([np.asarray(each.lines, np.int64) for each in (one, other)])
    order = np.argsort(lines, kind="stable")
    place, size = np.argsort(order), len(one.lines)
    columns = pl.concat([pl.DataFrame(dict(each.columns)) for each in (one, other)], how="diagonal")
    return Chunk(
        columns=columns[order].to_dict(),
        lines=lines[order].data,
        reasons={int(place[size + at]): reason for at, reason in other.reasons.items()},
        raw=lambda at: one.raw(row) if (row := int(order[at])) < size else other.raw(row - size),
        table=lambda: pl.concat([one.table(), other.table()], how="diagonal")[order],
    )
