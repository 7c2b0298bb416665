"""One suite for both stores. A test here says what `ports.Store` promises."""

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
from weanstream.pipeline import samples
from weanstream.pipeline.aggregate import DIMENSIONS, SAMPLE_SIZE, Dimension
from weanstream.ports import ClosedWindowsError, Document, Move, Position
from weanstream.records import COUNTED, LABELS
from weanstream.runtime.memory_monitor import MemoryMonitor
from weanstream.runtime.refresh import Refresher
from weanstream.settings import DAY, HOUR, MINUTE, Redis
from weanstream.state import policy
from weanstream.state.memory import MemoryStore
from weanstream.state.redis import connection, open_store

LATER = NOW + MINUTE


@pytest.fixture(scope="module", autouse=True)
def no_number_reaches_redis():
    """Redis 7.2.4 would write a round one as 1.7198e+12."""
    strict = """local function call(...)
      for _, each in ipairs({...}) do assert(type(each) == 'string', ...) end
      return redis.call(...)
    end"""
    plain, source = "local call = redis.call", connection.source
    assert plain in source("commit")
    with patch.object(connection, "source", lambda name: source(name).replace(plain, strict)):
        yield


@pytest.fixture(scope="module", params=["memory", "redis"])
def new_store(request):
    def build(method="adaptive"):
        if request.param == "memory":
            store = MemoryStore()
        else:
            store = open_store(Redis(request.getfixturevalue("redis_url"), group=uuid4().hex))
        store.claim(engine_for(method).fingerprint("posts"))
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


def seen(store, ids):
    known = set(store.counted(ids)["id"])
    return [each in known for each in ids]


def known(**events):
    return pl.DataFrame(list(events.items()), COUNTED, orient="row")


def sweep(store, before, totals_before=0):
    while store.sweep(before, totals_before):
        pass


def refresh(store, now=LATER):
    return Refresher(store, engine_for(), MemoryMonitor()).step(now)


def test_another_fingerprint_is_refused_by_name(store):
    fingerprint = engine_for().fingerprint("posts")
    store.claim(fingerprint)
    with pytest.raises(StateError, match=r"window 5m \(this run has 1h\)"):
        store.claim(replace(fingerprint, window=HOUR))
    assert store.fingerprint() == fingerprint


def test_a_batch_moves_its_positions_and_cannot_be_applied_twice(store):
    moves = [Move(0, None, Position("t", 7)), Move(3, None, Position("t", 2**60))]
    assert store.commit(moves, changes([post(1)]), NOW)
    assert not store.commit(moves, changes([post(2)]), NOW)
    assert store.positions() == {0: Position("t", 7), 3: Position("t", 2**60)}
    assert seen(store, ["1", "2"]) == [True, False]
    assert counts(store) == {NOON: 1}


def test_one_known_id_refuses_the_whole_batch(store):
    add(store, [post(1)])
    again = changes([post(2), post(1, time=NOON + DAY, event="other")])
    assert not store.commit([Move(0, None, Position("t", 1))], again, NOW)
    assert (store.positions(), seen(store, ["2"]), counts(store)) == ({}, [False], {NOON: 1})


def test_a_batch_is_refused_if_an_id_it_left_out_as_counted_is_not(store):
    add(store, [post("a")])
    assert not store.commit([], changes([post(2)]), NOW, known(a=["暴雨"], lost=["暴雨"]))
    assert store.commit([], changes([post(2)]), NOW, known(a=["暴雨"]))


def test_an_id_gains_an_event_only_from_one_who_knows_its_others(store):
    add(store, [post("a", event=["乙", "甲"])])
    third = changes([post("a", event="丙")])
    for wrong in (["甲"], ["甲", "丁"], ["甲", "乙", "丁"]):
        assert not store.commit([], third, NOW, known(a=wrong))
    assert store.commit([], third, NOW, known(a=["甲", "乙"]))
    assert not store.commit([], third, NOW, known(a=["甲", "乙"]))
    assert sorted(store.counted(["a"])["events"][0]) == sorted("甲乙丙")


def test_a_batch_of_thousands_of_ids_and_windows_is_kept_and_expired_whole(store):
    ids = [str(number) for number in range(4_500)]
    add(store, [post(each, "", event=f"e{int(each) % 2_500}") for each in ids])
    asked = [each for one in ids for each in (one, f"no{one}")]
    assert seen(store, asked) == [True, False] * len(ids)
    windows = publish(store)
    assert (len(windows), windows["posts"].sum()) == (2_500, 4_500)
    sweep(store, LATER)
    assert not any(seen(store, ids))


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
    assert store.lease_windows(NOW + policy.PUBLISH_DELAY, LATER, 10)["posts"].to_list() == [1]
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
    assert store.window_counts(["暴雨", "没有", "大桥"]) == [2, 0, 1]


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


def test_a_window_closes_after_its_last_arrival_and_keeps_its_totals(store):
    add(store, [post(1), post(2, event="大桥"), post(3, time=NOON + HOUR)])
    add(store, [post(4, time=NOON + HOUR)], LATER)
    assert refresh(store, LATER + MINUTE)
    sweep(store, NOW)
    assert seen(store, list("1234")) == [True] * 4
    sweep(store, NOW + 1)
    assert seen(store, list("1234")) == [False, False, True, True]
    assert (counts(store), counts(store, "大桥")) == ({NOON: 1, NOON + HOUR: 2}, {NOON: 1})
    assert store.samples({"暴雨": [NOON, NOON + HOUR]})["id"].to_list() == ["3", "4"]
    assert set(store.words(["暴雨", "大桥"])["event"]) == {"暴雨"}
    assert set(store.network_rows(["暴雨", "大桥"])["event"]) == {"暴雨"}
    sweep(store, LATER + 1)
    assert not any(seen(store, list("1234")))


@pytest.mark.parametrize("totals_before", [0, LATER])
def test_a_closed_or_expired_window_refuses_the_whole_batch(store, totals_before):
    add(store, [post(1)])
    publish(store)
    sweep(store, LATER, totals_before)
    with pytest.raises(ClosedWindowsError) as closed:
        add(store, [post(1), post(2, event="大桥"), post(3, time=NOON + HOUR)], LATER)
    assert closed.value.windows.rows() == [("暴雨", NOON)]
    assert not any(seen(store, list("123")))
    add(store, [post(2, event="大桥"), post(3, time=NOON + HOUR)], LATER)


def test_a_window_dated_ahead_does_not_shut_out_the_present_when_it_expires(store):
    add(store, [post(1, time=NOW + 999 * DAY)])
    publish(store)
    sweep(store, NOW + DAY, NOW + DAY)
    assert store.events() == []
    add(store, [post(2, time=NOW + DAY)], NOW + DAY)


def test_a_running_window_stays_open_through_a_pause(store):
    add(store, [post(1, time=NOW)])
    sweep(store, NOW + 4 * MINUTE)
    add(store, [post(2, time=NOW + 4 * MINUTE)], NOW + 4 * MINUTE)
    assert counts(store) == {NOW: 2}


def test_one_events_late_post_renews_no_other_event(store):
    add(store, [post(1, event=["暴雨", "大桥"]), post(2)])
    add(store, [post(3, event="大桥")], LATER)
    sweep(store, LATER)
    assert store.counted(list("123")).rows() == [("1", ["大桥"]), ("3", ["大桥"])]
    assert set(store.samples({"暴雨": [NOON], "大桥": [NOON]})["event"]) == {"大桥"}


def test_totals_expire_with_their_splits_once_they_are_published(store):
    add(store, [post(1, platform="甲"), post(2, platform="乙")])
    add(store, [post(3, time=NOON + HOUR, platform="乙")], LATER)
    store.swap_alert_state("暴雨", None, b"state", [], NOW, firing=True)
    sweep(store, LATER, LATER)
    assert publish(store, NOW + DAY)["posts"].to_list() == [2, 1]
    sweep(store, LATER + 1, LATER + 1)
    assert (store.events(), store.firing(), store.alert_states()) == ([], [], {})
    assert store.splits("暴雨").is_empty()


def test_events_are_ranked_by_recent_volume_and_negative_posts(store):
    add(store, [post(f"a{n}", time=NOON - DAY, event="old") for n in range(50)])
    add(store, [post(f"b{n}", "明天九点开会", event="calm") for n in range(3)])
    for number in range(3):
        add(store, [post(number, "太让人愤怒了[怒]", event="angry")])
    assert (store.events(), store.events(1)) == (["angry", "calm", "old"], ["angry"])


def test_events_are_paged_and_searched_as_they_come_and_go(store):
    add(store, [post(n, time=NOON + n * HOUR, event=f"Messi 香港 {n}") for n in range(3)])
    assert (store.event_count(), store.events(1, 1)) == (3, ["Messi 香港 1"])
    assert store.search(["香港", "MESSI"]) == (3, store.events())
    add(store, [post("new", time=NOON - DAY, event="香港[*")], LATER)
    assert store.search(["[*"]) == (1, ["香港[*"])
    publish(store)
    sweep(store, LATER, LATER)
    assert store.search(["港"]) == (1, ["香港[*"])


def test_a_search_that_matches_thousands_still_leads_with_the_trending(store):
    add(store, [post("first", "", NOON + DAY, "话题")])
    add(store, [post(n, "", event=f"话题{n}") for n in range(1_500)], LATER)
    found = store.search(["话题"])
    assert (found.total, found.events[0]) == (1_501, "话题")


def test_an_event_dated_wholly_ahead_is_listed_last(store):
    add(store, [post(1, time=NOW + DAY, event="ahead"), post(2)])
    assert store.events() == ["暴雨", "ahead"]


def test_values_are_bounded_largest_first_and_lose_no_post(store):
    add(store, [post(n, platform=f"a:{min(n, 99)}") for n in range(110)] + [post("x")])
    add(store, [post("later", time=NOON + HOUR, platform="b")], LATER)
    splits = dict(store.splits("暴雨").select("value", "posts").rows())
    assert (len(splits), sum(splits.values())) == (DIMENSIONS["platform"].limit + 1, 111)
    assert (splits["a:99"], "b" in splits) == (11, False)

    publish(store)
    sweep(store, LATER, LATER)
    add(store, [post("last", time=NOON + HOUR, platform="c")], LATER)
    assert store.splits("暴雨").select("value", "posts").rows() == [("_other", 1), ("c", 1)]


def test_a_new_dimension_is_one_entry_and_has_a_time_axis(store, monkeypatch):
    monkeypatch.setitem(DIMENSIONS, "word", Dimension("words", 10))
    add(store, [post(1, "暴雨 大桥"), post(2, "暴雨", NOON + HOUR)])
    assert store.cells("暴雨").select("start", "dimension", "value", "posts").rows() == [
        (NOON, "word", "大桥", 1),
        (NOON, "word", "暴雨", 1),
        (NOON + HOUR, "word", "暴雨", 1),
    ]
    assert len(store.cells("暴雨", [NOON + HOUR, 0])) == 1


@settings(max_examples=10)
@given(
    batches=st.lists(
        st.lists(st.tuples(st.integers(0, 3), st.sampled_from("甲乙丙")), min_size=1, max_size=5),
        min_size=1,
        max_size=4,
    ),
    cutoff=st.integers(0, 4),
)
def test_splits_cells_and_windows_agree_whatever_has_expired(new_store, batches, cutoff):
    store = new_store()
    for turn, batch in enumerate(batches):
        posts = [
            post(f"{turn}-{n}", time=NOON + hour * HOUR, platform=platform)
            for n, (hour, platform) in enumerate(batch)
        ]
        add(store, posts, NOW + turn)
    publish(store)
    sweep(store, NOW + cutoff, NOW + cutoff)
    cells, sums = store.cells("暴雨"), pl.col("posts", *LABELS).sum()
    for key, added in (("start", store.timelines(["暴雨"])), ("value", store.splits("暴雨"))):
        assert_frame_equal(*(t.group_by(key).agg(sums).sort(key) for t in (cells, added)))


def test_large_and_alerting_events_are_refreshed_first_and_starve_none(store):
    add(store, [post(n, event=f"话题{n}") for n in range(3 * policy.MAX_REFRESHES)])
    add(store, [post(f"big{n}") for n in range(1_200)] + [post("x", event="警报")], LATER)
    assert store.swap_alert_state("警报", None, b"state", [], LATER, firing=True)
    leases = store.lease_refreshes(LATER + policy.REFRESH_SOONEST, NOW + DAY, 100)
    assert [lease.event for lease in leases[:2]] == ["警报", "暴雨"]
    assert 2 < len(leases) < 20


def test_many_middling_events_do_not_crowd_out_the_smallest(store):
    middling = [f"话题{n}" for n in range(policy.MAX_REFRESHES)]
    add(store, [post(n, event=middling) for n in range(10)] + [post("x")])
    assert store.lease_refreshes(LATER, NOW + DAY, 20_000)[-1].event == "暴雨"


def test_a_stored_sample_may_have_more_or_fewer_fields_than_its_reader(store):
    add(store, [post(1)])
    with patch.dict(samples._POST, {"a_later_field": pl.String()}):
        assert store.samples({"暴雨": [NOON]})["id"].to_list() == ["1"]
    with patch.dict(samples._POST, {"platform": pl.String()}):
        add(store, [post(2, platform="微博")])
    assert store.samples({"暴雨": [NOON]})["id"].to_list() == ["1", "2"]


def test_firing_events_are_known_without_reading_their_states(store):
    add(store, [post(1)])
    for old, new, firing, found in [
        (None, b"1", True, ["暴雨"]),
        (b"1", b"2", None, ["暴雨"]),
        (b"stale", b"3", False, ["暴雨"]),
        (b"2", b"3", False, []),
    ]:
        store.swap_alert_state("暴雨", old, new, [], NOW, firing)
        assert store.firing() == found


def test_a_document_is_replaced_only_by_one_who_has_read_it(store):
    assert store.document("a") == Document(0, None)
    assert store.swap_document("a", 0, b"\xff", NOW)
    assert not store.swap_document("a", 0, b"lost", NOW)
    first = store.document("a")
    assert store.swap_document("a", first.version, b"", NOW)
    assert not store.swap_document("a", first.version, None, NOW)
    sweep(store, NOW + DAY, NOW + DAY)
    second = store.document("a")
    assert (first.value, second.value) == (b"\xff", b"")
    assert store.document_versions() == store.document_versions(["a", "b"]) == {"a": second.version}
    assert store.swap_document("a", second.version, None, NOW)
    assert (store.document("a"), store.document_versions()) == (Document(), {})


def test_alert_state_and_its_messages_are_written_together_or_not_at_all(store):
    add(store, [post(1)])
    assert store.swap_alert_state("暴雨", None, b"one", [b"z", b"a"], NOW)
    assert not store.swap_alert_state("暴雨", None, b"two", [b"lost"], NOW)
    assert store.alert_states() == store.alert_states(["暴雨", "other"]) == {"暴雨": b"one"}
    assert store.lease_outbox(NOW, LATER, 10) == [b"z", b"a"]
    assert store.lease_outbox(NOW, LATER, 10) == []
    store.settle_outbox(b"z", None)
    store.settle_outbox(b"a", NOW + 5)
    assert store.lease_outbox(NOW + 5, LATER, 10) == [b"a"]


def test_a_lock_is_taken_once(store):
    assert [store.try_lock("a", now, now + 10) for now in (0, 9, 10)] == [True, False, True]
    assert store.try_lock("b", 10, 20)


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
        assert store.counted([name]).rows() == [(name, [name])]
