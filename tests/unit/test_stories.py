import random
from collections import Counter

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.building import NOON, engine_for, frame, post
from tests.feeds import LEAK, QUAKE, chatter, news, replies
from weanstream.errors import StateError
from weanstream.pipeline.engine import Engine
from weanstream.pipeline.stories import assign_file, background
from weanstream.runtime.replay import replay
from weanstream.settings import DAY, HOUR, MINUTE, Windows
from weanstream.stories.catalog import Catalog
from weanstream.stories.documents import plain
from weanstream.stories.terms import Background, occurrences, spell
from weanstream.stories.window import learn_pool
from weanstream.training.background import fit_background
from weanstream.training.evaluate.stories import story_scores
from weanstream.watchlist import parse_watchlist

ROOT = "【岚屿发生6级地震】记者获悉，今天上午岚屿县发生地震，震源深度十公里，救援队正赶往震中。"


def events_of(posts, events="stories", config=None):
    engine = Engine(engine_for().model, Windows(events=events), parse_watchlist(config or {}))
    assigned, _ = assign_file(frame(posts), engine.assigner)
    return {id: (found or ["_other"])[0] for id, found in assigned.select("id", "events").rows()}


def counts(events, prefix):
    return Counter(event for id, event in events.items() if id.startswith(prefix))


def test_bursts_with_no_hashtag_become_stories_named_by_their_words():
    events = events_of(chatter(600) + news("q", QUAKE, 60) + news("l", LEAK, 60))
    assert counts(events, "q") == {"岚屿地震": 60}
    ((leak, posts),) = counts(events, "l").items()
    assert ("枫桥" in leak, posts) == (True, 60)
    assert counts(events, "c") == {"_other": 600}


def test_a_burst_is_found_from_its_first_posts_in_a_busy_feed():
    letters, chance = [chr(code) for code in range(0x3400, 0x4C00)], random.Random(0)
    busy = [
        post(f"c{n}", "".join(chance.choices(letters, k=200)), NOON + n * 200, None)
        for n in range(5_000)
    ]
    events = events_of(busy + news("q", QUAKE, 28, NOON + 700_000, every=1_000))
    assert counts(events, "q") == {"岚屿地震": 28}


def test_hashtags_about_one_matter_merge_and_draw_in_untagged_posts():
    tagged = news("q", QUAKE, 45, hashtags=["岚屿地震", "岚屿地震", "为岚屿祈福"])
    other = news("l", LEAK, 30, hashtags=["枫桥化工厂泄漏"])
    events = events_of(chatter(500) + tagged + other + news("u", QUAKE, 10))
    assert counts(events, "q") + counts(events, "u") == {"岚屿地震": 55}
    assert counts(events, "l") == {"枫桥化工厂泄漏": 30}


def test_a_thread_follows_its_root_and_a_repost_the_text_that_it_quotes():
    quoting = [each | {"text": f"{each['text']}//@甲:{ROOT}"} for each in chatter(9, prefix="p")]
    motto = post("m", "愿你成为自己想成为的人，永远不会太迟，晚安", event=None)
    posts = [post("r", ROOT, event=None), *replies("r", 40), motto, *replies("m", 40), *quoting]
    events = events_of(posts + chatter(300))
    assert counts(events, "r") + counts(events, "p") == {"岚屿发生6级地震": 50}
    assert counts(events, "m") == {"_other": 41}


def test_threads_that_tell_of_one_event_in_different_words_are_one_story():
    texts = [
        "岚屿今天摇得厉害，我在六楼，吊灯一直晃",
        "【急寻】表弟在岚屿读书，电话打不通",
        "通往岚屿的高速封了，请私家车让出通道",
        "岚屿缺帐篷和饮用水，捐赠请联系民政局",
        "一夜没睡，岚屿的消防员还在挖",
    ]
    roots = [post(f"t{n}", text, NOON + n * HOUR, None) for n, text in enumerate(texts)]
    threads = [each for root in roots for each in replies(root["id"], 10, root["time"] + 1)]
    ((name, posts),) = counts(events_of(roots + threads + chatter(300)), "t").items()
    assert ("岚屿" in name, posts) == (True, 55)


def test_a_thread_with_no_root_goes_where_its_replies_go():
    telling = [each | {"root_id": "gone"} for each in news("q", QUAKE, 30)]
    events = events_of(telling + replies("gone", 30) + chatter(300))
    assert counts(events, "gone") == {"岚屿地震": 30}


def test_slang_adverts_and_routine_hashtags_are_no_story():
    slang = [each | {"text": each["text"] + " 叭噗叽"} for each in chatter(80, prefix="s")]
    routine = [each | {"text": "#早安#" + each["text"]} for each in chatter(40, prefix="g")]
    adverts = [post(f"a{n}", f"#岚牌面膜#全场包邮，加微信{n + 100}", event=None) for n in range(40)]
    assert set(events_of(chatter(400) + slang + routine + adverts).values()) == {"_other"}


def test_each_hashtag_of_a_small_file_is_a_story_and_a_stray_one_in_a_feed_is_not():
    texts = ["#暴雨#路都淹了", "#暴雨#地铁停了", "#演唱会#太好听了", "今天吃什么"]
    few = [post(n, text, event=None) for n, text in enumerate(texts)]
    assert list(events_of(few).values()) == ["暴雨", "暴雨", "演唱会", "_other"]
    assert set(events_of(few + chatter(600)).values()) == {"_other"}


def test_given_events_and_watch_rules_come_first():
    posts = [
        *news("q", QUAKE, 60),
        post("given", "岚屿地震，余震不断", event="别的"),
        *chatter(300),
    ]
    events = events_of(posts, config={"watch": [{"name": "余震", "any": ["余震"]}]})
    watched = {each["id"] for each in posts if "余震" in each["text"]} - {"given"}
    assert {id for id, event in events.items() if event == "余震"} == watched
    assert events["given"] == "别的"
    assert counts(events, "q")["岚屿地震"] == 60 - len(watched)


def test_by_hashtag_each_is_an_event_and_words_place_nothing():
    tagged = news("q", QUAKE, 30, hashtags=["岚屿地震", "为岚屿祈福"])
    events = events_of(tagged + news("u", QUAKE, 30), "hashtags")
    assert Counter(events.values()) == {"岚屿地震": 15, "为岚屿祈福": 15, "_other": 30}


def test_a_story_takes_no_posts_a_month_later():
    late = post("late", "岚屿的海鲜真好吃", NOON + 30 * DAY, None)
    soon = late | {"id": "soon", "time": NOON + MINUTE}
    events = events_of([*chatter(300), *news("q", QUAKE, 60), late, soon])
    assert (events["soon"], events["late"]) == ("岚屿地震", "_other")


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.integers(0, 10**6))
def test_the_order_of_rows_changes_nothing(seed):
    posts = chatter(200, every=0) + news("q", QUAKE, 40, every=0, hashtags=["岚屿", "地震"])
    posts += [*news("l", LEAK, 40), post("r", ROOT, event=None), *replies("r", 30)]
    assert events_of(random.Random(seed).sample(posts, len(posts))) == events_of(posts)


_TEXTS = st.lists(
    st.sampled_from(["#", "岚屿", "地震", "//@甲:", "a1", " ", "\n", "【", "】", "😀"])
)
_TIMES = st.sampled_from([None, -(10**12), NOON, NOON + DAY, 4 * 10**12])


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.tuples(_TEXTS, _TIMES, st.none() | st.integers(0, 12)), min_size=1, max_size=12))
def test_any_posts_each_get_one_event_with_a_name(rows):
    posts = [
        post(n, "".join(text), time, None, root_id=None if root in (None, n) else str(root))
        for n, (text, time, root) in enumerate(rows)
    ]
    events = events_of(posts)
    assert len(events) == len(posts)
    assert all(name.strip() for name in events.values())
    catalog = Catalog()
    for end in (len(posts) // 2 + 1, len(posts)):
        catalog, names = learn_pool(catalog, frame(posts[:end]), end, background())
        assert set(names.drop_nulls()) <= set(catalog.words)


def test_a_story_that_starts_fast_alerts_once_with_its_words_and_first_posts():
    fast = news("q", QUAKE, 300, every=MINUTE // 2)
    slow = news("l", LEAK, 60, every=10 * MINUTE)
    named = [each | {"events": ["命名的"]} for each in chatter(100, prefix="n")]
    steps = replay(engine_for(), frame(chatter(900, every=MINUTE) + fast + slow + named))
    fired, resolved = (a for step in steps for a in step.alerts if a.kind == "story")
    assert (fired.event, fired.posts, fired.window_start[11:16]) == ("岚屿地震", 30, "12:10")
    assert {"岚屿", "地震"} <= {word.word for word in fired.words}
    assert [sample.id for sample in fired.samples] == ["q0", "q1", "q2"]
    assert (resolved.id, resolved.state) == (fired.id, "resolved")


def test_a_story_with_no_words_still_alerts():
    posts = [post(n, "#7#[怒]", NOON + n, None) for n in range(40)]
    (alert,) = (
        a for s in replay(engine_for(), frame(posts)) for a in s.alerts if a.kind == "story"
    )
    assert (alert.event, alert.words, len(alert.samples)) == ("7", (), 1)


def test_learning_again_from_the_same_pool_keeps_the_stories():
    pool = frame(chatter(400) + news("q", QUAKE, 60) + news("l", LEAK, 40, hashtags=["枫桥泄漏"]))
    catalog, first = learn_pool(Catalog(), pool, len(pool), background())
    for _ in range(10):
        catalog, names = learn_pool(Catalog.decode(catalog.encode()), pool, 0, background())
    assert names.equals(first)
    assert not catalog.merges


def test_a_catalog_that_cannot_be_read_is_an_error():
    for stored in (b"{", b'{"format": 2}'):
        with pytest.raises(StateError):
            Catalog.decode(stored)


def test_terms_leave_out_markup_and_spell_themselves():
    rows, terms = occurrences(
        plain(pl.Series(["@甲乙 開心[哈哈] http://t.cn/x", "", "iPhone15 2024"]))
    )
    assert list(zip(rows, map(spell, terms), strict=True)) == [(0, "开心"), (2, "iphone1")]


def test_the_background_counts_a_word_of_one_event_as_rare():
    texts = [(f"岚屿{n}", "一件事") for n in range(20)] + [(f"今天{n}", None) for n in range(20)]
    fitted = fit_background(pl.DataFrame(texts, ["text", "event"], orient="row"))
    rare, common = Background.decode(fitted.encode()).of(occurrences(pl.Series(["岚屿 今天"]))[1])
    assert rare < 1e-5
    assert common == pytest.approx(20 / 22, rel=0.05)


def test_scores_against_true_events():
    rows = [("甲", "A")] * 6 + [("甲", None)] * 2 + [("乙", "A"), (None, "A"), (None, None)]
    posts = pl.DataFrame(rows, ["truth", "story"], orient="row").with_columns(text=pl.lit("文"))
    scores = story_scores(posts)
    assert (scores.found, scores.chatter_placed) == (0.5, 0.5)
    assert (scores.untagged_precision, scores.untagged_recall) == pytest.approx((6 / 8, 6 / 9))
    assert (scores.by_event[0].recall, scores.by_event[0].precision) == (0.75, 0.75)
