"""Invented windows, posts and alerts for the tests of alerting."""

import json
from pathlib import Path

import jsonschema
import msgspec

from weanstream.alerts import Alert
from weanstream.alerts.explain import SamplePost, WordShift
from weanstream.settings import MINUTE

START = 1_719_835_200_000  # 2024-07-01 20:00 in Beijing
WINDOW = 5 * MINUTE

ANGRY = (
    "物业太可恶了，停水三天都没人管，气死我了",
    "气死我了，打了十个电话没有一个人接[怒]",
    "收钱的时候倒是积极，真是无耻",
    "这种态度太让人愤怒了，必须追责",
    "一群混蛋，把业主当傻子耍[怒]",
)
CALM = (
    "明天上午九点在社区开会",
    "小区东门的公交站改到了路口",
    "今天真开心，花园里的花都开了",
    "谢谢志愿者，你们太棒了",
    "周六上午检修二号楼的电梯",
    "哈哈哈，楼下的猫太好玩了",
    "快递柜在北门左手边",
)

_SCHEMA = json.loads((Path(__file__).parents[1] / "docs/schemas/alert.json").read_text("utf-8"))


def check_record(record):
    jsonschema.validate(record, _SCHEMA)


def texts(posts, angry):
    """So many posts, of which `angry` are angry."""
    return [ANGRY[i % len(ANGRY)] if i < angry else CALM[i % len(CALM)] for i in range(posts)]


def an_alert(**changes):
    alert = Alert(
        id="0" * 20,
        event="青禾镇停水",
        kind="rise",
        emotion="anger",
        state="firing",
        window_start="2024-07-01T20:05:00+08:00",
        window_end="2024-07-01T20:10:00+08:00",
        since="2024-07-01T20:00:00+08:00",
        share=0.41,
        baseline=0.12,
        posts=60,
        usual_posts=58.5,
        words=(WordShift("气死", 0.08), WordShift("无耻", 0.05), WordShift("吵", -0.01)),
        samples=(SamplePost("1", "2024-07-01T20:06:00+08:00", ANGRY[0]),),
    )
    return msgspec.structs.replace(alert, **changes)
