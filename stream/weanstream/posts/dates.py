"""A column of dates to instants. Common spellings are read in bulk, and the rest one by one."""

from datetime import UTC, datetime
from functools import cache
from typing import NamedTuple

import polars as pl

from weanstream.posts import limits
from weanstream.posts.spellings import REGION_AFTER, DateOrder, read_time
from weanstream.records import BEIJING_OFFSET

OUT_OF_RANGE = f"the time is outside the years {limits.FIRST_YEAR} to {limits.LAST_YEAR}"

_FIRST, _END = (
    int(datetime(year, 1, 1, tzinfo=UTC).timestamp()) * 1000
    for year in (limits.FIRST_YEAR, limits.LAST_YEAR + 1)
)
_DAY = "20[0-9]{2}-[0-9]{2}-[0-9]{2}"
_MINUTE = "[0-9]{2}:[0-9]{2}"
_SECOND = f"{_MINUTE}:[0-5][0-9]"


def _beijing(spelling: str) -> pl.Expr:
    return _utc(spelling) - BEIJING_OFFSET


def _utc(spelling: str) -> pl.Expr:
    times = pl.col("text").str.to_datetime(spelling, time_unit="ms", strict=False, cache=False)
    return times.to_physical()


# Each pattern admits only what `read_time` reads in the same way.
_COMMON = {
    rf"{_DAY}T{_SECOND}\+08:00": _beijing("%Y-%m-%dT%H:%M:%S+08:00"),
    f"{_DAY} {_SECOND}": _beijing("%Y-%m-%d %H:%M:%S"),
    f"{_DAY} {_MINUTE}": _beijing("%Y-%m-%d %H:%M"),
    f"{_DAY}T{_SECOND}": _beijing("%Y-%m-%dT%H:%M:%S"),
    rf"{_DAY} {_SECOND}\+08:00": _beijing("%Y-%m-%d %H:%M:%S+08:00"),
    rf"{_DAY}T{_SECOND}(\.[0-9]{{1,9}})?(Z|[+-](0[0-9]|1[0-4]):[0-5][0-9])": _utc("%+"),
    "20[0-9]{2}/[0-9]{1,2}/[0-9]{1,2} [0-9]{1,2}:[0-9]{2}": _beijing("%Y/%m/%d %H:%M"),
    f"20[0-9]{{2}}年[0-9]{{2}}月[0-9]{{2}}日 {_MINUTE}": _beijing("%Y年%m月%d日 %H:%M"),
    rf"(Mon|Tue|Wed|Thu|Fri|Sat|Sun) [A-Z][a-z]{{2}} [0-9]{{2}} {_SECOND} \+0800 20[0-9]{{2}}": (
        _beijing("%a %b %d %H:%M:%S +0800 %Y")
    ),
    "1[0-9]{9}": pl.col("text").cast(pl.Int64, strict=False) * 1000,
    "1[0-9]{12}": pl.col("text").cast(pl.Int64, strict=False),
}
_ANY_COMMON = f"^(?:{'|'.join(_COMMON)})$"


class Times(NamedTuple):
    times: pl.Series
    reasons: dict[int, str]
    """Why each unreadable row is so."""
    regions: pl.Series | None = None
    """The region that follows each time, if any does."""


def read_times(
    texts: pl.Series,
    crawled: pl.Series | None = None,
    crawled_at: int | None = None,
    order: DateOrder | None = None,
) -> Times:
    """A relative time counts back from its row's `crawled`, or else from `crawled_at`."""
    times = pl.repeat(None, len(texts), dtype=pl.Int64, eager=True)
    common = texts.str.contains(_ANY_COMMON).fill_null(False)
    for pattern, instant in _COMMON.items():
        if not common.any():
            break
        fits = texts.str.contains(f"^{pattern}$").fill_null(False)
        if fits.all():
            times = texts.to_frame("text").select(instant).to_series()
        elif fits.any():
            read = texts.filter(fits).to_frame("text").select(instant).to_series()
            times.scatter(fits.arg_true(), read)
        common &= ~fits
    if times.null_count() == texts.null_count():
        return Times(times, {})

    @cache
    def read_one(text: str, crawl_time: str | None) -> int | str | None:
        try:
            time = read_time(text, _crawl_time(crawl_time, order) or crawled_at, order)
        except ValueError as error:
            return str(error)
        return time if time is None or _FIRST <= time < _END else OUT_OF_RANGE

    rows = (times.is_null() & texts.is_not_null()).arg_true()
    crawl_times = [None] * len(rows) if crawled is None else crawled.gather(rows).to_list()
    results = list(map(read_one, texts.gather(rows).to_list(), crawl_times))
    read = pl.Series([None if isinstance(each, str) else each for each in results], dtype=pl.Int64)
    pairs = zip(rows.to_list(), results, strict=True)
    reasons = {row: why for row, why in pairs if isinstance(why, str)}
    groups = texts.str.strip_chars().str.extract_groups(REGION_AFTER).struct.unnest()
    return Times(times.scatter(rows, read), reasons, groups.select(pl.coalesce("*")).to_series())


def _crawl_time(text: str | None, order: DateOrder | None) -> int | None:
    """An unreadable crawl time matters only to a relative time, which is then refused."""
    try:
        return read_time(text or "", None, order)
    except ValueError:
        return None
