"""Frames to and from what Redis holds.

Totals are 16 doubles. Sums are held as whole ten-thousandths, which add up the same in any order.
Word emotions and edges are hash fields of numbers and spaces, which `redis-cli` can show.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from weanstream.errors import StateError
from weanstream.network.blocks import read_blocks
from weanstream.pipeline.changes import Changes
from weanstream.records import LABELS, PROBABILITIES, TOTALS

_SCALES = np.array([1, 1, *[10_000] * len(LABELS + PROBABILITIES)])
TOTALS_BYTES = 8 * len(TOTALS)
START = pl.col("start").cast(pl.String)
"""Lua would write a large number with an exponent."""


def pack_totals(table: pl.DataFrame) -> bytes:
    numbers = table.select(pl.col(TOTALS).cast(pl.Float64)).to_numpy(order="c")
    return bytes(np.rint(numbers * _SCALES).astype("<f8").data) if len(table) else b""


def unpack_totals(keys: pl.DataFrame, packed: bytes) -> pl.DataFrame:
    """The keys, then TOTALS."""
    if len(packed) != len(keys) * TOTALS_BYTES:
        raise StateError("stored totals are damaged")
    numbers = np.frombuffer(packed, "<f8").reshape(len(keys), len(TOTALS))
    if not ((numbers >= 0) & (numbers < 2**53)).all():
        raise StateError("stored totals are damaged")
    return keys.hstack(pl.DataFrame(numbers / _SCALES, TOTALS.names(), orient="row").cast(TOTALS))


def columns(table: pl.DataFrame, *wanted: str | pl.Expr) -> list[list[Any]]:
    """A list for each column, which costs Python and Lua far less than one for each row."""
    return [column.to_list() for column in table.select(*wanted)]


def pack_changes(changes: Changes) -> tuple[bytes, dict[str, object]]:
    """The arguments of commit.lua: the totals of the windows and then the facets, and the rest."""
    last = pl.col("id").list.len().cum_sum()
    slices = defaultdict(list)
    for event, *piece in changes.slices.select("event", START, "seen", "block").rows():
        slices[event].append(piece)
    events = changes.events.select("event", "newest", "heat").rows()
    windows = changes.windows.sort("event", "start")
    return pack_totals(windows) + pack_totals(changes.facets), {
        "ids": changes.ids["id"].explode().drop_nulls().to_list(),
        "spans": columns(changes.ids, START, last),
        "windows": columns(windows, "event", START, "block"),
        "facets": columns(changes.facets, "event", "facet", "value"),
        "events": [(*event, slices[event[0]]) for event in events],
        "reach": changes.spans.reach,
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
