"""Frames to and from what Redis holds.

Word emotions and edges are hash fields of numbers and spaces, which `redis-cli` can show.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

import msgspec
import numpy as np
import polars as pl

from weanstream.errors import StateError
from weanstream.network.blocks import read_blocks
from weanstream.pipeline.aggregate import DIMENSIONS
from weanstream.pipeline.changes import Changes
from weanstream.records import TOTALS, WINDOWS
from weanstream.state.totals import from_units, to_units

TOTALS_BYTES = 8 * len(TOTALS)
START = pl.col("start").cast(pl.String)
"""Lua would write a large number with an exponent."""

_NAME = pl.concat_str("dimension", "value", separator=":").alias("name")
_ENTRY_IDS = 2_000
_T = TypeVar("_T")


def unpack(packed: bytes, kind: type[_T]) -> _T:
    try:
        return msgspec.msgpack.decode(packed, type=kind)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise StateError(f"a stored value is damaged: {error}") from error


def unpack_windows(
    events: Sequence[str | bytes], counts: Sequence[int], starts: bytes, values: Iterable[bytes]
) -> pl.DataFrame:
    """WINDOWS, so many of each event in turn. Spaces part their starts."""
    try:
        names = pl.Series(events).cast(pl.String).gather(np.arange(len(events)).repeat(counts))
        keys = pl.DataFrame({"event": names, "start": np.fromstring(starts, np.int64, sep=" ")})
        totals = b"".join([value[:TOTALS_BYTES] for value in values])
    except (TypeError, ValueError, pl.exceptions.PolarsError) as error:
        raise StateError("stored windows are damaged") from error
    return from_units(WINDOWS, keys, np.frombuffer(totals, "<f8", len(totals) // 8))


def columns(table: pl.DataFrame, *wanted: str | pl.Expr) -> list[list[Any]]:
    """A list for each column, which costs Python and Lua far less than one for each row."""
    return [column.to_list() for column in table.select(*wanted)]


def _entries(members: pl.DataFrame) -> Iterator[bytes]:
    """For `open-windows`: some windows, the place of each one's last id, and the ids."""
    for part in members.sort("event", "start").iter_slices(_ENTRY_IDS):
        windows = part.group_by("event", "start", maintain_order=True).len()
        named = columns(windows, "event", START, pl.col("len").cum_sum())
        yield msgspec.msgpack.encode([*named, part["id"].to_list()])


def _blocks(table: pl.DataFrame) -> tuple[bytes, pl.DataFrame]:
    """Its blocks as one value, which spares Python their text, and where each lies in that."""
    sizes = pl.col("block").str.len_bytes()
    placed = table.with_columns(first=sizes.cum_sum() - sizes + 1, last=sizes.cum_sum())
    return table["block"].str.join().cast(pl.Binary).item(), placed


def pack_changes(changes: Changes, now: int) -> tuple[list[bytes], dict[str, object]]:
    """The raw and the named arguments of commit.lua."""
    (samples, windows), (rows, pieces) = _blocks(changes.arrivals(now)), _blocks(changes.slices)
    slices = defaultdict(list)
    for event, *piece in pieces.select("event", START, "seen", "first", "last").rows():
        slices[event].append(piece)
    events, newest = columns(changes.events.drop_nulls("newest"), "event", "newest")
    values, splits = np.column_stack([to_units(windows), windows["arrival"]]), changes.splits
    totals = [units.astype("<f8").tobytes() for units in (values, to_units(splits))]
    runs = windows["event"].rle().struct.unnest()
    return [*totals, samples, rows, *_entries(changes.members)], {
        "windows": columns(runs, "value", "len") + columns(windows, START, "first", "last"),
        "shared": changes.members["id"].n_unique() < len(changes.members),
        "latest": windows["arrival"].max(),
        "splits": columns(splits, "event", START, "dimension", _NAME),
        "limits": {name: dimension.limit for name, dimension in DIMENSIONS.items()},
        "trending": columns(changes.events, "event", "trending"),
        "networks": [events, newest, [slices[event] for event in events]],
        "reach": changes.spans.reach,
        "pool": changes.pool,
    }


def pack_hashes(table: pl.DataFrame) -> dict[str, list[str]]:
    """WORDS or EDGES as each event's fields and values, in turn."""
    names = pl.col(pl.String).exclude("event")
    numbers = pl.col(pl.Float32).round(4)
    pair = pl.concat_list(
        pl.concat_str(names, separator=" "), pl.concat_str(numbers, separator=" ")
    )
    pairs = table.select("event", pair=pair).explode("pair")
    return dict(pairs.group_by("event").agg("pair").rows())


def unpack_hashes(
    events: Sequence[str], hashes: Sequence[Mapping[bytes, bytes]], schema: pl.Schema
) -> pl.DataFrame:
    blocks = [
        b"\n".join([*map(b" ".join, fields.items()), b""]).replace(b" ", b"\t") for fields in hashes
    ]
    fields = pl.Schema({name: kind for name, kind in schema.items() if name != "event"})
    return read_blocks(blocks, pl.DataFrame({"event": events}, {"event": pl.String}), fields)
