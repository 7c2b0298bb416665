"""What a story can begin from: a hashtag or a thread. `bursts` finds the third kind of seed."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from weanstream.stories.documents import Documents
from weanstream.stories.terms import Integers

Mask = NDArray[np.bool_]

HASHTAG_POSTS = 5
THREAD_POSTS = 30
MOST_SEEDS = 1_000
"""Of one kind in one round, since every two are compared."""

_ROUTINE = (
    r"^(?:[早午晚]安|[早晚]上好|(?:我的)?日常|生活|心情|碎碎念|随拍|自拍|转发|好运|ootd|[pv]log).{0,4}$"
    r"|每日|今日份|打卡|签到|随手拍|语录|日记$|抽奖|互粉|互关|红包$"
)
_NEWS = (
    r"【.{6,}】|[0-9]日|今[天日晨]?[早上下凌][晨午上]|记者|报道|消息|新闻|警方|官方|通报|回应|宣布|证实"
    r"|网[传曝爆]|爆料|曝光|据悉|发生|事故|身亡|死亡|去世|失联|地震|爆炸|被[捕抓拘]"
    r"|停[水电运课]|[起失大]火|火灾|暴雨|洪水|台风|[坍倒垮]塌|泄漏|中毒|[受重]伤|伤亡|遇难|救援|现场"
)


def hashtag_posts(posts: int) -> int:
    """The posts that a hashtag needs in a feed of so many. In a small one, every hashtag counts."""
    return min(HASHTAG_POSTS, 1 + posts // 100)


def hashtags(documents: Documents, fewest: int) -> pl.Series:
    """The keys of the hashtags with so many posts, but for the habits that are never news."""
    tags = documents.hashtags
    uses = tags.with_columns(posts=documents.posts[tags["document"].to_numpy()])
    counted = uses.group_by("key").agg(pl.sum("posts"))
    busiest = counted.filter(pl.col("posts") >= fewest).top_k(MOST_SEEDS, by=["posts", "key"])
    keys = busiest["key"].sort()
    return keys.filter(~keys.str.contains(_ROUTINE))


def threads(documents: Documents, free: Mask) -> Integers:
    """Documents that many posts follow, and that read as news. A joke or a motto spreads too."""
    spread = np.flatnonzero(free & (documents.posts >= THREAD_POSTS))
    spread = np.sort(spread[np.argsort(-documents.posts[spread], kind="stable")[:MOST_SEEDS]])
    return np.compress(documents.table["text"].gather(spread).str.contains(_NEWS), spread)
