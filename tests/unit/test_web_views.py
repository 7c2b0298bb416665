"""The views, on a store in memory."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from prometheus_client import generate_latest
from prometheus_client.parser import text_string_to_metric_families

from tests.served import (
    ANGRY,
    CALM,
    NOW,
    WINDOW,
    add,
    engine,
    flare_up,
    posts_of,
    views_of,
    windows,
)
from weanstream.errors import StateError
from weanstream.records import BEIJING_OFFSET, EDGES, LABELS, WORDS
from weanstream.settings import DAY, HOUR, MINUTE, SECOND
from weanstream.state.memory import MemoryStore
from weanstream.web.answers import EventQuery, ListQuery, NetworkQuery, ReasonsQuery
from weanstream.web.demo.story import START
from weanstream.web.graph import network_of
from weanstream.web.history import History
from weanstream.web.metrics import EventMetrics
from weanstream.web.scorers import Scorers
from weanstream.web.sharing import FRESH, SharedAnswers
from weanstream.web.views import Views


@pytest.fixture(scope="module")
def views():
    return views_of(
        flare_up("暴雨", platform="微博", category="社会"),
        posts_of("Cup Final", CALM, windows(20, 23, 300)),
        posts_of("旧闻", CALM, [time - DAY for time in windows(0, 1, 5)]),
    )


def names(listing):
    return [row.event for row in listing.events]


def test_a_firing_event_is_listed_before_a_hotter_one(views):
    listing = views.listing(ListQuery())
    assert views.state.events()[0] == "Cup Final"
    assert names(listing) == ["暴雨", "Cup Final", "旧闻"]
    assert (listing.total, listing.firing) == (3, 1)
    assert [(mark.kind, mark.emotion) for mark in listing.events[0].alerts] == [("rise", "anger")]


def test_search_and_paging(views):
    assert names(views.listing(ListQuery(q="cup f"))) == ["Cup Final"]
    assert names(views.listing(ListQuery(limit=1, offset=2))) == ["旧闻"]
    assert names(views.listing(ListQuery(offset=3))) == []


def test_a_bucket_of_one_window_has_the_shares_of_its_event_record(views):
    detail = views.detail(EventQuery("暴雨"))
    records = engine().event_records(views.state.timelines(["暴雨"]))
    assert [bucket.start for bucket in detail.buckets] == records["window_start"].to_list()
    for bucket, shares in zip(detail.buckets, records["shares"], strict=True):
        assert bucket.shares == pytest.approx(shares, abs=1e-3)
    assert detail.focus == "2024-07-01T18:00:00+08:00"
    assert [(split.value, split.posts) for split in detail.platforms] == [("微博", 840)]


def test_a_window_is_explained_against_the_time_before_it(views):
    found = views.explanation(
        ReasonsQuery("暴雨", datetime.fromisoformat("2024-07-01T18:00+08:00"))
    )
    anger = found.emotions["anger"]
    assert (found.posts, found.baseline.posts) == (60, 720)
    assert found.shares["anger"] > 0.7 > 0.1 > found.baseline.shares["anger"]
    assert anger.words[0].word in "".join(ANGRY)
    assert {sample.text for sample in anger.samples} == set(ANGRY)


def test_a_stretch_with_no_posts_has_no_reasons(views):
    found = views.explanation(ReasonsQuery("暴雨", datetime.fromisoformat("2030-01-01T00:00Z")))
    assert found.posts == 0
    assert not any(why.words or why.samples for why in found.emotions.values())


def test_a_word_leaves_its_events_emotion_only_when_it_differs_much():
    vectors = {"": (0.1, 0.8), "usual": (0.15, 0.75), "loving": (0.4, 0.5)}
    words = [("e", word, 9, love, 0, 0, sad, 0, 0, 0.1) for word, (love, sad) in vectors.items()]
    edges = pl.DataFrame([("e", "loving", "usual", 1, 0, 0, 2, 0, 0)], EDGES, orient="row")
    network = network_of(pl.DataFrame(words, WORDS, orient="row"), edges)
    assert {each.word: each.emotion for each in network.words} == {"usual": "sad", "loving": "love"}
    assert (network.edges[0].weight, network.edges[0].emotion) == (3, "sad")


def test_the_network_holds_the_words_of_its_edges(views):
    network = views.network(NetworkQuery("暴雨"))
    emotions = {word.word: word.emotion for word in network.words}
    assert (emotions["奸商"], emotions["感谢"]) == ("anger", "love")
    assert {word for edge in network.edges for word in edge.words} == set(emotions)


def test_late_replies_and_a_wrong_date_do_not_squeeze_the_timeline():
    replies = [START - 300 * DAY + day * DAY for day in range(1, 40)]
    burst = [time - 300 * DAY for time in windows(0, 29, 30)]
    views = views_of(posts_of("e", CALM, [*burst, *replies, START + 75 * 365 * DAY]))
    peak, whole = views.detail(EventQuery("e")), views.detail(EventQuery("e", span="all"))
    assert (peak.span, peak.step_seconds, len(peak.buckets), peak.outside) == ("peak", 300, 30, 40)
    assert (whole.total.posts, whole.outside, whole.step_seconds) == (940, 1, 86_400)
    first = whole.buckets[0]
    query = ReasonsQuery("e", *map(datetime.fromisoformat, (first.start, first.end)))
    assert views.explanation(query).posts == first.posts == 900


@given(
    st.dictionaries(st.integers(0, 10**6), st.integers(1, 500), min_size=1, max_size=60),
    st.sampled_from([SECOND, 45 * SECOND, WINDOW, 8 * HOUR, 3 * DAY]),
)
def test_buckets_are_whole_windows_that_fit_a_chart_and_lose_no_post(posts, window):
    starts = (np.array(sorted(posts)) + 10**5) * window - BEIJING_OFFSET
    history = History(starts, np.array([[posts[n]] for n in sorted(posts)], float), window)
    shown = history.readable()
    assert shown.size == sum(history.volume(24)) == sum(posts.values())
    assert shown.length % window == 0
    assert (shown.end - shown.start) // shown.length <= 152
    assert history.peak().size >= 0.8 * history.size - 1e-9


@pytest.mark.parametrize("method", ["prior", "paper", "lexicon"])
def test_every_method_has_every_view(method):
    views = views_of(flare_up("e"), method=method)
    assert views.listing(ListQuery()).method == method
    assert views.detail(EventQuery("e")).buckets[-1].shares["anger"] > 0.5
    assert views.explanation(ReasonsQuery("e")).emotions["anger"].words
    assert views.network(NetworkQuery("e")).edges


def test_serve_takes_the_groups_method_and_refuses_another_model():

    scorers, fingerprint = Scorers(None, None), engine("lexicon").fingerprint("posts")
    assert not scorers(replace(fingerprint, model="lexicon-flat")).scorer.intensity
    with pytest.raises(StateError, match="--model and --lexicon"):
        scorers(replace(fingerprint, model="lexicon-0badf00d"))


def scrape(views, watched=(), busiest=50):
    text = generate_latest(EventMetrics(views, watched, busiest)).decode()
    return {
        (sample.name.removeprefix("weanstream_"), *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }


def test_metrics_cover_the_first_events_and_the_watched_ones(views):
    found = scrape(views, watched=["旧闻", "无声"], busiest=1)
    posts = {key[1]: value for key, value in found.items() if key[0] == "event_posts"}
    assert posts == {"暴雨": 120, "旧闻": 0, "无声": 0}
    assert found["event_alerts_firing", "暴雨"] == found["alerts_firing",] == 1
    assert (found["events",], found["state_up",]) == (3, 1)
    shares = [found["event_share", label, "暴雨"] for label in LABELS]
    assert sum(shares) == pytest.approx(1, abs=1e-3)


def test_any_event_name_is_one_label_value():
    name = 'a"b\\c\n} 1'
    views = views_of(posts_of(name, CALM, [NOW - MINUTE]))
    assert scrape(views)["event_posts", name] == 1


def test_every_alert_of_a_thin_event_is_explained_with_its_own_figures():
    thin = [posts_of("e", CALM, windows(-80, 5, 4)), posts_of("e", ANGRY, windows(6, 18, 4))]
    views = views_of(*thin)
    (mark,) = views.detail(EventQuery("e")).alerts
    times = map(datetime.fromisoformat, (mark.first, mark.end))
    found = views.explanation(ReasonsQuery("e", *times, mark.id))
    assert mark.first < mark.start
    assert (found.posts, found.shares["anger"], found.baseline.shares["anger"]) == pytest.approx(
        (mark.posts, mark.value, mark.baseline), abs=1e-3
    )


def test_a_range_with_no_posts_falls_back_on_the_span(views):
    start, end = (datetime.fromisoformat(f"2030-01-0{day}T00:00Z") for day in (1, 2))
    assert views.detail(EventQuery("暴雨", start, end)) == views.detail(EventQuery("暴雨"))
    assert views.network(NetworkQuery("暴雨", start, end)).words == []


def test_viewers_share_an_answer_for_a_moment_but_no_failure():
    now, asked = [0.0], []
    shared = SharedAnswers(lambda: now[0])

    def work():
        asked.append(now[0])
        return b"answer"

    with ThreadPoolExecutor(20) as viewers:
        assert set(viewers.map(lambda _: shared.get("q", work), range(200))) == {b"answer"}
    now[0] = FRESH
    with pytest.raises(ZeroDivisionError):
        shared.get("q", lambda: 1 / 0)
    shared.get("q", work)
    assert asked == [0, FRESH]


def test_a_long_event_is_read_again_for_the_list_only_now_and_then(monkeypatch):
    monkeypatch.setattr("weanstream.web.listing._LONG", 2)
    store, now = MemoryStore(), [NOW]
    views = Views(store, lambda _: engine().model, lambda: now[0])

    def listed_after_more_posts():
        for event, last in (("long", 2), ("short", 0)):
            add(store, posts_of(event, CALM, windows(0, last, 1)))
        return {row.event: row.posts for row in views.listing(ListQuery()).events}

    assert listed_after_more_posts() == {"long": 3, "short": 1}
    assert listed_after_more_posts() == {"long": 3, "short": 2}
    now[0] += 3
    assert listed_after_more_posts() == {"long": 9, "short": 3}
