"""Detection, on windows given as counts of posts with certain labels."""

from itertools import pairwise

import msgspec
import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.console import Console

from tests.alerting import START, WINDOW, an_alert, check_record
from weanstream.alerts import AlertScan, state_of
from weanstream.alerts.kinds import DETECTORS
from weanstream.alerts.record import iso
from weanstream.alerts.state import decode_state, still_firing
from weanstream.cli.summary import alerts_table
from weanstream.errors import StateError
from weanstream.methods.shares import Estimator
from weanstream.records import LABELS, PROBABILITIES, SAMPLES, WINDOWS
from weanstream.settings import DAY, Windows
from weanstream.watchlist import parse_watchlist

CALM, HOT, EMPTY = (60, 7), (60, 27), (0, 0)
YEAR_2099 = START + 75 * 365 * DAY


def windows(counts, event="停水", emotion="anger", first=START, spam=0):
    """One window per pair: its posts, and those of them with the emotion. The rest are neutral."""
    rows = [
        dict.fromkeys(LABELS + PROBABILITIES, 0.0)
        | {"event": event, "start": first + slot * WINDOW, "posts": posts + spam, "spam": spam}
        | {f"probability_{emotion}": shown, "probability_neutral": posts - shown}
        for slot, (posts, shown) in enumerate(counts)
        if posts
    ]
    return pl.DataFrame(rows, WINDOWS)


def scan(*frames, step=10**9, **config):
    alerts = AlertScan(Estimator(PROBABILITIES), Windows(), parse_watchlist(config))
    frame = pl.concat(frames).sort("start", "event")
    parts = frame.group_by(pl.col("start") // (step * WINDOW), maintain_order=True)
    return [
        alert
        for _, part in parts
        for alert in alerts.advance(part, SAMPLES.to_frame()).explained(None)
    ]


def story(alerts):
    slots = {iso(START + slot * WINDOW): slot for slot in range(1000)}
    return [(alert.kind, alert.cause or alert.state, slots[alert.window_start]) for alert in alerts]


def test_a_rise_fires_once_and_resolves_once():
    fired, resolved = alerts = scan(windows([CALM] * 12 + [HOT] * 6 + [CALM] * 12))
    assert story(alerts) == [("rise", "firing", 12), ("rise", "calm", 20)]
    assert (fired.emotion, fired.share, fired.baseline, fired.posts) == ("anger", 0.45, 0.1167, 60)
    assert (resolved.id, resolved.share, resolved.baseline) == (fired.id, 0.1167, 0.1167)
    assert (still_firing(alerts[:1]), still_firing(alerts)) == ([fired], [])
    for alert in alerts:
        check_record(msgspec.json.decode(msgspec.json.encode(alert)))


@pytest.mark.parametrize("before", [[], [CALM] * 12, [(8, 1)] * 12])
def test_five_angry_posts_of_eight_are_no_alarm(before):
    assert scan(windows([*before, (8, 5)])) == []


def test_the_same_shares_alert_only_with_enough_posts():
    assert scan(windows([(20, 2)] * 12 + [(20, 6)])) == []
    assert len(scan(windows([(200, 20)] * 12 + [(200, 60)]))) == 1


def test_spam_is_no_part_of_the_sample():
    assert (
        scan(windows([(8, 1)] * 12), windows([(8, 5)], first=START + 12 * WINDOW, spam=500)) == []
    )


def test_small_windows_add_up():
    (alert,) = scan(windows([(10, 1)] * 24 + [(10, 5)] * 6))
    assert alert.since < alert.window_start


def test_a_slight_rise_is_no_alarm_however_certain():
    assert scan(windows([(100_000, 12_000)] * 12 + [(100_000, 22_000)] * 3)) == []


def test_an_event_that_always_swings_needs_a_larger_rise():
    assert len(scan(windows([(60, 12)] * 40 + [(60, 30)]))) == 1
    assert scan(windows([(60, 6), (60, 18)] * 20 + [(60, 30)])) == []


def test_a_share_that_hovers_does_not_flap():
    hovering = [HOT, (60, 12), (60, 16), HOT, CALM] * 10
    assert story(scan(windows([CALM] * 12 + hovering))) == [("rise", "firing", 12)]


def test_a_second_rise_is_a_second_alert():
    alerts = scan(windows(([CALM] * 12 + [HOT] * 6) * 2))
    assert [alert.state for alert in alerts] == ["firing", "resolved", "firing"]
    assert alerts[0].id != alerts[2].id


def test_an_event_negative_from_its_first_window():
    alerts = scan(windows([(60, 45)] * 100 + [CALM] * 3, emotion="fear"))
    assert story(alerts) == [("negative", "firing", 0), ("negative", "calm", 102)]
    assert (alerts[0].emotion, alerts[0].baseline) == ("fear", 0)


def test_a_negative_event_is_found_in_a_trickle():
    assert story(scan(windows([(3, 3)] * 30))) == [("negative", "firing", 6)]


def test_a_thin_event_is_judged_over_a_longer_span_and_ends_only_when_it_falls():
    other = windows([(1, 0)] * 400, event="别的")
    thin = [(3, 0.2)] * 100 + [(3, 1.5)] * 150 + [(3, 0.2)] * 100
    fired, resolved = alerts = scan(windows(thin), other)
    (_, _, start), (_, cause, end) = story(alerts)
    assert (100 < start < 112, cause, 250 < end < 265) == (True, "calm", True)
    assert min(fired.posts, resolved.posts) >= 20
    assert (fired.share > 0.22, resolved.share < 0.15) == (True, True)


@pytest.mark.parametrize("posts", [5, 20, 60])
def test_a_wave_that_builds_over_hours(posts):
    shares = [0.1] * 200 + np.linspace(0.1, 0.4, 96).tolist()
    ((kind, _, start),) = story(scan(windows([(posts, posts * share) for share in shares])))
    assert kind == "rise"
    assert 200 + 48 <= start < 200 + 96


def test_dropping_a_few_posts_hardly_moves_an_alert():
    random = np.random.default_rng(0)
    rates = np.concatenate([np.full(200, 0.08), np.linspace(0.08, 0.45, 24), np.full(100, 0.45)])
    angry = random.binomial(12, rates)
    starts = []
    for _ in range(10):
        kept, others = (random.binomial(count, 0.99) for count in (angry, 12 - angry))
        starts.append(story(scan(windows(zip(kept + others, kept, strict=True))))[0][2])
    assert 200 < min(starts) <= max(starts) <= min(starts) + 6


def test_a_wave_that_has_passed_is_not_told_again_by_a_longer_span():
    alerts = scan(windows([CALM] * 100 + [(600, 400)] * 4 + [CALM] * 100))
    assert sorted(alert.kind for alert in alerts if alert.state == "firing") == ["rise", "surge"]


@pytest.mark.parametrize("before", [[], [CALM] * 12], ids=["negative", "rise"])
def test_an_alert_that_lapsed_in_silence_fires_again_with_the_evidence(before):
    counts = before + [(60, 45)] * 60 + [EMPTY] * 30
    other, kind = windows([(1, 0)] * len(counts), event="别的"), "rise" if before else "negative"
    lapsed = [(kind, "firing", len(before)), (kind, "quiet", len(before) + 71)]
    again = scan(windows([*counts, (60, 45)]), other)
    assert story(again) == [*lapsed, (kind, "firing", len(counts))]
    assert again[2].baseline == again[0].baseline
    assert story(scan(windows([*counts, (1, 1)]), other)) == lapsed
    assert story(scan(windows(counts + [CALM] * 3), other)) == lapsed


@pytest.mark.parametrize("kind", ["rise", "surge"])
def test_a_pause_of_the_whole_feed_ends_no_alert(kind):
    high = HOT if kind == "rise" else (600, 70)
    other = windows([(1, 0)] * 14 + [EMPTY] * 100 + [(1, 0)] * 9, event="别的")
    alerts = scan(windows([CALM] * 12 + [high] * 2 + [EMPTY] * 103 + [high] * 6), other)
    assert story(alerts) == [(kind, "firing", 12)]


def test_an_alert_does_not_outlast_a_day_without_posts():
    alerts = scan(windows([CALM] * 12 + [HOT] + [EMPTY] * 300 + [(1, 0)]))
    assert story(alerts) == [("rise", "firing", 12), ("rise", "quiet", 24)]


def test_an_event_that_wakes_after_days_surges_against_its_last_trickle():
    (alert,) = scan(windows([(2, 0)] * 60 + [EMPTY] * 800 + [(12, 1)] * 20))
    assert (alert.kind, alert.posts, alert.usual_posts) == ("surge", 108, 18)


def test_a_surge_fires_and_resolves():
    alerts = scan(windows([(10, 5)] * 12 + [(90, 45)] * 4 + [(10, 5)] * 9, emotion="joy"))
    assert story(alerts) == [("surge", "firing", 12), ("surge", "calm", 20)]
    assert (alerts[0].posts, alerts[0].usual_posts, alerts[0].emotion) == (90, 10, "joy")


def test_neither_a_busy_start_nor_a_crawlers_pause_is_a_surge():
    assert scan(windows([(5, 0)] + [(500, 50)] * 3 + [EMPTY] * 40 + [(500, 50)])) == []


def test_an_event_that_goes_quiet_resolves_as_other_events_go_on():
    other = windows([(1, 0)] * 40, event="别的")
    alerts = scan(windows([CALM] * 12 + [HOT] * 2), other)
    assert story(alerts) == [("rise", "firing", 12), ("rise", "quiet", 25)]


def test_undated_and_far_future_windows_disturb_nothing():
    rising = windows([CALM] * 12 + [HOT] * 2)
    undated = windows([(500, 500)]).with_columns(start=pl.lit(None, pl.Int64))
    assert scan(undated, rising, windows([(1, 1)], first=YEAR_2099), step=5) == scan(rising)


def test_policies_apply_per_event():
    counts = [CALM] * 12 + [HOT]
    events = [windows(counts, event=name, emotion="joy") for name in "甲乙"]
    events += [windows(counts, event=name) for name in "丙丁戊己"]
    watches = [
        {"name": "甲", "emotions": ["joy"]},
        {"name": "丙", "enabled": False},
        {"name": "丁", "min_rise": 0.5},
        {"name": "戊", "kinds": ["surge"]},
    ]
    assert {alert.event for alert in scan(*events, watch=watches)} == {"甲", "己"}


def test_hard_labels_meet_the_stated_rates():
    """Labels that are certain are the noisiest evidence there can be."""
    random = np.random.default_rng(0)
    rates = np.array([0.12] * 50 + [0.4] * 3)
    events = [windows([(60, k) for k in random.binomial(60, rates)], str(e)) for e in range(200)]
    fired = [slot for _, state, slot in story(scan(*events)) if state == "firing"]
    assert sum(slot >= 50 for slot in fired) >= 0.95 * 200
    assert sum(slot < 50 for slot in fired) < 200 * 50 / 2000


_RUNS = st.tuples(
    st.sampled_from([CALM, HOT, EMPTY, (3, 2), (9, 8), (400, 40)]), st.integers(1, 15)
)


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(st.lists(_RUNS, max_size=10), min_size=1, max_size=3), st.integers(2, 30))
def test_records_alternate_and_do_not_depend_on_the_batches(events, step):
    frames = [
        windows([CALM] + [pair for pair, length in runs for _ in range(length)], str(number))
        for number, runs in enumerate(events)
    ]
    config = {"alerts": {"baseline_windows": 10}}
    alerts = scan(*frames, **config)
    assert sorted(scan(*frames, step=step, **config), key=repr) == sorted(alerts, key=repr)
    for subject in {(alert.event, alert.kind == "surge") for alert in alerts}:
        own = [alert for alert in alerts if (alert.event, alert.kind == "surge") == subject]
        assert [a.state for a in own] == (["firing", "resolved"] * len(own))[: len(own)]
        assert all(b[2] - a[2] >= 3 for a, b in pairwise(story(own)))


def test_a_state_of_format_1_opens_whole():
    alert = msgspec.to_builtins(an_alert(kind="surge"))
    episode = {"latest": alert, "start": 1, "seen": 2, "level": 0.0, "line": 0.0, "paged": True}
    stored = {"format": 1, "firing": {"volume": episode}, "ended": {"sad": 1}, "history": [alert]}
    state = decode_state(msgspec.json.encode(stored | {"touched": 3, "unsent": [["desk", "a", 4]]}))
    assert (state.firing["volume"].usual, state.firing["volume"].paged) == (58.5, True)
    assert (state.ended, state.unsent) == ({"sad": 1}, [("desk", "a", 4)])
    assert state.history == [an_alert(kind="surge")]


def test_the_summary_says_what_each_kind_measured():
    console = Console(width=200)
    with console.capture() as shown:
        console.print(alerts_table([an_alert(kind=kind) for kind in DETECTORS]))
    assert "rise: 41% anger in 60 posts, against 12% before" in shown.get()
    assert "negative: 41% anger in 60 posts  " in shown.get()
    assert "surge: 60 posts, where 58 is usual" in shown.get()


def test_a_state_gives_back_its_alerts():
    assert decode_state(state_of([an_alert()])).history == [an_alert()]
    assert decode_state(None).history == []


@pytest.mark.parametrize(("stored", "message"), [(b'{"format": 9}', "format 9"), (b"{", "damaged")])
def test_a_state_of_another_format_is_refused(stored, message):
    with pytest.raises(StateError, match=message):
        decode_state(stored)
