"""Which column or key holds what. The same names serve a table's header and a JSON object."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from weanstream.posts.platforms import implied_by

NONE = "none"
"""Given in place of a column's name: the input has no such column, whatever it seems."""

_COMMENT_TEXT = """评论内容 评论正文 评论文本 comment_text comment_content 一级评论内容 弹幕内容
    弹幕文本"""
_LOOSE_COMMENT = "评论 一级评论 comment 弹幕 danmaku 回复内容"
_PLAIN_TEXT = "text_raw raw_text"
_COMMENT_IDS = "comment_id 评论id 评论编号 一级评论id cid rpid 弹幕id dmid"
_ANY_IDS = "idstr id_str id _id"
_POST_IDS = """mid 微博id 微博mid 博文id 帖子id 微博编号 post_id weibo_id status_id tweet_id note_id
    笔记id dynamic_id"""
_WORK_IDS = "aweme_id video_id content_id article_id 视频id 作品id oid"
_SHORT_IDS = "bid mblogid 微博bid"
_NICKNAMES = """screen_name 用户昵称 nickname user_nickname user_name uname 用户名 用户名称 昵称
    作者 作者昵称 发布者 评论人 评论者 评论用户 评论者昵称 评论人昵称 评论用户名 一级评论人"""
_USERS = "author comment_user user user_info member"

# Within a role, the better name comes first.
_ROLES = {
    "text": f"""{_PLAIN_TEXT} text {_COMMENT_TEXT} content content_text 微博正文 正文 微博内容 内容
        文本 博文 博文内容 微博文本 文本内容 正文内容 发布内容 帖子内容 笔记内容 笔记正文 笔记详情
        回答内容 full_text post_text post_content weibo_text weibo_content""",
    "title": "title 标题 笔记标题 帖子标题 文章标题 作品标题 视频标题",
    "kind": "content_type",
    "id": f"{_COMMENT_IDS} {_ANY_IDS}",
    "short_id": _SHORT_IDS,
    "serial_id": "编号",
    # `create_time` is eight hours late in older MediaCrawler files; `create_date_time` is right.
    "time": """full_created_at 完整日期 create_date_time created_at 评论时间 一级评论时间
        comment_time 发布时间 publish_time published_at posted_at post_time pub_time 发表时间
        发博时间 发文时间 发帖时间 微博发布时间 笔记发布时间 发送时间 弹幕发送时间 创建时间
        create_time created_time create_at created ctime pub_ts datetime 日期时间 时间 time
        timestamp 时间戳""",
    "day": "评论日期 发布日期 发表日期 publish_date post_date pub_date created_date 日期 date",
    "crawled": "crawl_time crawled_at 爬取时间 抓取时间 采集时间 last_modify_ts",
    "event": """event events 事件 事件名称 事件名 event_name source_keyword keyword 搜索关键词
        关键词""",
    "category": "category 类别 分类",
    "platform": "platform 平台 来源平台 发布平台",
    "author": f"""author_id user_id uid 用户id 评论者id 评论人id 评论用户id 作者id 发送者id
        creator_hash {_USERS} {_NICKNAMES}""",
    "author_name": f"author_name {_NICKNAMES}",
    "user": _USERS,
    "parent_id": """parent_id parent_comment_id parent_rpid 父评论id 上级评论id 父级评论id
        in_reply_to_status_id reply_to_id reply_id reply_comment target_comment parent""",
    "root_id": "root_id",
    # The post that a comment is under, or that a repost repeats: its root, and often its parent.
    "original_id": "retweet_id 源微博id 原微博id rootid root",
    "region": """region ip_location ip属地 ip归属地 属地 ip_label region_name 评论ip属地
        评论者ip属地 ip地址 ip 地区""",
    "likes": """likes like_count like_counts liked_count comment_like_count attitudes_count
        digg_count voteup_count total_liked up_num like 评论点赞数 点赞数 点赞量 点赞数量 点赞
        赞""",
    "reposts": """reposts reposts_count repost_count shared_count share_count video_share_count
        total_forwards retweet_num 转发数 转发量 转发 分享数""",
    "url": """url link note_url aweme_url content_url 链接 微博链接 笔记链接 帖子链接 原文链接
        视频链接""",
    "quoted": "retweeted_status retweet 源微博正文 原微博正文 原微博内容",
    "quoted_author": "源用户昵称",
}
_LOOSE_TEXT = f"{_LOOSE_COMMENT} review 微博 weibo post tweet body message sentence 全文 原文"
_DESCRIPTION = "desc description 描述 简介 视频描述 视频简介 笔记描述 作品描述 文案"
_REPLY_PREFIX = re.compile("^(?:二级(?:评论|回复)?|子评论|回复|subcomment|reply)")


def plain(name: str) -> str:
    """A name without its case, width or spacing.

    >>> plain(" Created At "), plain("微博ＩＤ")
    ('createdat', '微博id')
    """
    folded = unicodedata.normalize("NFKC", name[:200]).casefold()
    return re.sub(r"""[\s\ufeff\u200b_\-.:*#"']""", "", folded)


@lru_cache(maxsize=64)
def _plain_names(names: str) -> list[str]:
    return [plain(name) for name in names.split()]


class Match(NamedTuple):
    places: Mapping[str, int]
    """The position of each role that was found."""
    rivals: tuple[int, ...]
    """Other columns that could as well be the text."""
    implied: Mapping[str, str]
    """Roles whose value follows from the names themselves, such as the `format`."""


class _Columns:
    def __init__(self, names: Sequence[str]) -> None:
        self.positions: dict[str, list[int]] = {}
        for position, name in enumerate(names):
            self.positions.setdefault(plain(name), []).append(position)

    def find(self, wanted: str) -> list[int]:
        return [at for name in _plain_names(wanted) for at in self.positions.get(name, ())]


@lru_cache(maxsize=256)
def _match(names: tuple[str, ...], chosen: tuple[tuple[str, str], ...]) -> Match:
    columns = _Columns(names)
    find = columns.find
    found = {role: find(wanted) for role, wanted in _ROLES.items()}
    given: dict[str, list[int]] = {
        role: [names.index(name)] if name in names else columns.positions.get(plain(name), [])[:1]
        for role, name in chosen
    } | {role: [] for role, name in chosen if name == NONE}

    # A profile has a description too, but neither a title nor a video.
    described = find(_DESCRIPTION)[:1] if found["title"] or find("aweme_id") else []
    titled = found["title"][:1] if found["time"] or found["day"] or find(_WORK_IDS) else []
    texts = given.get("text", found["text"] or find(_LOOSE_TEXT) or described or titled)
    found["text"] = texts
    _settle_ids(columns, found)
    if "text" in given or texts[:1] == found["title"][:1]:
        found["title"] = []
    if find("video_id") and not found["original_id"]:  # on other platforms, the media file's
        found["url"] += find("video_url")
    if find("article_id"):
        found["url"] += find("article_url")
    if given.get("time") == []:
        found["day"] = []
    if "id" in given:
        found["serial_id"] = []
    if [] in (given.get("parent_id"), given.get("root_id")):
        found["original_id"] = []
    if given.get("author_name") == []:
        found["user"] = []
    places = {role: at[0] for role, at in (found | given).items() if at}
    # The API gives one text twice, with and without markup.
    twice = texts and texts[0] in find(_PLAIN_TEXT)
    return Match(places, () if twice else tuple(texts[1:]), implied_by(columns.positions.keys()))


def _settle_ids(columns: _Columns, found: dict[str, list[int]]) -> None:
    """Beside a comment, a post's id and title are those of the post, which many rows share."""
    find = columns.find
    posts, works = find(_POST_IDS), find(_WORK_IDS)
    if find("rpid dmid uname"):  # to Bilibili, `mid` is the member
        found["author"] = find("mid") + found["author"]
        posts = [at for at in posts if at not in find("mid")]
    text = set(found["text"][:1])
    whole_work = found["title"] or text & set(find(_DESCRIPTION))
    if find(_COMMENT_IDS) or text & set(find(f"{_COMMENT_TEXT} {_LOOSE_COMMENT}")):
        found["original_id"] = works + posts + found["original_id"]
        found["short_id"] = found["title"] = []
    elif find("add_ts"):  # in MediaCrawler's databases, `id` only numbers the rows
        found["id"] = works + posts
    elif found["id"] and not whole_work:
        found["original_id"] += works + find("note_id")
    else:
        found["id"] += posts + (works if whole_work else []) + found["short_id"]
        found["original_id"] += [] if whole_work else works
    if found["id"]:
        found["serial_id"] = []


def match_names(names: Sequence[str], chosen: Mapping[str, str]) -> Match:
    """Find each role among `names`. `chosen` gives the user's own name for some roles.

    >>> dict(match_names(["note_id", "comment_id", "Content"], {}).places)
    {'text': 2, 'id': 1, 'original_id': 0}
    """
    # The cache holds its keys, so it takes only the small ones.
    small = len(names) < 200 and sum(map(len, names)) < 4_000
    return (_match if small else _match.__wrapped__)(tuple(names), tuple(chosen.items()))


def reply_places(names: Sequence[str]) -> Mapping[str, int]:
    """The roles of a second post in the same row, which answers the first.

    >>> reply_places(["评论人", "评论内容", "二级评论人", "二级评论内容"])["text"]
    3
    """
    rests = [_REPLY_PREFIX.subn("", plain(name)) for name in names]
    places: dict[str, int] = {}
    for stem in ("", "评论"):
        # A bare 回复 or `reply` is most often a count.
        renamed = [stem + rest if cut and rest else "" for rest, cut in rests]
        places |= match_names(renamed, {}).places
    if bare := [at for at, name in enumerate(names) if plain(name) in ("二级评论", "子评论")]:
        places.setdefault("text", bare[0])
    return places if "text" in places else {}
