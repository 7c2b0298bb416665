"""What is known of a post beside its text. A senseless value is null, and costs no post."""

import polars as pl

from weanstream.posts import limits
from weanstream.posts.ids import ROUNDED

_UNITS = {"": 1, "k": 10**3, "千": 10**3, "w": 10**4, "万": 10**4, "亿": 10**8}
_COUNT = rf"^(?<number>[0-9]{{1,12}}(?:\.[0-9]+)?) ?(?<unit>[{''.join(_UNITS)}]?)\+?$"
_REGION = rf"^(?:来自|发布于|(?i:ip) ?(?:归?属地)?|[:：\s])*([^0-9]{{0,{limits.FACET_CHARS}}})$"
_NO_REGION = ["", "无", "未知", "-", "None", "null", "nan"]


def _only(values: pl.Series, good: pl.Series) -> pl.Series:
    return values.set(~good.fill_null(True), None)


def counts(values: pl.Series) -> pl.Series:
    """
    >>> counts(pl.Series(["12", "1,234", "1.2万", "10w+", "赞"])).to_list()
    [12, 1234, 12000, 100000, None]
    """
    whole = values.cast(pl.Int64, strict=False)
    if whole.null_count() > values.null_count():
        bare = values.str.to_lowercase().str.replace_all(",", "", literal=True)
        number, unit = bare.str.extract_groups(_COUNT).struct.unnest()
        scaled = number.cast(pl.Float64) * unit.replace_strict(_UNITS, return_dtype=pl.Float64)
        whole = whole.fill_null(scaled.round().cast(pl.Int64, strict=False))
    return _only(whole, whole >= 0)


def regions(values: pl.Series) -> pl.Series:
    """A column named `ip` may hold addresses, which are no regions.

    >>> regions(pl.Series(["发布于 广东", "IP属地：上海", "192.0.2.1"])).to_list()
    ['广东', '上海', None]
    """
    names = values.str.extract(_REGION)
    return _only(names, ~names.is_in(_NO_REGION))


def links(values: pl.Series) -> pl.Series:
    """Only what is safe to offer as a link."""
    web = values.str.contains(r"^https?://[^\s\p{Cc}]+$")
    return _only(values, web & (values.str.len_bytes() <= limits.URL_CHARS))


def thread_ids(
    own: pl.Series, parents: pl.Series, roots: pl.Series, originals: pl.Series
) -> dict[str, pl.Series]:
    """Crawlers say that a post answers nothing with a 0, or with the post's own id."""

    def another(ids: pl.Series) -> pl.Series:
        usable = (ids.str.len_chars() <= limits.ID_CHARS) & ~ids.str.contains(ROUNDED)
        return _only(ids, usable & (ids != "0") & ids.ne_missing(own))

    originals = another(originals)
    return {
        "parent_id": another(parents).fill_null(originals),
        "root_id": another(roots).fill_null(originals),
    }
