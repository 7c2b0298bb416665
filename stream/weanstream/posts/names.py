"""Which column or key holds what. The same names serve a table's header and a JSON object."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

NONE = "none"
"""Given in place of a column's name: the input has no such column, whatever it seems."""

_COMMENT_TEXT = "评论内容 评论正文 评论文本 comment_text comment_content"
_PLAIN_TEXT = "text_raw raw_text"
_COMMENT_IDS = "comment_id 评论id 评论编号 cid"
_ANY_IDS = "idstr id_str id _id 编号"
_POST_IDS = "mid 微博id 微博mid 博文id 帖子id 微博编号 post_id weibo_id status_id tweet_id note_id"
_SHORT_IDS = "bid mblogid 微博bid"

# Within a role, the better name comes first.
_ROLES = {
    "text": f"""{_PLAIN_TEXT} text {_COMMENT_TEXT} content 微博正文 正文 微博内容 内容 文本 博文
        博文内容 微博文本 文本内容 正文内容 发布内容 帖子内容 full_text post_text post_content
        weibo_text weibo_content""",
    "loose_text": "评论 comment review 微博 weibo post tweet body message sentence 全文 原文",
    "id": f"{_COMMENT_IDS} {_ANY_IDS} {_POST_IDS} {_SHORT_IDS}",
    "short_id": _SHORT_IDS,
    # `create_time` is eight hours late in older MediaCrawler files; `create_date_time` is right.
    "time": """full_created_at 完整日期 create_date_time created_at 评论时间 comment_time 发布时间
        publish_time published_at posted_at post_time pub_time 发表时间 发博时间 发文时间 发帖时间
        微博发布时间 创建时间 create_time created_time create_at created datetime 日期时间 时间 time
        timestamp 时间戳""",
    "day": "评论日期 发布日期 发表日期 publish_date post_date pub_date created_date 日期 date",
    "crawled": "crawl_time crawled_at 爬取时间 抓取时间 采集时间 last_modify_ts",
    "event": "event events 事件 事件名称 事件名 event_name source_keyword keyword 搜索关键词",
    "category": "category 类别 分类",
    "platform": "platform 平台 来源平台 发布平台",
    "author": """author_id user_id uid 用户id 评论者id 作者id creator_hash author comment_user user
        screen_name 用户昵称 nickname user_name 用户名 昵称 作者 发布者""",
    "quoted": "retweeted_status retweet 源微博正文 原微博正文 原微博内容",
    "quoted_author": "源用户昵称",
}


def plain(name: str) -> str:
    """A name without its case, width or spacing.

    >>> plain(" Created At "), plain("微博ＩＤ")
    ('createdat', '微博id')
    """
    folded = unicodedata.normalize("NFKC", name[:200]).casefold()
    return re.sub(r"""[\s\ufeff\u200b_\-.:*#"']""", "", folded)


def _plain_names(names: str) -> list[str]:
    return [plain(name) for name in names.split()]


_NAMES = {role: _plain_names(names) for role, names in _ROLES.items()}


class Match(NamedTuple):
    places: Mapping[str, int]
    """The position of each role that was found."""
    rivals: tuple[int, ...]
    """Other columns that could as well be the text."""


@lru_cache(maxsize=256)
def _match(names: tuple[str, ...], chosen: tuple[tuple[str, str], ...]) -> Match:
    positions: dict[str, list[int]] = {}
    for position, name in enumerate(names):
        positions.setdefault(plain(name), []).append(position)

    def find(wanted: Sequence[str]) -> list[int]:
        return [position for name in wanted for position in positions.get(name, ())]

    found = {role: find(wanted) for role, wanted in _NAMES.items()}
    loose = found.pop("loose_text")
    found["text"] = found["text"] or loose
    for role, name in chosen:
        exact = [names.index(name)] if name in names else find([plain(name)])[:1]
        found[role] = [] if name == NONE else exact
    named = dict(chosen)
    if named.get("time") == NONE:
        found["day"] = []
    texts = found["text"]
    comments = find(_plain_names(f"{_COMMENT_TEXT} 评论 comment"))
    if texts and texts[0] in comments and "id" not in named:
        # Beside a comment, a post's id names the parent, which many rows share.
        found["id"] = find(_plain_names(f"{_COMMENT_IDS} {_ANY_IDS}"))
        found["short_id"] = []
    # The API gives one text twice, with and without markup.
    twice = texts and texts[0] in find(_plain_names(_PLAIN_TEXT))
    places = {role: found[role][0] for role in found if found[role]}
    return Match(places, () if twice else tuple(texts[1:]))


def match_names(names: Sequence[str], chosen: Mapping[str, str]) -> Match:
    """Find each role among `names`. `chosen` gives the user's own name for some roles.

    >>> dict(match_names(["note_id", "comment_id", "Content"], {}).places)
    {'text': 2, 'id': 1}
    """
    # The cache holds its keys, so it takes only the small ones.
    small = len(names) < 200 and sum(map(len, names)) < 4_000
    return (_match if small else _match.__wrapped__)(tuple(names), tuple(chosen.items()))
