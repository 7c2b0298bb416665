"""What a user can say of an input that the input does not say itself.

`--help` imports this file, so it must import nothing slow.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from weanstream.errors import SettingError
from weanstream.posts import limits
from weanstream.posts.spellings import read_time
from weanstream.settings import ANONYMOUS, setting

_NAMED_ROLES = (
    *("text", "id", "time", "event", "category", "platform", "author", "author_name"),
    *("parent_id", "root_id", "region", "likes", "reposts", "url"),
)


def column_flag(role: str) -> str:
    return f"--{role.replace('_', '-')}-column"


@dataclass(frozen=True)
class Reading:
    event: str | None = setting(None, "The event that every post belongs to.")
    platform: str | None = setting(None, "The platform of every post that names none.")
    text_column: str | None = setting(
        None, "The column or key with the text. A number, from 1, in a table with no header."
    )
    id_column: str | None = setting(None, "The column with each post's own id, or 'none'.")
    time_column: str | None = setting(None, "The column with the time of posting, or 'none'.")
    event_column: str | None = setting(None, "The column that names the event, or 'none'.")
    category_column: str | None = setting(None, "The column with the news category, or 'none'.")
    platform_column: str | None = setting(None, "The column with the platform, or 'none'.")
    author_column: str | None = setting(None, "The column with the author's id, or 'none'.")
    author_name_column: str | None = setting(None, "The column with the author's name, or 'none'.")
    parent_id_column: str | None = setting(
        None, "The column with the id of the post that is answered, or 'none'."
    )
    root_id_column: str | None = setting(
        None, "The column with the id of the thread's first post, or 'none'."
    )
    region_column: str | None = setting(None, "The column with the region (IP 属地), or 'none'.")
    likes_column: str | None = setting(None, "The column with the count of likes, or 'none'.")
    reposts_column: str | None = setting(None, "The column with the count of reposts, or 'none'.")
    url_column: str | None = setting(None, "The column with the post's link, or 'none'.")
    input_format: Literal["auto", "table", "json", "text"] = setting(
        "auto", "How to read a file that is not a workbook; text is one post a line."
    )
    encoding: str | None = setting(None, "The encoding, if not UTF-8, GBK or UTF-16.")
    separator: str | None = setting(None, "The character between a table's cells.")
    sheet: str | None = setting(None, "The one sheet to read from each workbook.")
    crawled_at: str | None = setting(None, "When the crawl ran, for times such as 8分钟前.")
    date_order: Literal["ymd", "dmy", "mdy"] | None = setting(
        None, "How to read a date such as 01/02/2024."
    )
    anonymous: bool = setting(False, ANONYMOUS)

    def __post_init__(self) -> None:
        for flag, most in (("event", limits.EVENT_CHARS), ("platform", limits.FACET_CHARS)):
            name = getattr(self, flag)
            if name is not None and not 0 < len(name.strip()) <= most:
                raise SettingError(f"--{flag} must have 1 to {most} characters")
            if name and any("\ud800" <= each <= "\udfff" for each in name):
                raise SettingError(f"--{flag} is not text in this locale's encoding")
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise SettingError("--separator must be one character, or 'tab'")
        if self.date_order not in (None, "ymd", "dmy", "mdy"):
            raise SettingError("--date-order must be ymd, dmy or mdy")
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise SettingError(f"--encoding {self.encoding!r} is not a known encoding") from None
        try:
            _ = self.crawl_time
        except ValueError:
            raise SettingError("--crawled-at must be a time such as '2024-07-01 20:05'") from None

    @cached_property
    def names(self) -> dict[str, str]:
        """The user's own column name, for each role that was given one."""
        given = {role: getattr(self, f"{role}_column") for role in _NAMED_ROLES}
        return {role: name for role, name in given.items() if name}

    @cached_property
    def crawl_time(self) -> int | None:
        return read_time(self.crawled_at or "", None, self.date_order)

    @property
    def delimiter(self) -> str | None:
        return "\t" if self.separator in ("tab", r"\t") else self.separator
