"""An invented event with a known story, for the briefing's tests.

A concert is looked forward to for a day. At 20:00 on the next it is called off, and people blame
the promoter and ask for their money. A paid chorus praised the singer on the first afternoon.
"""

import random
from functools import cache

import polars as pl

from tests.building import NOON, engine_for, frame, post
from weanstream.briefing import Corpus, analyse
from weanstream.runtime.replay import replay
from weanstream.settings import DAY, HOUR, MINUTE, SECOND

EVENT = "青禾演唱会"
CANCELLED = NOON + DAY + 8 * HOUR
CHORUS = NOON + 3 * HOUR

EAGER = (
    "终于抢到门票了，好开心[哈哈]",
    "周子墨的新歌太好听了，好喜欢[心]",
    "明天就能见到周子墨，好开心[哈哈]",
    "舞台已经搭好了，太期待了[心]",
)
ANGRY = (
    "主办方太无耻了，必须退票[怒]",
    "主办方就是骗子，太无耻了[怒]",
    "这样欺骗观众，主办方真恶心[怒]",
    "周子墨真的很棒，我爱你[心]。主办方是垃圾骗子，滚[怒]",
)
DEFENDING = ("黑子别再造谣抹黑了，真恶心[怒]", "造谣的黑子闭嘴，抹黑的都滚[怒]")
ASIDES = "地铁 奶茶 宿舍 考试 加班 下雨 外卖 机票 酒店 妈妈 同桌 假期 工资 手机 耳机 晚饭".split()  # noqa: SIM905
PRAISE = [
    f"{wish}周子墨在青禾体育场{what}"
    for wish in ("祝", "希望", "期待")
    for what in ("演出顺利", "玩得开心", "创造历史", "留下回忆", "大放异彩", "收获掌声")
]
NOTICE = "公告：因设备故障，今晚的演唱会取消，请观众有序离场。"


def story():
    rng = random.Random(7)

    def said(texts):
        return f"{''.join(rng.sample(ASIDES, 2))} {rng.choice(texts)}"

    def region():
        return rng.choice(["广东", "四川"])

    posts = [
        post(f"eager{n}", said(EAGER), NOON + n * 6 * MINUTE, EVENT, region=region())
        for n in range(320)
    ]
    posts += [
        post(f"paid{n}", f"{text}[心]", CHORUS + n * SECOND, EVENT, author_name=f"小号{n}")
        for n, text in enumerate(PRAISE)
    ]
    link = "https://example.com/notice"
    posts.append(post("notice", NOTICE, CANCELLED, EVENT, author_name="青禾票务", url=link))
    for n in range(240):
        text = said(DEFENDING if n % 4 == 0 else ANGRY)
        thread = {"parent_id": "notice"} if n % 2 else {}
        time = CANCELLED + (n + 1) * 2 * MINUTE
        posts.append(post(f"angry{n}", text, time, EVENT, region=region(), **thread))
    return posts


def corpus_of(posts, method="adaptive"):
    engine = engine_for(method)
    scored = pl.concat(step.posts for step in replay(engine, frame(posts)))
    return Corpus.of_posts(EVENT, scored, engine.model, engine.windows.window)


def findings_of(posts, method="adaptive"):
    corpus = corpus_of(posts, method)
    return corpus, analyse(corpus, engine_for(method).model)


@cache
def told():
    return findings_of(story())
