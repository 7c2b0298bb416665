"""Columns of text, named by their roles, to POSTS. A row's result never depends on another row."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, partial

import polars as pl

from weanstream.posts import limits
from weanstream.posts.dates import read_times
from weanstream.posts.details import counts, links, regions, thread_ids
from weanstream.posts.ids import ROUNDED, clean_ids, prefixed_ids, tell_apart
from weanstream.posts.markup import clean_texts, with_quotation, with_title
from weanstream.posts.names import NONE
from weanstream.posts.options import Reading
from weanstream.posts.platforms import BILIBILI
from weanstream.records import POSTS

NO_TEXT = "there is no text"
LONG_TEXT = f"the text is longer than {limits.TEXT_CHARS:,} characters"

EVENT_JOINER = "\uffff"
"""Between the names in an `event` cell. Unicode reserves it for such private use."""

_TOO_LONG = {
    "text": (limits.TEXT_CHARS, LONG_TEXT),
    "id": (limits.ID_CHARS, f"the id is longer than {limits.ID_CHARS} characters"),
    "category": (limits.FACET_CHARS, f"the category is over {limits.FACET_CHARS} characters"),
    "platform": (limits.FACET_CHARS, f"the platform is over {limits.FACET_CHARS} characters"),
    "author": (limits.ID_CHARS, f"the author is longer than {limits.ID_CHARS} characters"),
}
_DETAILS: dict[str, Callable[[pl.Series], pl.Series]] = {
    "author_name": lambda names: names.str.head(limits.ID_CHARS),
    "region": regions,
    "likes": counts,
    "reposts": counts,
    "url": links,
}
_ANSWERED = ("parent_id", "root_id", "original_id")
_MANY_EVENTS = f"there are more than {limits.EVENTS} events"
_LONG_EVENT = f"an event's name is longer than {limits.EVENT_CHARS} characters"
_BLANKS = ["", "null", "NULL", "None", "nan", "NaN", "N/A", "#N/A", r"\N", "无"]


@dataclass(frozen=True)
class Shaped:
    posts: pl.DataFrame
    """POSTS, row for row with the input. Only rows without a reason are good."""
    reasons: dict[int, str]
    rounded: int
    """Rows whose ids a spreadsheet had rounded."""

    def good(self, *extra: pl.Series) -> pl.DataFrame:
        posts = self.posts.hstack(list(extra))
        if not self.reasons:
            return posts
        keep = pl.repeat(True, len(posts), eager=True).scatter(sorted(self.reasons), False)
        return posts.filter(keep)


def shape_posts(columns: Mapping[str, pl.Series], reading: Reading) -> Shaped:
    """`columns` has a `text`, and any of the other roles in `names`."""
    reasons: dict[int, str] = {}
    size = len(columns["text"])
    absent = cache(partial(_nulls, size=size))

    def reject(rows: pl.Series, reason: str) -> None:
        if rows.any():
            reasons.update(dict.fromkeys(set(rows.arg_true().to_list()) - reasons.keys(), reason))

    def tidy(role: str) -> pl.Series:
        if role not in columns:
            return absent(pl.String())
        values = (clean_ids if role.endswith(("id", "author")) else _strip)(columns[role])
        blank = values.is_in(_BLANKS) if role.endswith("id") else values == ""
        return values.set(blank.fill_null(False), None) if blank.any() else values

    if "title" in columns:
        columns = {**columns, "text": with_title(columns)}
    reject(columns["text"].is_null(), NO_TEXT)
    fields = {role: tidy(role) for role in ("category", "platform", "author")}
    if reading.platform:
        fields["platform"] = fields["platform"].fill_null(reading.platform.strip())
    elif "format" in columns and reading.platform_column != NONE:
        fields["platform"] = fields["platform"].fill_null(columns["format"])
    if "id_prefix" in columns:
        columns = {**columns, **prefixed_ids(columns, fields["platform"] == BILIBILI)}
    fields["id"] = tidy("id").fill_null(tidy("serial_id")) if "serial_id" in columns else tidy("id")
    fields["text"] = _texts(columns)
    reject(fields["text"].is_null(), LONG_TEXT)
    for role, (limit, reason) in _TOO_LONG.items():
        if (role in columns) and _longest(fields[role]) > limit:
            reject(fields[role].str.len_chars() > limit, reason)

    if reading.event or "event" in columns:
        given = (reading.event or "").strip()
        names = pl.repeat(given, size, eager=True) if given else tidy("event")
        events = fields["events"] = _as_lists(names)
        if _longest(names) > limits.EVENTS:
            reject(events.list.len() > limits.EVENTS, _MANY_EVENTS)
            longest = events.list.eval(pl.element().str.len_chars()).list.max()
            reject(longest > limits.EVENT_CHARS, _LONG_EVENT)

    for role, read in _DETAILS.items():
        if role in columns:
            fields[role] = read(tidy(role))
    if (written := _written_times(columns)) is not None:
        fields["time"], unread, beside = read_times(
            written, columns.get("crawled"), reading.crawl_time, reading.date_order
        )
        reasons = unread | reasons
        if beside is not None and reading.region_column != NONE:
            fields["region"] = fields.get("region", beside).fill_null(beside)
    if not columns.keys().isdisjoint(_ANSWERED):
        fields |= thread_ids(fields["id"], *map(tidy, _ANSWERED))

    posts = pl.DataFrame(
        {name: fields[name] if name in fields else absent(kind) for name, kind in POSTS.items()}
    )
    rounded = posts["id"].str.contains(ROUNDED).arg_true()
    if len(rounded):
        short = tidy("short_id").gather(rounded).str.head(limits.ID_CHARS)
        ids = short.fill_null(tell_apart(posts[rounded]))
        posts = posts.with_columns(posts["id"].scatter(rounded, ids))
    return Shaped(posts, reasons, len(rounded))


def _strip(values: pl.Series) -> pl.Series:
    return values.str.strip_chars()


def _as_lists(names: pl.Series) -> pl.Series:
    if names.str.contains(EVENT_JOINER, literal=True).any():
        # `split` reserves room for a name per byte, which a copy gives back.
        return names.str.split(EVENT_JOINER).gather(pl.int_range(len(names), eager=True))
    name = pl.first()
    return names.to_frame().select(pl.when(name.is_not_null()).then(pl.list(name))).to_series()


def _longest(values: pl.Series) -> int:
    """In bytes, which cost nothing to count and are never fewer than the characters."""
    longest = values.str.len_bytes().max()
    return longest if isinstance(longest, int) else 0


def _nulls(dtype: pl.DataType, size: int) -> pl.Series:
    """Made this way, an absent column takes next to no memory."""
    return pl.Series(dtype=dtype).clear(size)


def _texts(columns: Mapping[str, pl.Series]) -> pl.Series:
    """Null where a text is too large to be worth cleaning."""
    texts = columns["text"]
    if _longest(texts) > limits.MESSAGE_BYTES:
        texts = texts.set((texts.str.len_bytes() > limits.MESSAGE_BYTES).fill_null(False), None)
    texts = clean_texts(texts)
    if "quoted" not in columns:
        return texts
    parts = {
        "text": texts,
        "author": columns.get("quoted_author", _nulls(pl.String(), len(texts))),
        "quoted": clean_texts(columns["quoted"]),
    }
    return pl.DataFrame(parts).select(with_quotation(*map(pl.col, parts))).to_series()


def _written_times(columns: Mapping[str, pl.Series]) -> pl.Series | None:
    """Sheets often keep the day and the time of day in two columns."""
    if "day" not in columns or "time" not in columns:
        return columns.get("time", columns.get("day"))
    day, time = pl.col("day"), pl.col("time")
    written = (
        pl.when(time.str.contains(r"^\s*([上下]午 ?)?[0-9]{1,2}:[0-9]{2}"))
        .then(pl.concat_str(day.str.replace("[T ]00:00:00$", ""), time, separator=" "))
        .when(time.fill_null("") == "")
        .then(day)
    )
    parts = pl.DataFrame({"day": columns["day"], "time": columns["time"]})
    return parts.select(pl.coalesce(written, time)).to_series()
