"""A crawler's text to the text as Weibo writes it: no HTML, and any quotation after `//@name:`."""

import html
import re
from collections.abc import Mapping

import polars as pl

_TAGS = "a|span|img|br|p|div|em|strong|b|i|font"
_TAG = rf"(?i:</?(?:{_TAGS})(?:\s[^<>]*)?/?>)"
_ENTITY = r"&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z]{2,8});"
_EMOTICON = r"""(?i)<img\s(?:[^<>]*\s)?alt=(?:"([^"<>]*)"|'([^'<>]*)'|(\[[^\]<>]*\]))[^<>]*>"""
_BREAK = r"(?i)<br\s*/?>|</(?:p|div)>"
_READ_MORE = r"(?:(?:\.\.\.|…)\s*(?:展开)?全文(?:c|[:：]\s*http\S+)?|收起全文d?)[\s\u200b]*$"
_LABELLED_REPOST = r"(?s)^(?:转发理由[:：])?(.*?)\s*\n原始用户: *([^\r\n]*?)\s*\n转发内容: *"
_MARKED = rf"{_TAG}|{_ENTITY}|全文|\n转发内容:"
_UNNAMED = "原微博"

_entity = re.compile(_ENTITY)


def clean_texts(texts: pl.Series) -> pl.Series:
    """
    >>> clean_texts(pl.Series(['<a href="/">#雨#</a>&quot;好怕<img alt=[泪] src="x"/>'])).item()
    '#雨#"好怕[泪]'
    """
    texts = texts.str.strip_chars()
    rows = texts.str.contains(_MARKED).arg_true()
    if rows.is_empty():
        return texts
    text = (
        pl.first()
        .str.replace_all(_EMOTICON, "${1}${2}${3}")
        .str.replace_all(_BREAK, "\n")
        .str.replace_all(_TAG, "")
        .str.replace(_READ_MORE, "")
        .str.replace(_LABELLED_REPOST, "${1}//@${2}:")
    )
    bare = texts.gather(rows).to_frame().select(text).to_series().to_list()
    decoded = [_entity.sub(lambda found: html.unescape(found[0]), each) for each in bare]
    return texts.scatter(rows, pl.Series(decoded, dtype=pl.String).str.strip_chars())


def escape_texts(text: pl.Expr) -> pl.Expr:
    """Clean texts, written so that cleaning them again gives them back."""
    escaped = text.str.replace_many(
        ["&", "<", "全文", "\n转发内容:"], ["&amp;", "&lt;", "全&#25991;", "\n转发内容&#58;"]
    )
    changes = f"{_TAG}|{_ENTITY}|{_READ_MORE}|\n转发内容:"
    return pl.when(text.str.contains(changes)).then(escaped).otherwise(text)


def with_title(columns: Mapping[str, pl.Series]) -> pl.Series:
    """The title and then the text, unless one already holds the other."""
    parts = pl.DataFrame({role: columns.get(role) for role in ("title", "text", "kind")})
    title, text = (pl.col(role).str.strip_chars() for role in ("title", "text"))
    # On Zhihu, an answer's title is someone else's question.
    untitled = (title.fill_null("") == "") | pl.col("kind").cast(pl.String).eq_missing("answer")
    joined = (
        pl.when(untitled | text.str.starts_with(title))
        .then(text)
        .when(text.is_null() | (text == "-") | title.str.starts_with(text))
        .then(title)
        .otherwise(pl.concat_str(title, text, separator="\n"))
    )
    return parts.select(joined).to_series()


def with_quotation(text: pl.Expr, author: pl.Expr, quoted: pl.Expr) -> pl.Expr:
    name = author.str.replace_all(r"[^\w-]", "").str.head(30).replace("", None).fill_null(_UNNAMED)
    chain = pl.concat_str(text, pl.lit("//@"), name, pl.lit(":"), quoted)
    return pl.when(quoted != "").then(chain).otherwise(text)
