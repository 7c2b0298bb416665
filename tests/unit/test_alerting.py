"""The alerter and the dispatcher, on the memory store, with a clock that the test moves."""

import json
from datetime import datetime
from itertools import count

import msgspec
import numpy as np
import polars as pl
import pytest

from tests.alerting import ANGRY, START, WINDOW, check_record, texts
from tests.servers.chat import SECRET, TOKEN, ChatServer
from weanstream.alerts import dispatcher
from weanstream.alerts.alerter import Alerter
from weanstream.alerts.dates import UNDATED, DateCheck
from weanstream.alerts.dispatcher import DeliveryError, Dispatcher
from weanstream.alerts.outbox import GIVE_UP
from weanstream.alerts.progress import SETTLE
from weanstream.alerts.receivers import build_receivers
from weanstream.alerts.record import iso
from weanstream.alerts.state import HISTORY, decode_state, still_firing
from weanstream.errors import UnavailableError
from weanstream.fingerprint import Fingerprint
from weanstream.methods.model import Model
from weanstream.network.words import WordEmotions
from weanstream.pipeline.engine import Engine
from weanstream.records import POSTS, WINDOWS
from weanstream.runtime.memory_log import MemoryLog
from weanstream.runtime.memory_monitor import MemoryMonitor
from weanstream.runtime.replay import replay
from weanstream.settings import DAY, HOUR, MINUTE, SECOND, Scoring, Windows
from weanstream.state.memory import MemoryStore
from weanstream.watchlist import parse_watchlist
from weanstream.web.answers import EventQuery, ListQuery, ReasonsQuery
from weanstream.web.views import Views

CALM, HOT = (60, 6), (60, 45)
RISE = [CALM] * 6 + [HOT]
EPISODE = RISE + [CALM] * 3
IDS = count()


@pytest.fixture(scope="module")
def model():
    return Model.load(Scoring(method="prior"))


def posts(counts, first=0, event="停水"):
    rows = [
        {"id": str(next(IDS)), "text": text, "time": START + slot * WINDOW + n, "events": [event]}
        for slot, pair in enumerate(counts, first)
        for n, text in enumerate(texts(*pair))
    ]
    return pl.DataFrame(rows, POSTS)


class Desk:
    """A receiver that can be told to fail."""

    def __init__(self, spacing=0):
        self.spacing, self.failing, self.told, self.times = spacing, False, [], []

    def send(self, alert, now):
        if self.failing:
            raise DeliveryError("it is down")
        self.told.append(alert.state)
        self.times.append(now)


class Group:
    """One store and topic. Each review and each delivery is by a new worker, as after a restart."""

    def __init__(self, model, receivers=None, **config):
        self.receivers = {"desk": Desk()} if receivers is None else receivers
        self.desk = self.receivers.get("desk")
        tables = [{"name": name, "kind": "webhook", "url": "-"} for name in self.receivers]
        self.engine = Engine(model, Windows(), parse_watchlist({"receiver": tables, **config}))
        self.store, self.log, self.monitor = MemoryStore(), MemoryLog(), MemoryMonitor()
        self.store.claim(Fingerprint(WINDOW, DAY, "prior", model.name, "posts"))
        self.now = START

    def alerter(self, store=None):
        engine = self.engine
        return Alerter(store or self.store, engine.model, Windows(), engine.watchlist, self.monitor)

    def dispatcher(self):
        return Dispatcher(self.store, self.log, "alerts", self.receivers, self.monitor)

    def commit(self, batch):
        scored = self.engine.score(self.engine.observe(batch), WordEmotions.of())
        assert self.store.commit([], self.engine.changes(scored, self.now), self.now)
        changed = self.store.lease_windows(self.now + MINUTE, self.now + HOUR, 10_000)
        self.store.release_windows(changed, self.now)
        return changed

    def feed(self, batch, late=0):
        self.now = max(self.now, batch["time"].max() + late)
        alerter = self.alerter()
        alerter.review(self.commit(batch), self.now)
        self.wait(alerter, SETTLE)

    def wait(self, alerter, time):
        for _ in range(time // SETTLE):
            self.now += SETTLE
            alerter.review(WINDOWS.to_frame(), self.now)

    def history(self, event="停水"):
        return decode_state(self.store.alert_states().get(event)).history

    def deliver(self, steps=4, every=SECOND):
        for _ in range(steps):
            worker = self.dispatcher()
            worker.step(self.now)
            worker.close(self.now)
            self.now += every

    def records(self):
        records = [json.loads(value) for value in self.log.values("alerts")]
        for record in records:
            check_record(record)
        return records


def test_a_growing_window_alerts_once_with_reasons(model):
    group = Group(model)
    group.feed(posts([CALM] * 6))
    for _ in range(4):
        group.feed(posts([(30, 20)], first=6))
        group.deliver()
    (record,) = group.records()
    assert (record["kind"], record["emotion"]) == ("rise", "anger")
    assert record["window_start"] == iso(START + 6 * WINDOW)
    assert record["words"][0]["word"] in "".join(ANGRY)
    assert {sample["text"] for sample in record["samples"]} <= set(ANGRY)
    assert group.desk.told == ["firing"]
    assert group.monitor.figures == {"alerts": 1, "notifications": 1}


def test_the_stream_agrees_with_a_file_and_with_event_records(model):
    group, batch = Group(model), posts(EPISODE)
    for window in batch.iter_slices(60):
        group.feed(window)
    streamed = group.history()
    (step,) = replay(group.engine, batch)
    figures = [
        [(a.id, a.state, a.window_start, a.share) for a in s] for s in (streamed, step.alerts)
    ]
    assert figures[0] == figures[1]
    assert step.alerts[0].words
    record = group.engine.event_records(step.windows).row(6, named=True)
    assert streamed[0].share == pytest.approx(record["shares"]["anger"], abs=5e-4)


def test_judging_everything_again_tells_nothing_twice(model):
    group = Group(model)
    group.feed(posts(EPISODE))
    state = group.store.alert_states()
    group.alerter().review(group.store.timelines(["停水"]), group.now)
    assert group.store.alert_states() == state
    group.deliver()
    assert [record["state"] for record in group.records()] == ["firing", "resolved"]
    assert group.desk.told == ["firing", "resolved"]


def test_of_two_workers_that_decide_at_once_one_tells(model):
    group = Group(model)
    group.now = START + 7 * WINDOW
    changed = group.commit(posts(RISE))

    class Overtaken:
        def __getattr__(self, name):
            if name == "swap_alert_state":
                group.alerter().review(changed, group.now + 1)
            return getattr(group.store, name)

    group.alerter(Overtaken()).review(changed, group.now)
    group.deliver()
    assert (len(group.records()), group.desk.told) == (1, ["firing"])


def test_old_posts_make_records_but_page_nobody(model):
    group = Group(model)
    group.feed(posts(EPISODE), late=400 * DAY)
    group.deliver()
    assert (len(group.records()), group.desk.told) == (2, [])


def test_an_alert_from_a_backlog_pages_once_if_it_lasts_into_the_present(model):
    group = Group(model)
    group.feed(posts(RISE + [HOT] * 8), late=2 * HOUR)
    group.deliver()
    assert (len(group.records()), group.desk.told) == (1, [])
    for first in (15, 25, 35):
        group.feed(posts([HOT] * 10, first))
    group.deliver()
    assert (len(group.records()), group.desk.told) == (1, ["firing"])


def test_partitions_that_arrive_one_after_another_make_one_alert(model):
    group, batch = Group(model), posts(RISE + [HOT] * 2)
    group.now = START + 9 * WINDOW
    for partition in batch.sample(fraction=1, shuffle=True, seed=0).iter_slices(len(batch) // 4):
        group.feed(partition)
    group.deliver()
    assert [(record["kind"], record["state"]) for record in group.records()] == [("rise", "firing")]


def test_a_baseline_that_comes_late_still_counts(model):
    group = Group(model)
    group.feed(posts([(60, 14)] * 3, first=6))
    assert group.store.alert_states() == {}
    group.feed(posts([(60, 0)] * 6))
    group.deliver()
    assert [record["kind"] for record in group.records()] == ["rise"]


def test_a_late_rise_far_behind_the_newest_post_is_recorded(model):
    group = Group(model)
    group.feed(posts([CALM] * 6))
    group.feed(posts([(1, 0)], first=500))
    group.feed(posts([HOT], first=6))
    group.deliver()
    assert [record["cause"] for record in group.records()] == [None, "quiet"]
    assert group.desk.told == []


def test_windows_of_2099_disturb_nothing(model):
    group, far = Group(model), 75 * 365 * DAY // WINDOW
    for batch in (posts([CALM] * 6), posts([HOT], first=6)):
        group.alerter().review(group.commit(posts([(60, 60)], first=far)), group.now)
        group.feed(batch)
    group.deliver()
    assert [record["window_start"] for record in group.records()] == [iso(START + 6 * WINDOW)]


def test_a_thin_event_alerts_on_the_stream(model):
    group = Group(model)
    for slot, pair in enumerate([(4, 0)] * 12 + [(4, 4)] * 10):
        group.feed(posts([pair], slot))
    group.deliver()
    assert (group.desk.told, group.records()[0]["kind"]) == (["firing"], "rise")


def run(group, alerter, slots, **events):
    """These events' posts, each window's as it ends."""
    for slot in slots:
        group.now = max(group.now, START + (slot + 1) * WINDOW)
        batch = pl.concat(posts([pair], slot, event) for event, pair in events.items())
        alerter.review(group.commit(batch), group.now)
        group.wait(alerter, 2 * SETTLE)
    group.deliver()


def test_silence_ends_an_alert_as_quiet_and_the_evidence_brings_it_back(model):
    group = Group(model)
    group.feed(posts(RISE))
    alerter = group.alerter()
    run(group, alerter, range(7, 19), 别的=(1, 0))
    assert group.desk.told == ["firing"]
    run(group, alerter, [19], 别的=(1, 0))
    run(group, alerter, [20], 停水=HOT)
    assert [record["cause"] for record in group.records()] == [None, "quiet", None]
    assert group.desk.told == ["firing", "resolved", "firing"]


@pytest.mark.parametrize("high", [HOT, (400, 40)], ids=["rise", "surge"])
@pytest.mark.parametrize("lost", [True, False], ids=["crawler paused", "broker down"])
def test_neither_an_outage_nor_its_backlog_ends_an_alert(model, high, lost):
    group = Group(model)
    group.feed(posts([CALM] * 6 + [high]))
    alerter = group.alerter()
    for _ in range(30):
        group.now += WINDOW
        alerter.review(WINDOWS.to_frame(), group.now)
    if not lost:
        # The backlog comes partition by partition, and the event's own come last.
        own = posts([high] * 30, first=7).sample(fraction=1, shuffle=True, seed=0)
        for part in (posts([(2, 0)] * 30, 7, "别的"), *own.iter_slices(len(own) // 4)):
            group.now += SECOND
            alerter.review(group.commit(part), group.now)
    run(group, alerter, [37, 38], 停水=high, 别的=(2, 0))
    assert ([alert.state for alert in group.history()], group.desk.told) == (["firing"],) * 2


def test_a_file_and_its_replay_on_four_partitions_end_with_the_same_alerts(model):
    waves = [CALM] * 12 + [HOT] * 3 + [CALM] * 12 + [(300, 30)] * 2 + [CALM] * 6 + [HOT] * 2
    events = {"停水": waves, "停电": [(30, 30)] * 3, "别的": [(2, 0)] * 40}
    batch = pl.concat(posts(counts, event=event) for event, counts in events.items())
    group = Group(model)
    group.now, alerter = START + 400 * DAY, group.alerter()
    group.wait(alerter, 2 * SETTLE)
    ordered = batch.sort("time").with_columns(partition=pl.int_range(pl.len()) % 4)
    partitions = [part.drop("partition") for part in ordered.partition_by("partition")]
    for half in (0, 1):
        for part in partitions:
            group.now += SECOND
            group.alerter().review(group.commit(part[400:] if half else part[:400]), group.now)
    group.wait(alerter, 3 * SETTLE)
    group.deliver()

    def essence(records):
        keys = ("id", "state", "cause", "window_start", "since", "posts")
        return sorted(repr([record[key] for key in keys]) for record in records)

    (step,) = replay(group.engine, batch)
    assert {alert.cause for alert in step.alerts} == {None, "calm", "quiet"}
    assert essence(group.records()) == essence(map(msgspec.to_builtins, step.alerts))
    assert group.desk.told == []
    views = Views(group.store, lambda _: model, lambda: group.now)
    assert views.listing(ListQuery()).firing == 0
    last = views.detail(EventQuery("停水")).alerts[-1]
    assert (last.firing, last.cause) == (False, None)


def test_what_one_worker_deferred_is_finished_by_the_next(model):
    group = Group(model)
    group.now = START + DAY
    group.alerter().review(group.commit(posts(EPISODE)), group.now)
    assert group.history() == []
    group.wait(group.alerter(), 2 * SETTLE)
    assert [alert.state for alert in group.history()] == ["firing", "resolved"]


def reads_of(store, monkeypatch):
    """The number of windows in each timeline read from now on."""
    sizes, timelines = [], store.timelines

    def counting(*arguments):
        sizes.append(len(found := timelines(*arguments)))
        return found

    monkeypatch.setattr(store, "timelines", counting)
    return sizes


def test_a_deferred_event_is_not_read_again_until_the_watermark_reaches_it(model, monkeypatch):
    group = Group(model)
    group.now, alerter = START + DAY, group.alerter()
    alerter.review(group.commit(posts(RISE)), group.now)
    sizes = reads_of(group.store, monkeypatch)
    group.now += SECOND
    alerter.review(group.commit(posts([CALM] * 3, first=len(RISE))), group.now)
    assert not any(sizes)
    group.wait(alerter, 2 * SETTLE)
    assert [alert.state for alert in group.history()] == ["firing", "resolved"]


def test_a_long_event_is_judged_from_its_end_unless_it_changes_further_back(model, monkeypatch):
    group = Group(model)
    group.feed(posts([(4, 0)] * 507 + [CALM] * 6))
    sizes = reads_of(group.store, monkeypatch)
    group.feed(posts([HOT], first=513))
    assert group.history()[-1].kind == "rise"
    assert 0 < max(sizes) < 400
    group.feed(posts([HOT], first=6))
    assert max(sizes) == 514


def test_a_backlog_that_stalls_is_not_taken_for_complete(model):
    group = Group(model)
    group.now, alerter = START + DAY, group.alerter()
    alerter.review(group.commit(posts(RISE)), group.now)
    for _ in range(60):
        group.now += SECOND
        alerter.review(WINDOWS.to_frame(), group.now, behind=True)
    assert group.history() == []
    group.wait(alerter, 2 * SETTLE)
    assert len(group.history()) == 1


def test_a_trickle_of_late_posts_defers_nothing_for_ever(model):
    group = Group(model)
    group.now, alerter = START + DAY, group.alerter()
    alerter.review(group.commit(posts(RISE)), group.now)
    late = group.commit(posts([(1, 0)], first=-9, event="别的"))
    for _ in range(11):
        group.now += MINUTE
        alerter.review(late, group.now)
    assert len(group.history()) == 1


def test_an_alert_gives_the_figures_and_reasons_that_the_page_does(model):
    group = Group(model)
    group.feed(posts([(4, 0)] * 30 + [(4, 4)] * 10, first=0).sort("time"))
    (alert,) = group.history()
    views = Views(group.store, lambda _: model, lambda: group.now)
    times = map(datetime.fromisoformat, (alert.since, alert.window_end))
    page = views.explanation(ReasonsQuery("停水", *times, alert.id))
    shown = (page.posts, page.shares["anger"], page.baseline.shares["anger"])
    assert shown == pytest.approx((alert.posts, alert.share, alert.baseline), abs=1e-4)
    why = page.emotions["anger"]
    assert (why.words, why.samples) == (alert.words, alert.samples)


def test_undated_posts_raise_no_alert(model):
    group = Group(model)
    group.feed(posts([(60, 60)]).with_columns(time=pl.lit(UNDATED, pl.Int64)))
    assert group.store.alert_states() == {}


@pytest.mark.parametrize(
    ("hours", "metric", "hint"),
    [(8, "posts_dated_ahead", "marked `Z`"), (-8, "posts_dated_long_ago", "no zone")],
)
def test_misdated_posts_are_counted_and_named_when_they_are_most(caplog, hours, metric, hint):
    monitor, wrong = MemoryMonitor(), START + hours * HOUR
    check = DateCheck(HOUR, monitor)
    check.add(np.array([START] * 90 + [wrong] * 10 + [UNDATED] * 200), START)
    assert (monitor.figures, caplog.text) == ({metric: 10}, "")
    for _ in range(100):
        check.add(np.array([wrong]), START)
    assert (monitor.figures, caplog.text.count(hint)) == ({metric: 110}, 1)


def test_a_receiver_over_its_limit_is_left_alone_by_every_worker(model):
    class Blocked(Desk):
        def send(self, alert, now):
            if self.times:
                return super().send(alert, now)
            self.times.append(now)
            raise DeliveryError("too fast", 10 * MINUTE)

    group = Group(model, {"desk": Blocked()})
    group.feed(pl.concat(posts([(40, 40)], event=str(n)) for n in range(3)))
    group.deliver(45, 15 * SECOND)
    assert group.desk.told == ["firing"] * 3
    assert group.desk.times[1] - group.desk.times[0] >= 10 * MINUTE


def test_the_history_is_bounded_and_keeps_what_still_fires(model):
    group = Group(model, alerts={"cooldown_windows": 3, "surge_posts": 20, "surge_factor": 2})
    group.feed(posts([(20, 20)] + ([(14, 14)] * 8 + [(60, 60)]) * 25))
    history = group.history()
    assert len(history) == HISTORY + 1 < group.monitor.figures["alerts"]
    assert still_firing(history)[0].kind == "negative"


def test_a_failed_firing_is_retried_and_still_comes_before_its_resolution(model):
    group = Group(model)
    group.desk.failing = True
    group.feed(posts(RISE))
    group.deliver(15, MINUTE)
    assert len(group.records()) == 1
    assert 4 < group.monitor.figures["notification_failures"] < 10
    group.desk.failing = False
    group.feed(posts([CALM] * 3, first=7))
    group.deliver(30, 10 * SECOND)
    assert group.desk.told == ["firing", "resolved"]


def test_a_dead_receiver_is_given_up(model, caplog):
    group = Group(model)
    group.desk.failing = True
    group.feed(posts(RISE))
    group.deliver(12, GIVE_UP // 10)
    assert group.monitor.figures["notifications_dropped"] == 1
    assert "gave up on an alert for receiver 'desk': it is down" in caplog.text
    assert group.store.lease_outbox(group.now + DAY, group.now + DAY, 9) == []


def test_records_wait_for_kafka_without_holding_up_receivers(model, monkeypatch):
    def refuse(*_):
        raise UnavailableError("Kafka", "no brokers")

    group = Group(model)
    group.feed(posts(EPISODE))
    with monkeypatch.context() as patch:
        patch.setattr(group.log, "publish", refuse)
        group.deliver(5, HOUR)
    assert group.desk.told == ["firing", "resolved"]
    group.deliver()
    assert [record["state"] for record in group.records()] == ["firing", "resolved"]


def test_a_send_is_not_repeated_because_the_store_was_away(model, monkeypatch):
    def refuse(*_):
        raise UnavailableError("Redis", "timed out")

    group = Group(model)
    group.feed(posts(RISE))
    one = group.dispatcher()
    with monkeypatch.context() as patch:
        patch.setattr(group.store, "settle_outbox", refuse)
        with pytest.raises(UnavailableError):
            one.step(group.now)
    one.step(group.now + HOUR)
    assert (len(group.records()), group.desk.told) == (1, ["firing"])


def test_the_rate_limit_holds_across_workers(model):
    group = Group(model, {"desk": Desk(spacing=3300)})
    group.feed(pl.concat(posts([(40, 40)], event=str(n)) for n in range(5)))
    group.deliver(1, 0)
    assert len(group.records()) == 5
    group.deliver(80, 250)
    assert len(group.desk.times) == 5
    assert pl.Series(group.desk.times).diff().min() >= 3300


def test_a_hung_receiver_holds_up_nobody_and_no_secret_is_stored(model, monkeypatch):
    monkeypatch.setattr(dispatcher, "_PATIENCE", 0.01)
    with ChatServer(lambda: START / 1000) as chat:
        robot = build_receivers(parse_watchlist({"receiver": [chat.table("dingtalk")]}))
        group = Group(model, {"desk": Desk(), **robot})
        group.feed(posts(EPISODE))
        stored = b"".join(group.store.lease_outbox(group.now, group.now, 9))
        assert b"dingtalk" in stored
        assert TOKEN.encode() not in stored
        assert SECRET.encode() not in stored
        chat.answering.clear()
        one = group.dispatcher()
        while len(group.desk.told) < 2 or len(group.records()) < 2:
            group.now += 50
            one.step(group.now)
        assert chat.received == []
        chat.answering.set()
        one.close(group.now)
        group.deliver(3, MINUTE)
    assert [request.text[:4] for request in chat.received] == ["【告警】", "【解除】"]


def test_a_damaged_message_is_dropped_and_counted(model):
    group = Group(model)
    group.feed(posts(RISE))
    state = group.store.alert_states()["停水"]
    assert group.store.swap_alert_state("停水", state, state, [b"{"], group.now)
    group.deliver()
    assert (group.monitor.figures["notifications_dropped"], group.desk.told) == (1, ["firing"])
