"""One date, however it is spelled. The reference for the fast paths of `dates`."""

import re
import unicodedata
from datetime import date, datetime, timedelta
from typing import Literal

from weanstream.settings import DAY, HOUR, MINUTE, SECOND

DateOrder = Literal["ymd", "dmy", "mdy"]

UNREADABLE = "the time is not a date that can be read"
RELATIVE = "the time is relative, and no crawl_time field or --crawled-at says to what"
AMBIGUOUS = "the date's day, month and year can be read in more than one order (see --date-order)"

_BEIJING = 8 * HOUR
_EPOCH = datetime(1970, 1, 1)
_EXCEL_EPOCH = -25_569 * DAY
_FIRST_SHORT_YEAR = 9  # Weibo opened in 2009, so `24-7-1` is not in 2001
_MISSING = {"", "-", "无", "null", "none", "nan", "nat", "na", "n/a", "#n/a", r"\n"}
_UNITS = {"秒": SECOND, "分钟": MINUTE, "分鐘": MINUTE, "小时": HOUR, "小時": HOUR, "天": DAY}
_UNITS |= dict.fromkeys(("周", "週", "星期"), 7 * DAY) | {"月": 30 * DAY, "年": 365 * DAY}
_DAYS_BACK = {"今天": 0, "昨天": 1, "前天": 2}
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec"

_PROVINCES = """北京 天津 河北 山西 内蒙古 辽宁 吉林 黑龙江 上海 江苏 浙江 安徽 福建 江西 山东 河南
    湖北 湖南 广东 广西 海南 重庆 四川 贵州 云南 西藏 陕西 甘肃 青海 宁夏 新疆 香港 澳门 台湾"""
REGION_AFTER = (
    r"(?:[·•] ?|(?i:ip) ?属地[:：]? ?| 发布于 ?)([一-鿿]{2,10})$"
    f"|((?:中国)?(?:{'|'.join(_PROVINCES.split())}))$"
    r"|(?:前|[0-9]) ([一-鿿]{1,6}[国亚兰本坡])$"
)
"""Douyin and Xiaohongshu show the region in the same label as the time. One group holds it."""

_REGION_AFTER = re.compile(REGION_AFTER)
_AGO = re.compile(rf"(\d{{1,4}}) ?[个個]?({'|'.join(_UNITS)})前")
_COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)(?:[t _]?(\d\d)(\d\d)(\d\d)?(z|[+-]\d{4})?)?")
_NOISE = re.compile(
    r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\b|(?:星期|周)[一二三四五六日天]|\(\D*\)|\bat\b"
    r"|(?<=\d)(?:st|nd|rd|th)\b|^'|^(?:编辑|发布|发表)于| ?(?:来自|转赞人数).*"
)
_CLOCK = re.compile(
    r"(?:(?<=\d)t|(?P<before>上午|下午|凌晨|早上|中午|晚上) ?)?(?<!\d)(?P<hour>\d\d?)[:时点]"
    r"(?P<minute>\d\d?)分?(?::?(?P<second>\d\d?)(?:[.,](?P<part>\d{1,9}))?秒?)?(?!\d)"
    r" ?(?P<after>[ap]\.?m\.?|上午|下午)? ?(?P<zone>z|utc|gmt|cst)?"
    r" ?(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?(?!\d))?"
)


def read_time(text: str, crawled: int | None = None, order: DateOrder | None = None) -> int | None:
    """Milliseconds since the epoch, or None for a blank. Raises ValueError with the reason.

    >>> read_time("2024年3月9日 上午8:15") == read_time("Sat Mar 09 00:15:00 +0000 2024")
    True
    """
    if len(text) > 80:
        raise ValueError(UNREADABLE)
    text = " ".join(unicodedata.normalize("NFKC", text).lower().split())
    if text in _MISSING:
        return None
    if region := _REGION_AFTER.search(text):
        text = text[: region.start(3) if region[3] else region.start()]
    try:
        return _instant(_NOISE.sub("", text).strip(), crawled, order)
    except (ValueError, OverflowError) as error:
        reason = str(error) if str(error) in (RELATIVE, AMBIGUOUS) else UNREADABLE
        raise ValueError(reason) from None


def _instant(text: str, crawled: int | None, order: DateOrder | None) -> int:
    if compact := _COMPACT.fullmatch(text):
        text = "{}-{}-{} {}:{}:{}".format(*compact.groups("00")) + (compact[7] or "")
    elif re.fullmatch(r"\d+(\.\d+)?", text):
        return _number(text)
    elif text in ("刚刚", "剛剛"):
        return _known(crawled)
    elif ago := _AGO.fullmatch(text):
        return _known(crawled) - int(ago[1]) * _UNITS[ago[2]]
    since_midnight = -_BEIJING
    if clock := _CLOCK.search(text):
        since_midnight = _time_of_day(clock) - _offset(clock)
        text = f"{text[: clock.start()]} {text[clock.end() :]}"
    day = _day(text.strip(" ,"), crawled, order)
    return (day - _EPOCH.date()).days * DAY + since_midnight


def _known(crawled: int | None) -> int:
    if crawled is None:
        raise ValueError(RELATIVE)
    return crawled


def _number(text: str) -> int:
    """An Excel serial day, or an epoch time in the unit that its length implies."""
    whole, _, part = text.partition(".")
    if len(whole) == 5:
        return round(float(text) * DAY / SECOND) * SECOND + _EXCEL_EPOCH - _BEIJING
    digits = {9: 12, 10: 13, 13: 13, 16: 13, 19: 13}.get(len(whole))
    if digits is None:
        raise ValueError(UNREADABLE)
    return int((whole + part + "000")[:digits])


def _time_of_day(clock: re.Match[str]) -> int:
    hour, minute, second = (int(clock[name] or 0) for name in ("hour", "minute", "second"))
    half = clock["before"] or clock["after"]
    if half and hour <= 12:
        late = half[0] in "p下" or (half == "晚上" and hour < 12) or (half == "中午" and hour != 11)
        hour = hour % 12 + 12 * late
    if hour > 23 or minute > 59 or second > 59:
        raise ValueError(UNREADABLE)
    return hour * HOUR + minute * MINUTE + second * SECOND + int(f"{clock['part'] or ''}000"[:3])


def _offset(clock: re.Match[str]) -> int:
    if not clock["sign"]:
        return 0 if clock["zone"] in ("z", "utc", "gmt") else _BEIJING
    hours, minutes = int(clock["hours"]), int(clock["minutes"] or 0)
    if hours > 14 or minutes > 59:
        raise ValueError(UNREADABLE)
    return (hours * HOUR + minutes * MINUTE) * (1 if clock["sign"] == "+" else -1)


def _day(text: str, crawled: int | None, order: DateOrder | None) -> date:
    if text in _DAYS_BACK:
        return _today(crawled) - timedelta(_DAYS_BACK[text])
    parts = re.split(r"[-/.,年月 ]+", text.rstrip("日号."))
    if len(parts) == 2 and all(part.isdigit() and len(part) <= 2 for part in parts):
        return _latest(int(parts[0]), int(parts[1]), _today(crawled))
    if len(parts) != 3:
        raise ValueError(UNREADABLE)
    orders: list[str] = [order] if order else ["ymd", "dmy", "mdy"]
    if len(parts[0]) == 4 or "年" in text:
        orders = ["ymd"]
    elif parts[0].isalpha():
        orders = ["mdy"]
    elif parts[1].isalpha() or (not order and re.fullmatch(r"\d+\.\d+\.\d{4}", text)):
        orders = ["dmy"]
    days = {day for each in orders if (day := _in_order(dict(zip(each, parts, strict=True))))}
    if len(days) != 1:
        raise ValueError(AMBIGUOUS if days else UNREADABLE)
    return days.pop()


def _in_order(parts: dict[str, str]) -> date | None:
    try:
        year, month = int(parts["y"]), parts["m"]
        if len(parts["y"]) == 2 and year >= _FIRST_SHORT_YEAR:
            year += 2000
        elif len(parts["y"]) != 4:
            return None
        number = _MONTHS.split().index(month[:3]) + 1 if month.isalpha() else int(month)
        return date(year, number, int(parts["d"]))
    except ValueError:
        return None


def _today(crawled: int | None) -> date:
    return (_EPOCH + timedelta(milliseconds=_known(crawled) + _BEIJING)).date()


def _latest(month: int, day: int, today: date) -> date:
    """Weibo leaves the year out of recent dates."""
    return date(today.year - ((month, day) > (today.month, today.day)), month, day)
