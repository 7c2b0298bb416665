"""Frames to and from what Redis holds.

Totals are whole numbers, in ten-thousandths, so that they add up the same in any order. Word
emotions and edges are hash fields of numbers with spaces between, which `redis-cli` can show.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from weanstream.errors import StateError
from weanstream.events.changes import Changes
from weanstream.network.blocks import read_blocks
from weanstream.records import EVIDENCE, LABELS, TOTALS

_SCALE = 10_000
_SUMS = pl.col(*LABELS, *EVIDENCE)
_START = pl.col("start").cast(pl.String)
"""Lua would write a large number with an exponent."""


def _packed() -> pl.Expr:
    return pl.concat_list("posts", "spam", (_SUMS * _SCALE).round().cast(pl.Int64)).alias("totals")


def unpack_totals(rows: Sequence[Sequence[Any]], schema: pl.Schema) -> pl.DataFrame:
    """From rows of the schema's keys, each followed by its list of totals."""
    try:
        frame = pl.DataFrame([(*row[:-1], *row[-1]) for row in rows], schema, orient="row")
    except (pl.exceptions.PolarsError, TypeError, OverflowError) as error:
        raise StateError("stored totals are damaged") from error
    if any(frame[name].has_nulls() for name in TOTALS):
        raise StateError("stored totals are damaged")
    return frame.with_columns(_SUMS / _SCALE)


def pack_changes(changes: Changes) -> dict[str, object]:
    """The arguments of commit.lua."""
    last = pl.col("id").list.len().cum_sum()
    slices = defaultdict(list)
    for event, *piece in changes.slices.select("event", _START, "seen", "block").rows():
        slices[event].append(piece)
    events = changes.events.select("event", "newest", "heat").rows()
    return {
        "ids": changes.ids["id"].explode().drop_nulls().to_list(),
        "spans": changes.ids.select(_START, first=last.shift(fill_value=0) + 1, last=last).rows(),
        "windows": changes.windows.select("event", _START, "block", _packed()).rows(),
        "facets": changes.facets.select("event", "facet", "value", _packed()).rows(),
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
