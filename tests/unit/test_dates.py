from datetime import UTC, datetime, timedelta, timezone

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.samples import instant
from weanstream.posts.dates import OUT_OF_RANGE, read_times
from weanstream.posts.spellings import AMBIGUOUS, RELATIVE, UNREADABLE, read_time

MORNING = instant("2024-03-09T00:15:00Z")
BEIJING = timezone(timedelta(hours=8))


def one(text, crawled=None, order=None):
    times, reasons, _ = read_times(pl.Series([text], dtype=pl.String), None, crawled, order)
    return reasons.get(0, times[0])


@pytest.mark.parametrize(
    "text",
    [
        "2024-03-09 08:15",
        "2024年03月09日 08:15",
        "2024/3/9 8:15",
        "Sat Mar 09 08:15:00 +0800 2024",
        "1709943300",
        "1709943300000",
        "1709943300.0",
        "1709943300000000",
        "2024-03-09T00:15:00Z",
        "2024-03-09T08:15:00+08:00",
        "2024-03-08T19:15:00.000-05:00",
        "2024-03-09 08:15:00+0800",
        "2024-03-09 00:15:00 UTC",
        "2024.3.9 8:15",
        "2024年3月9日 星期六 上午8点15分",
        "２０２４－０３－０９\u3000０８：１５",
        "20240309081500",
        "20240309T001500Z",
        "Sat, 09 Mar 2024 00:15:00 GMT",
        "March 9th, 2024 at 8:15 AM",
        "09-Mar-24 08:15",
        "09.03.2024 08:15",
        "45360.34375",
        "Sat Mar 09 08:15:00 CST 2024",
        "Sat Mar 09 2024 08:15:00 GMT+0800 (中国标准时间)",
    ],
)
def test_spellings_of_one_instant(text):
    assert one(text) == MORNING


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("刚刚", "2024-01-02 15:00"),
        ("8分钟前", "2024-01-02 14:52"),
        ("3小时前", "2024-01-02 12:00"),
        ("今天14:05", "2024-01-02 14:05"),
        ("昨天 20:05", "2024-01-01 20:05"),
        ("01-01", "2024-01-01 00:00"),
        ("12月31日 23:59", "2023-12-31 23:59"),
    ],
)
def test_a_relative_time_needs_a_crawl_time(text, expected):
    assert one(text, instant("2024-01-02 15:00+08:00")) == instant(f"{expected}+08:00")
    assert one(text) == RELATIVE


def test_the_order_of_day_and_month_is_never_guessed():
    assert one("3/9/2024 8:15") == AMBIGUOUS
    assert one("3/9/2024 8:15", order="mdy") == one("9/3/24 8:15", order="dmy") == MORNING
    assert one("13/3/2024 8:15 PM") == one("3/13/2024 20:15") == one("2024-03-13 20:15")


@pytest.mark.parametrize(
    "text",
    ["2024-02-30 08:15", "2024-03-09 24:15:00", "0", "-5", "1.71E+12", "9" * 400, "soon", "08:15"],
)
def test_absurd_dates(text):
    assert one(text) == UNREADABLE


def test_the_range_of_years():
    assert one("2099-01-01") == instant("2099-01-01 00:00+08:00")
    assert one("0001-01-01") == one("9999-12-31T23:59:59-14:00") == OUT_OF_RANGE


@pytest.mark.parametrize("text", [None, "", " ", "无", "NaT", "N/A"])
def test_a_blank_is_no_time(text):
    assert one(text) is None


SPELLINGS = ["%Y-%m-%d %H:%M:%S", "%Y/%m/%d %I:%M:%S %p", "%a %b %d %H:%M:%S %z %Y", "%Y%m%d%H%M%S"]


@given(st.datetimes(datetime(1995, 1, 1), datetime(2099, 1, 1), timezones=st.just(UTC)))
def test_any_instant_comes_back(moment):
    local = moment.replace(microsecond=0).astimezone(BEIJING)
    texts = [local.isoformat(), *map(local.strftime, SPELLINGS), str(int(local.timestamp()))]
    assert set(read_times(pl.Series(texts)).times) == {local.timestamp() * 1000}


NEAR_DATES = st.one_of(
    st.from_regex(
        r"20[0-9]{2}[-/年][01]?[0-9][-/月][0-3]?[0-9]日?[T ][0-2]?[0-9]:[0-6][0-9]"
        r"(:[0-6][0-9](\.[0-9]{1,9})?)?(Z|\+08:00|[+-][01][0-9]:[0-6][0-9])?",
        fullmatch=True,
    ),
    st.from_regex(
        r"20[0-9]{2}-0[0-9]-[0-3][0-9]T[0-2][0-9]:[0-6][0-9]:[0-6][0-9](Z|\+08:00)", fullmatch=True
    ),
    st.from_regex(
        r"(Mon|Sat) (Mar|Feb|Xyz) [0-3][0-9] [0-2][0-9]:15:00 \+0800 202[0-9]", fullmatch=True
    ),
    st.from_regex(r"1[0-9]{9}([0-9]{3})?", fullmatch=True),
    st.text("0123456789-/:. +TZ年月日前分钟今天٣²", max_size=26),
    st.text(max_size=12),
)


@settings(max_examples=150)
@given(st.lists(NEAR_DATES, max_size=12))
def test_bulk_reading_agrees_with_the_reference(texts):
    times, reasons, _ = read_times(pl.Series(texts, dtype=pl.String), None, MORNING)
    for row, text in enumerate(texts):
        try:
            expected = read_time(text, MORNING)
        except ValueError as error:
            expected = str(error)
        found = reasons.get(row, times[row])
        if found == OUT_OF_RANGE:
            assert not 0 <= expected < instant("3000-01-01T00:00Z")
        else:
            assert found == expected
