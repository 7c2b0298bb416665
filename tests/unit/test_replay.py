import random

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from tests.building import NOON, engine_for, frame, post
from weanstream.pipeline.engine import Engine
from weanstream.records import LABELS
from weanstream.runtime import replay as replaying
from weanstream.settings import DAY, HOUR, MINUTE, Windows
from weanstream.watchlist import parse_watchlist

TEXTS = [
    "暴雨冲垮了大桥[泪]",
    "救援队加油[心]",
    "大桥质量太差，气死我了",
    "",
    "明天九点开会",
    "[哈哈]",
]
METHODS = ["adaptive", "prior", "paper", "lexicon"]


def run(posts, engine=None):
    engine = engine or engine_for()
    steps = list(replaying.replay(engine, frame(posts)))
    return (
        pl.concat(engine.post_records(step.posts) for step in steps),
        pl.concat(engine.event_records(step.windows) for step in steps),
    )


def invented(seed, count=200):
    chance = random.Random(seed)
    return [
        post(
            number,
            chance.choice(TEXTS),
            chance.choice(
                [None, NOON + chance.randrange(3 * HOUR), NOON + chance.randrange(3 * DAY)]
            ),
            chance.choice(["暴雨", ["暴雨", "大桥"], None]),
        )
        for number in range(count)
    ]


@pytest.mark.parametrize("method", METHODS)
def test_every_post_has_a_record_and_every_window_is_its_posts_sum(method):
    posts, windows = run(invented(0), engine_for(method))
    assert posts["id"].n_unique() == len(posts) == 200
    members = posts.explode("events").unnest("emotions")
    sums = windows.unnest("emotions").group_by("event").agg(pl.col(*LABELS, "posts").sum())
    expected = members.group_by(event="events").agg(pl.col(LABELS).sum(), posts=pl.len())
    assert_frame_equal(sums, expected, check_row_order=False, check_dtypes=False, abs_tol=0.01)
    assert windows["shares"].struct.unnest().sum_horizontal().to_list() == pytest.approx(
        [1] * len(windows)
    )
    if method in {"adaptive", "prior"}:
        assert members.select(LABELS).sum_horizontal().to_list() == pytest.approx(
            [1] * len(members)
        )


@settings(max_examples=5)
@given(st.randoms())
def test_row_order_changes_nothing(chance):
    posts = invented(1, 60)
    for found, expected in zip(run(chance.sample(posts, len(posts))), run(posts), strict=True):
        assert_frame_equal(found, expected, check_exact=True)


def test_a_window_cut_by_slabs_is_printed_once_and_whole(monkeypatch):
    columns = ["event", "window_start", "posts"]
    whole = run(invented(2))[1].select(columns)
    monkeypatch.setattr(replaying, "BATCH_BYTES", 1500)
    assert_frame_equal(run(invented(2))[1].select(columns), whole)


def test_a_network_reaches_back_a_day_and_no_further(monkeypatch):
    monkeypatch.setattr(replaying, "BATCH_BYTES", 50)
    later = [post(hours, "暴雨，大桥", NOON + hours * HOUR) for hours in (12, 25)]
    posts, _ = run([post(0), *later], engine_for("paper"))
    assert posts["label"].to_list() == ["sad", "sad", "neutral"]


@pytest.mark.parametrize(
    ("length", "start", "end"),
    [(5 * MINUTE, "01T07:55", "01T08:00"), (DAY, "01T00:00", "02T00:00")],
)
def test_windows_align_to_beijing_midnight(length, start, end):
    engine = Engine(engine_for().model, Windows(window=length))
    _, windows = run([post(1, time=NOON - 4 * HOUR - 1)], engine)
    expected = tuple(f"2024-07-{each}:00+08:00" for each in (start, end))
    assert windows.select("window_start", "window_end").rows() == [expected]


def test_events_come_from_the_field_then_rules_then_hashtags():
    rules = [
        {"name": "停水", "any": ["停水", "断水"], "none": ["演练"]},
        {"name": "青禾停水", "all": ["青禾", "停水"]},
    ]
    by_hashtag = Windows(events="hashtags")
    engine = Engine(engine_for().model, by_hashtag, parse_watchlist({"watch": rules}))
    cases = [
        ("青禾停水 #话题#", "指定", ["指定"]),
        ("青禾停水 #话题#", None, ["停水", "青禾停水"]),
        ("又斷水了", None, ["停水"]),
        ("停水演练 #甲乙##丙丁# #甲乙#", None, ["甲乙", "丙丁"]),
        ("没有话题", [], ["_other"]),
    ]
    posts, _ = run([post(n, text, event=event) for n, (text, event, _) in enumerate(cases)], engine)
    assert posts["events"].to_list() == [expected for *_, expected in cases]
