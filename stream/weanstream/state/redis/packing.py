"""Frames to and from what Redis holds.

Word emotions and edges are hash fields of numbers and spaces, which `redis-cli` can show.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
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


def unpack_windows(keys: Sequence[tuple[str, int]], totals: bytes) -> pl.DataFrame:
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


def pack_changes(changes: Changes, now: int) -> tuple[list[bytes], dict[str, object]]:
    """The raw and the named arguments of commit.lua."""
    slices = defaultdict(list)
    for event, *piece in changes.slices.select("event", START, "seen", "block").rows():
        slices[event].append(piece)
    events, newest = columns(changes.events.drop_nulls("newest"), "event", "newest")
    windows, splits = changes.arrivals(now), changes.splits
    totals = [to_units(table).astype("<f8").tobytes() for table in (windows, splits)]
    return [*totals, *_entries(changes.members)], {
        "windows": columns(windows, "event", START, "block", "arrival"),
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
