"""An alert as lines of plain text, the most important first, since a long one is cut at its end."""

import re

from weanstream.alerts import Alert
from weanstream.watchlist import Language

_WORDING = {
    "zh": {
        "firing": "【告警】",
        "calm": "【解除】",
        "quiet": "【静默】",
        "rise": "{event}：{emotion}上升",
        "negative": "{event}：负面情绪为主",
        "surge": "{event}：讨论量激增",
        "story": "新事件：{event}",
        "story figures": "刚出现即有 {posts} 条；{emotion}占 {share:.0%}",
        "story calm note": "已不再是新事件，此后按常规告警",
        "rise figures": "{emotion}占 {share:.0%}，基线 {baseline:.0%}，共 {posts} 条",
        "negative figures": "{emotion}占 {share:.0%}，共 {posts} 条",
        "surge figures": "共 {posts} 条，平时 {usual:.0f} 条；{emotion}占 {share:.0%}",
        "calm note": "已回落",
        "surge calm note": "讨论量已趋稳",
        "quiet note": "新帖太少，无法继续判断，不代表情绪已回落。以下为最后的数字",
        "time": "{start} 至 {end}（北京时间）",
        "since": "，自 {since} 起",
        "words": "关键词：",
        "comma": "、",
        "love": "喜爱",
        "joy": "喜悦",
        "anger": "愤怒",
        "sad": "悲伤",
        "fear": "恐惧",
        "surprise": "惊讶",
    },
    "en": {
        "firing": "FIRING: ",
        "calm": "RESOLVED: ",
        "quiet": "SILENT: ",
        "rise": "rising {emotion} on {event}",
        "negative": "mostly negative posts on {event}",
        "surge": "a surge of posts on {event}",
        "story": "a new story, {event}",
        "story figures": "{posts} posts at its start; {share:.0%} {emotion}",
        "story calm note": "It is no longer new. The other alerts go on watching it.",
        "rise figures": "{share:.0%} {emotion} in {posts} posts, against {baseline:.0%} before",
        "negative figures": "{share:.0%} {emotion} in {posts} posts",
        "surge figures": "{posts} posts, where {usual:.0f} is usual; {share:.0%} {emotion}",
        "calm note": "It has fallen back.",
        "surge calm note": "The surge is over.",
        "quiet note": "Too few new posts to tell whether it fell. These are its last figures.",
        "time": "{start} to {end}, Beijing time",
        "since": "; since {since}",
        "words": "Words: ",
        "comma": ", ",
        "sad": "sadness",
    },
}

_EVENT_LENGTH = 100
_FULL_WIDTH = 0xFEE0
# What chat services read as a mention, a tag, a link or emphasis has a full-width twin.
_MARKUP = re.compile(r"""[@<>&*_~`|\\"]|(?<=\])\(|:(?=//)""")
_UNSEEN = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")


def inert(text: str) -> str:
    """A user's text on one line, in which no service finds a mention or markup.

    >>> inert('<at user_id="all">\\n@所有人 [怒] [看](http://a)')
    '＜at user＿id=＂all＂＞ ＠所有人 [怒] [看]（http：//a)'
    """
    return _MARKUP.sub(lambda mark: chr(ord(mark[0]) + _FULL_WIDTH), _UNSEEN.sub(" ", text)).strip()


def cut(text: str, limit: int) -> str:
    """At most `limit` bytes of UTF-8, in whole characters.

    >>> cut("停水三天了", 11)
    '停水…'
    """
    encoded = text.encode()
    if len(encoded) <= limit:
        return text
    return encoded[: limit - len("…".encode())].decode(errors="ignore") + "…"


def figures(alert: Alert, language: Language) -> str:
    """What was measured, in the terms of the alert's kind."""
    wording = _WORDING[language]
    return wording[f"{alert.kind} figures"].format(
        emotion=wording.get(alert.emotion, alert.emotion),
        share=alert.share,
        baseline=alert.baseline,
        posts=alert.posts,
        usual=alert.usual_posts,
    )


def compose(alert: Alert, language: Language) -> list[str]:
    """The first line is the title. One names weanstream, for robots that insist on a keyword."""
    wording, event = _WORDING[language], inert(alert.event)
    title = wording[alert.kind].format(
        event=event if len(event) <= _EVENT_LENGTH else event[:_EVENT_LENGTH] + "…",
        emotion=wording.get(alert.emotion, alert.emotion),
    )
    lines = [wording[alert.cause or "firing"] + title]
    if alert.cause:
        lines.append(
            wording.get(f"{alert.kind} {alert.cause} note") or wording[f"{alert.cause} note"]
        )
    times = (alert.since, alert.window_start, alert.window_end)
    since, start, end = (time[:16].replace("T", " ") for time in times)
    since, end = (time.removeprefix(start[:11]) for time in (since, end))
    lines.append(figures(alert, language))
    lines.append("weanstream · " + wording["time"].format(start=start, end=end))
    if not alert.cause and alert.since < alert.window_start:
        lines[-1] += wording["since"].format(since=since)
    if gained := [inert(word.word) for word in alert.words if word.shift > 0]:
        lines.append(wording["words"] + wording["comma"].join(gained))
    return lines + [f"· {inert(sample.text)}" for sample in alert.samples]
