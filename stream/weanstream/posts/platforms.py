"""Which platform a format comes from, by the names of its fields or of its folder."""

from collections.abc import Set

# Commas part the sets of names. The first set that is all present decides.
# Names are as `names.plain` leaves them.
_FORMATS = (
    ("抖音", "awemeid, diggcount, 抖音号"),
    ("快手", "viewdcount, videoplayurl"),
    ("B站", "rpid, dmid, bvid, dynamicid, videoid videotype, videoid parentcommentid"),
    ("B站", "articleid lastmodifyts, 弹幕内容"),
    ("快手", "videoid commentid lastmodifyts"),
    ("知乎", "contentid contenttype, voteupcount"),
    ("贴吧", "tiebaname, noteid desc publishtime"),
    ("微博", "mblogid, attitudescount, retweetedstatus, noteid createdatetime, publishtool"),
    (
        "微博",
        "commentuser likecounts, rootid floornumber, 微博正文, 微博内容, 微博id, 头条文章url",
    ),
    ("小红书", "noteid desc, noteid commentid, noteid userinfo, 笔记内容, 笔记标题, 笔记id"),
)
_SIGNATURES = [
    (platform, frozenset(names.split()))
    for platform, signatures in _FORMATS
    for names in signatures.split(",")
]

PLATFORMS = frozenset(platform for platform, _ in _SIGNATURES)
FOLDERS = {"douyin": "抖音", "kuaishou": "快手", "zhihu": "知乎", "tieba": "贴吧", "weibo": "微博"}
FOLDERS |= {"bili": "B站", "bilibili": "B站", "xhs": "小红书", "xiaohongshu": "小红书"}
"""MediaCrawler writes to `data/<folder>/<format>/`."""

# Bilibili numbers its videos, articles and dynamics each from 1, and writes the first two so.
BILIBILI = "B站"
_PREFIXES = {"videoid": "av", "oid": "av", "articleid": "cv"}


def implied_by(names: Set[str]) -> dict[str, str]:
    """
    >>> implied_by({"videoid", "videotype", "title"})
    {'format': 'B站', 'id_prefix': 'av'}
    """
    platform = next((platform for platform, needed in _SIGNATURES if needed <= names), None)
    prefixes = [prefix for name, prefix in _PREFIXES.items() if name in names]
    implied = {"format": platform, "id_prefix": prefixes[0] if prefixes else None}
    return {role: value for role, value in implied.items() if value}
