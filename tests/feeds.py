"""An invented raw feed: chatter, and news that people tell in their own words."""

import random

from tests.building import NOON, post
from weanstream.settings import SECOND

_CHATTER = (
    ["今天", "昨天", "刚才", "周末", "晚上", "最近", "早上", "下班"],
    ["我", "朋友", "妈妈", "同学", "大家", "我们"],
    ["想吃", "喜欢", "看到", "买了", "觉得", "不想"],
    ["好吃的", "这个电影", "衣服", "手机", "照片", "工作", "什么东西"],
    ["哈哈", "真的", "[哈哈]", "加油", "太好了", "不错", ""],
)
QUAKE = (
    ["", "听说", "刚刚", "天哪，", "求证：", "新闻说"],
    ["岚屿地震了", "岚屿地震", "岚屿又地震", "地震，在岚屿", "岚屿这次地震"],
    ["，震感很强", "，余震不断", "，救援队到了", "，房子在晃", "，震源很浅", ""],
    ["，希望平安", "，好害怕", "[蜡烛]", "，愿大家没事", "！"],
)
LEAK = (
    ["", "听说", "注意，", "真的假的，"],
    ["枫桥化工厂泄漏", "枫桥那家化工厂", "化工厂泄漏，就在枫桥", "枫桥的氯气泄漏"],
    ["，氯气很呛", "，居民在疏散", "，环保局来了", "，气味刺鼻", ""],
    ["，太气人了", "[怒]", "，必须追责", "。"],
)


def _posts(prefix, parts, count, start, every, hashtags=()):
    chance = random.Random(prefix)
    return [
        post(
            f"{prefix}{n}",
            (f"#{hashtags[n % len(hashtags)]}#" if hashtags else "")
            + "".join(chance.choice(choices) for choices in parts),
            start + n * every,
            None,
        )
        for n in range(count)
    ]


def chatter(count, start=NOON, every=SECOND, prefix="c"):
    return _posts(prefix, _CHATTER, count, start, every)


def news(prefix, parts, count, start=NOON, every=3 * SECOND, hashtags=()):
    return _posts(prefix, parts, count, start, every, hashtags)


def replies(root, count, start=NOON + SECOND, prefix=None):
    found = chatter(count, start, prefix=prefix or f"{root}-")
    return [each | {"root_id": root, "parent_id": root} for each in found]
