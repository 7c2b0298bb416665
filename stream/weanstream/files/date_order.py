"""Settles dates such as 01/07/2024 from the rest of their file: one 13/07/2024 is enough."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import get_args

from weanstream.errors import InputError
from weanstream.files.account import Chunk
from weanstream.posts.options import Reading
from weanstream.posts.spellings import DateOrder, read_time

_YEAR_NOT_FIRST = r"^\s*([0-9]{1,2}[/-][0-9]{1,2}[/-][0-9]{2,4})"
_ORDERS: tuple[DateOrder, ...] = get_args(DateOrder)


def with_date_order(
    chunks: Iterable[tuple[str, Chunk]], reading: Reading
) -> Iterator[tuple[str, Chunk, Reading]]:
    """Holds chunks back while more than one order fits every date so far."""
    possible = set(_ORDERS)
    held: list[tuple[str, Chunk]] = []
    for place, chunk in chunks:
        dates = set() if reading.date_order else _doubtful_dates(chunk)
        for date in dates:
            possible &= {order for order in _ORDERS if _fits(date, order)} or possible
        if not possible:
            raise InputError("its dates have the day and month in both orders; give --date-order")
        held.append((place, chunk))
        if len(possible) == 1:
            settled = replace(reading, date_order=min(possible))
            yield from ((*each, settled) for each in held)
            held = []
        elif len(held) == 1 and not dates:
            yield *held.pop(), reading
    yield from ((*each, reading) for each in held)


def _doubtful_dates(chunk: Chunk) -> set[str]:
    columns = (chunk.columns[role] for role in ("day", "time") if role in chunk.columns)
    return {
        date
        for column in columns
        if column.str.contains(_YEAR_NOT_FIRST).any()
        for date in column.str.extract(_YEAR_NOT_FIRST).drop_nulls().unique()
    }


def _fits(date: str, order: DateOrder) -> bool:
    try:
        return read_time(date, order=order) is not None
    except ValueError:
        return False
