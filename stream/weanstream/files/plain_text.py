"""Text files that are neither tables nor JSON."""

from collections.abc import Iterable, Iterator
from itertools import chain

import polars as pl

from weanstream.files.account import Chunk

SPIDER_START = "用户信息："
"""The first line of the text file that dataabc/weiboSpider writes for each user."""

_SPIDER_LABELS = ("微博位置", "发布位置", "发布时间", "点赞数", "转发数", "评论数", "发布工具")


def text_chunks(blocks: Iterable[list[str]]) -> Iterator[Chunk]:
    """One post a line. Blank lines are no posts."""
    first = 1
    for lines in blocks:
        numbered = pl.Series("text", lines).str.strip_suffix("\n").to_frame()
        filled = numbered.with_row_index("line", first).filter(pl.col("text").str.contains(r"\S"))
        first += len(lines)
        texts = filled["text"]
        yield Chunk(
            {"text": texts}, filled["line"].to_list(), {}, texts.item, texts.to_frame().head
        )


def spider_posts(blocks: Iterable[list[str]]) -> Iterator[tuple[int, dict[str, str]]]:
    """After the user's profile, each post's text is followed by a labelled line for each field."""
    post: dict[str, str] = {}
    start, profile = 1, False
    for number, line in enumerate(chain(chain.from_iterable(blocks), [SPIDER_START]), 1):
        label, _, value = line.strip().partition("：")
        if profile:
            profile = not (label.endswith("微博内容") and not value)
        elif label in _SPIDER_LABELS:
            post[label] = value
        elif line.strip() not in ("", SPIDER_START):
            start = start if post else number
            post["微博正文"] = post.get("微博正文", "") + line
        profile |= line.strip() == SPIDER_START
        if post and (profile or label == "发布工具"):
            yield start, {"微博正文": ""} | post
            post = {}
