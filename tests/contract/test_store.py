"""One suite for both stores. A test here says what `runtime.ports.Store` promises."""

from dataclasses import replace
from unittest.mock import patch
from uuid import uuid4

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from tests.building import NOON, NOW, changes, engine_for, post
from weanstream.errors import StateError
from weanstream.network.edges import edges
from weanstream.network.graph import Graph
from weanstream.network.slices import SLICE_SIZE
from weanstream.pipeline.aggregate import SAMPLE_SIZE
from weanstream.ports import Move, Position
from weanstream.records import LABELS
from weanstream.runtime.memory_monitor import MemoryMonitor
from weanstream.runtime.refresh import Refresher
from weanstream.settings import DAY, HOUR, MINUTE, Redis
from weanstream.state import pacing
from weanstream.state.memory import MemoryStore
from weanstream.state.redis import open_store

LATER = NOW + MINUTE


@pytest.fixture(scope="module", params=["memory", "redis"])
def new_store(request):
    def build(method="adaptive"):
        if request.param == "memory":
            store = MemoryStore()
        else:
            store = open_store(Redis(request.getfixturevalue("redis_url"), group=uuid4().hex))
        store.claim(engine_for(method).layout("posts"))
        return store

    return build


@pytest.fixture
def store(new_store):
    return new_store()


def add(store, posts, now=NOW, method="adaptive"):
    assert store.commit([], changes(posts, now, method), now)


def counts(store, event="暴雨"):
    return dict(store.timelines([event]).select("start", "posts").rows())


def publish(store, now=LATER):
    windows = store.lease_windows(now, now + 10_000, 10_000)
    store.release_windows(windows, now)
    return windows


def sweep(store, before):
    while store.sweep(before):
        pass


def refresh(store, now=LATER):
    return Refresher(store, engine_for(), MemoryMonitor()).step(now)


def test_another_layout_is_refused_by_name(store):
    layout = engine_for().layout("posts")
    store.claim(layout)
    with pytest.raises(StateError, match=r"window 5m \(this run has 1h\)"):
        store.claim(replace(layout, window=HOUR))
    assert store.layout() == layout


def test_a_batch_moves_its_positions_and_cannot_be_applied_twice(store):
    moves = [Move(0, None, Position("t", 7)), Move(3, None, Position("t", 2**60))]
    assert store.commit(moves, changes([post(1)]), NOW)
    assert not store.commit(moves, changes([post(2)]), NOW)
    assert store.positions() == {0: Position("t", 7), 3: Position("t", 2**60)}
    assert store.seen(["1", "2"]) == [True, False]
    assert counts(store) == {NOON: 1}


def test_one_known_id_refuses_the_whole_batch(store):
    add(store, [post(1)])
    again = changes([post(2), post(1, time=NOON + DAY, event="other")])
    assert not store.commit([Move(0, None, Position("t", 1))], again, NOW)
    assert (store.positions(), store.seen(["2"]), counts(store)) == ({}, [False], {NOON: 1})


def test_a_batch_is_refused_if_an_id_it_left_out_as_counted_is_not(store):
    add(store, [post(1)])
    assert not store.commit([], changes([post(2)]), NOW, repeats=["1", "lost"])
    assert store.commit([], changes([post(2)]), NOW, repeats=["1", "1"])


def test_a_batch_of_thousands_of_ids_and_windows_is_kept_and_expired_whole(store):
    ids = [str(number) for number in range(4_500)]
    add(store, [post(each, "", event=f"e{int(each) % 2_500}") for each in ids])
    asked = [each for known in ids for each in (known, f"no{known}")]
    assert store.seen(asked) == [True, False] * len(ids)
    windows = publish(store)
    assert (len(windows), windows["posts"].sum()) == (2_500, 4_500)
    sweep(store, LATER)
    assert not any(store.seen(ids))


def test_thousands_of_one_events_windows_are_added_to_and_published(store):
    starts = [NOON - n * 5 * MINUTE for n in range(4_500)]
    for batch in "ab":
        add(store, [post(f"{batch}{start}", batch, start) for start in starts])
    assert dict(publish(store).select("start", "posts").rows()) == dict.fromkeys(starts, 2)
    assert publish(store, LATER + HOUR).is_empty()
    assert store.samples({"暴雨": starts})["text"].to_list() == ["a", "b"] * len(starts)


def test_a_batch_of_no_posts_still_moves(store):
    assert store.commit([Move(0, None, Position("t", 1))], changes([]), NOW)
    assert store.positions() == {0: Position("t", 1)}


def test_totals_add_up_and_leave_spam_out_of_the_sums(store):
    add(store, [post(1), post(2, "招聘兼职打字员，日结，加微信 abc12345 私聊")])
    add(store, [post(3, event=["暴雨", "大桥"]), post(4, time=NOON - 1)])
    window = store.timelines(["暴雨"]).row(-1, named=True)
    assert (window["start"], window["posts"], window["spam"]) == (NOON, 3, 1)
    assert sum(window[label] for label in LABELS) == pytest.approx(2)
    assert counts(store, "大桥") == {NOON: 1}
    assert store.samples({"暴雨": [NOON, 0]})["id"].to_list() == ["1", "3"]
    both = store.samples({"大桥": [0, NOON], "暴雨": [NOON - 300_000], "无": [NOON], "空": []})
    assert both.select("event", "id").rows() == [("暴雨", "4"), ("大桥", "3")]


def test_a_window_is_leased_to_one_worker_until_the_lease_ends(store):
    add(store, [post(1)])
    assert store.lease_windows(NOW, LATER, 10).is_empty()
    assert store.lease_windows(NOW + pacing.PUBLISH_DELAY, LATER, 10)["posts"].to_list() == [1]
    assert store.lease_windows(LATER - 1, LATER, 10).is_empty()
    assert len(publish(store)) == 1
    assert publish(store, LATER + DAY).is_empty()


def test_a_window_that_changes_while_leased_keeps_its_mark(store):
    add(store, [post(1)])
    leased = store.lease_windows(LATER, LATER + HOUR, 10)
    add(store, [post(2)], LATER)
    store.release_windows(leased, LATER)
    assert publish(store, LATER + MINUTE)["posts"].to_list() == [2]


def test_an_edge_grows_and_leaves_with_its_window(new_store):
    store = new_store("paper")
    tear = engine_for("paper").model.reader.emoticons.sums(pl.Series([["[泪]"]]))[0, 3]

    def sadness():
        found = edges(Graph.of(store.network_rows(["暴雨"]))).filter(a="大桥", b="暴雨")
        return found["sad"].sum()

    for number, (hours, weight) in enumerate([(0, 1), (2, 2), (-1, 3), (-30, 3)]):
        add(store, [post(number, time=NOON + hours * HOUR)], method="paper")
        assert sadness() == pytest.approx(weight * tear, abs=0.01)
    for hours, weight in [(24, 1), (26, 0)]:
        add(store, [post(hours, "天晴了", NOON + hours * HOUR)], method="paper")
        assert sadness() == pytest.approx(weight * tear, abs=0.01)


def test_a_post_dated_2099_disturbs_nothing_else(store):
    far = 4_070_880_000_000
    add(store, [post(1), post(2, event="大桥", time=NOON + HOUR)])
    add(store, [post(3, time=far)])
    assert counts(store) == {NOON: 1, far: 1}
    assert len(store.network_rows(["暴雨"])) == 1
    assert store.events() == ["大桥", "暴雨"]
    assert store.timelines(["暴雨"], last=3)["start"].to_list() == [NOON]


def test_large_slices_and_windows_keep_the_same_sample_in_any_order(new_store):
    posts = [post(number, f"第{number}条 暴雨 大桥") for number in range(3 * SLICE_SIZE)]
    whole, pieces = new_store(), new_store()
    add(whole, posts)
    for first in reversed(range(0, len(posts), 1000)):
        add(pieces, posts[first : first + 1000])
    assert_frame_equal(whole.samples({"暴雨": [NOON]}), pieces.samples({"暴雨": [NOON]}))
    assert len(pieces.samples({"暴雨": [NOON]})) == pytest.approx(SAMPLE_SIZE, rel=0.25)
    rows = pieces.network_rows(["暴雨"])
    assert len(rows) == len(whole.network_rows(["暴雨"])) == pytest.approx(SLICE_SIZE, rel=0.1)
    assert rows["stands_for"].sum() == pytest.approx(len(posts), rel=0.1)


def test_a_refresh_stores_words_and_edges_once(store):
    add(store, [post(1), post(2, "[心]", event="无字")])
    assert store.versions(["暴雨"]) == [""]
    assert not refresh(store, NOW)
    assert refresh(store)
    assert not refresh(store, LATER + DAY)
    words = store.words(["暴雨", "无字", "unknown"])
    assert {("暴雨", ""), ("暴雨", "大桥"), ("无字", "")} <= set(
        words.select("event", "word").rows()
    )
    assert words.filter(word="大桥")["sad"].item() > 0.3
    assert ("大桥", "暴雨") in store.edges("暴雨").select("a", "b").rows()


def test_a_late_refresh_cannot_overwrite_a_newer_one(store):
    add(store, [post(1)])
    stale = store.lease_refreshes(LATER, LATER + 1, 100)
    assert store.lease_refreshes(LATER, LATER + 1, 100) == []
    assert refresh(store, LATER + 1)
    version, words = store.versions(["暴雨"]), store.words(["暴雨"])
    store.finish_refreshes(stale, words.clear(), store.edges("暴雨").clear(), LATER + 2)
    assert (store.versions(["暴雨"]), len(store.words(["暴雨"]))) == (version, len(words))


def test_posts_that_arrive_during_a_refresh_get_another(store):
    add(store, [post(1)])
    leases = store.lease_refreshes(LATER, LATER + DAY, 100)
    add(store, [post(2)], LATER)
    assert store.lease_refreshes(LATER + MINUTE, LATER + DAY, 100) == []
    store.finish_refreshes(leases, store.words([]), store.edges("none"), LATER)
    assert [lease.grown for lease in store.lease_refreshes(LATER + MINUTE, NOW + DAY, 100)] == [1]


def test_a_large_network_is_extended_between_whole_solves(store):
    def added(now):
        """Runs the refresh that is due, and says how many rows it extended the network by."""
        leases, lease = [], store.lease_refreshes
        with patch.object(store, "lease_refreshes", lambda *a: leases.extend(lease(*a)) or leases):
            assert refresh(store, now)
        return leases[0].added and leases[0].added.count(b"\n")

    words = engine_for().model.reader.thesaurus.table["word"]
    add(store, [post(n, f"大桥，{words[n]}，{words[n + 1]}") for n in range(1500)])
    assert added(LATER) is None
    add(store, [post(f"new{n}", "大桥通车") for n in range(15)], LATER)
    assert added(LATER + MINUTE) == 15
    extended = store.words(["暴雨"]).sort("word")
    assert "通车" in extended["word"]
    assert added(LATER + 2 * MINUTE) is None
    solved = store.words(["暴雨"]).sort("word")
    assert_frame_equal(extended.drop("posts"), solved.drop("posts"), abs_tol=0.02)
    assert not refresh(store, LATER + DAY)

    add(store, [post(f"many{n}") for n in range(400)], LATER + DAY)
    assert added(LATER + 2 * DAY) is None


def test_a_window_expires_whole_after_its_last_arrival(store):
    add(store, [post(1), post(2, event="大桥"), post(3, time=NOON + HOUR)])
    add(store, [post(4, time=NOON + HOUR)], LATER)
    publish(store, LATER + MINUTE)
    sweep(store, NOW)
    assert store.seen(list("1234")) == [True] * 4
    sweep(store, NOW + 1)
    assert store.seen(list("1234")) == [False, False, True, True]
    assert (counts(store), store.events()) == ({NOON + HOUR: 2}, ["暴雨"])
    add(store, [post(1)], LATER)
    assert counts(store)[NOON] == 1


def test_an_unpublished_window_does_not_expire(store):
    add(store, [post(1)])
    sweep(store, NOW + DAY)
    assert publish(store, NOW + DAY)["posts"].to_list() == [1]


def test_events_are_ranked_by_recent_volume_and_negative_posts(store):
    add(store, [post(f"a{n}", time=NOON - DAY, event="old") for n in range(50)])
    add(store, [post(f"b{n}", "明天九点开会", event="calm") for n in range(3)])
    for number in range(3):
        add(store, [post(number, "太让人愤怒了[怒]", event="angry")])
    assert (store.events(), store.events(1)) == (["angry", "calm", "old"], ["angry"])


def test_facets_are_bounded_and_lose_no_post(store):
    add(store, [post(n, platform=f"a:{n}") for n in range(100)] + [post("x")])
    facets = store.facets("暴雨")
    assert (len(facets), facets["posts"].sum()) == (pacing.MAX_FACETS + 1, 100)


def test_alert_state_and_its_letters_are_written_together_or_not_at_all(store):
    add(store, [post(1)])
    assert store.swap_alert_state("暴雨", None, b"one", [b"z", b"a"], NOW)
    assert not store.swap_alert_state("暴雨", None, b"two", [b"lost"], NOW)
    assert store.alert_states() == store.alert_states(["暴雨", "other"]) == {"暴雨": b"one"}
    assert store.lease_letters(NOW, LATER, 10) == [b"z", b"a"]
    assert store.lease_letters(NOW, LATER, 10) == []
    store.settle_letter(b"z", None)
    store.settle_letter(b"a", NOW + 5)
    assert store.lease_letters(NOW + 5, LATER, 10) == [b"a"]


def test_a_turn_is_taken_once(store):
    assert [store.take_turn("a", now, now + 10) for now in (0, 9, 10)] == [True, False, True]
    assert store.take_turn("b", 10, 20)


@settings(max_examples=15)
@given(
    names=st.lists(st.text(':{}*"\\\n\t\0 1a暴', min_size=1), min_size=2, max_size=4, unique=True)
)
def test_any_name_is_only_a_name(new_store, names):
    store = new_store()
    add(store, [post(name, f"暴雨{name}大桥", event=name) for name in names])
    assert sorted(publish(store)["event"]) == sorted(store.events()) == sorted(names)
    assert refresh(store)
    for name in names:
        assert store.samples({name: [NOON]}).select("id", "text").rows() == [
            (name, f"暴雨{name}大桥")
        ]
        assert "大桥" in store.words([name])["word"]
