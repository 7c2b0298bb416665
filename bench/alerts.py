"""How often alerts are right: on windows drawn from labelled posts, and on real streams.

python bench/alerts.py DATA [--events 200] [--streams NAME ...] [--tables NAME ...]
"""

import argparse
import math
from collections import defaultdict
from datetime import datetime
from pathlib import Path

import numpy as np
import polars as pl

from weanstream.alerts import AlertScan
from weanstream.alerts.detect import observe
from weanstream.alerts.episodes import Activity, Episodes
from weanstream.alerts.record import iso
from weanstream.alerts.state import AlertState
from weanstream.methods.model import Model
from weanstream.pipeline.aggregate import memberships, window_totals
from weanstream.pipeline.engine import Engine
from weanstream.records import LABELS, POSTS, PROBABILITIES, SAMPLES, floor_time
from weanstream.runtime.replay import replay
from weanstream.settings import DAY, MINUTE, Scoring, Windows
from weanstream.watchlist import Policy, Watchlist

CALM_WINDOWS, RISEN_WINDOWS = 24, 3
STAGES = 5
MOST_POSTS = 600_000  # in a row
SUMS = ("spam", *LABELS, *PROBABILITIES)
SCENARIO = ("Emotion", "Posts a window", "Share", "Wander", "Events")
KINDS = ("rise", "negative", "surge")
BUSY_DAY = 200  # posts
LENGTH = Windows().window
# Label, posts a window, share before, share after, and the standard deviation of the true share.
STEPS = (
    ("angry", 60, 0.12, 0.40, 0),
    ("angry", 60, 0.12, 0.40, 0.04),
    ("angry", 20, 0.12, 0.40, 0),
    ("angry", 20, 0.12, 0.60, 0),
    ("angry", 60, 0.03, 0.30, 0),
    ("angry", 60, 0.25, 0.55, 0),
    ("angry", 300, 0.12, 0.32, 0),
    ("angry", 1000, 0.12, 0.32, 0.04),
    ("sad", 60, 0.12, 0.40, 0),
    ("fear", 60, 0.03, 0.30, 0),
)
# A calm day, a climb of four hours, and two hours at the top.
DAY_WINDOWS, CLIMB_WINDOWS, TOP_WINDOWS = 288, 48, 24
WAVES = tuple(("angry", posts, 0.12, 0.45, 0.04) for posts in (2, 5, 20, 60))
SINGLE_EVENTS = ("messi-hk-2024", "mh370-2014", "yaan-quake-2013")
DROPPED, TRIALS, SAME_ALERT = 0.01, 10, 12 * 60  # the last in minutes
EMOTION = {"angry": "anger", "sad": "sad", "fear": "fear"}
# The other labels of a calm event, in proportion.
OTHERS = {
    "happy": 0.35,
    "neutral": 0.35,
    "sad": 0.12,
    "angry": 0.12,
    "fear": 0.03,
    "surprise": 0.03,
}


def draw(model, dev, scenario, course, events):
    """Events whose share takes this course, from 0 (before) to 1, drawn from labelled posts.

    Returns their WINDOWS after each of up to STAGES equal parts of every window's posts.
    """
    labels, random = dev["label"].to_numpy(), np.random.default_rng(0)
    label, size, before, after, wander = scenario
    others = np.zeros(len(labels))
    for other, weight in OTHERS.items():
        if other != label:
            others[labels == other] = weight / (labels == other).sum()
    rates = np.tile(before + (after - before) * np.array(course), events)
    rates = (rates + wander * random.standard_normal(len(rates))).repeat(size)
    rest = random.choice(len(labels), len(rates), p=others / others.sum())
    shown = random.choice(np.flatnonzero(labels == label), len(rates))
    window, place = np.divmod(np.arange(len(rates)), size)
    event, slot = np.divmod(window, len(course))
    posts = pl.select(
        id=pl.int_range(len(rates)).cast(pl.String),
        text=dev["text"].gather(np.where(random.random(len(rates)) < rates, shown, rest)),
        time=pl.Series(slot * LENGTH + place * LENGTH // size),
        events=pl.concat_list(pl.lit(pl.Series(event)).cast(pl.String)),
    )
    engine = Engine(model, Windows(), Watchlist(default=Policy(enabled=False)))
    found = replay(engine, pl.concat([POSTS.to_frame(), posts], how="diagonal"))
    members = memberships(pl.concat(s.posts.select("events", "time", *SUMS) for s in found), LENGTH)
    elapsed, stages = pl.col("time") - pl.col("start"), min(STAGES, size)
    return [
        window_totals(members.filter(elapsed < stage * LENGTH // stages))
        for stage in range(1, stages + 1)
    ]


def affordable(events, scenario, course):
    return min(events, MOST_POSTS // (scenario[1] * len(course)))


def as_file(model, stages):
    scan = AlertScan(model.estimator, Windows(), Watchlist())
    return scan.advance(stages[-1], SAMPLES.to_frame()).explained(model)


def as_stream(model, stages):
    """Each window is judged whenever it grows, which gives chance more tries."""
    watchlist, start, states = Watchlist(), pl.col("start"), defaultdict(AlertState)
    for now in stages[-1]["start"].unique().sort():
        for stage in stages:
            windows = pl.concat([stages[-1].filter(start < now), stage.filter(start == now)])
            firing = [event for event, state in states.items() if state.firing]
            seen = observe(windows, start == now, firing, LENGTH, watchlist, model.estimator)
            for event, own in seen.items():
                episodes = Episodes(event, states[event], watchlist.default, LENGTH, Activity())
                yield from (each.alert for each in episodes.follow(own, math.inf))


def outcome(alerts, emotion, calm_windows):
    """The minutes from the end of the calm to each event's alert, and the false alerts."""
    risen, delays = iso(calm_windows * LENGTH), {}
    fired = [alert for alert in alerts if alert.state == "firing"]
    for alert in fired:
        if alert.window_start >= risen and alert.emotion == emotion:
            delays.setdefault(alert.event, minutes(alert.window_end) - minutes(risen))
    return list(delays.values()), sum(alert.window_start < risen for alert in fired)


def minutes(time):
    return datetime.fromisoformat(time).timestamp() / 60


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(note, *names):
    print(f"\n{note}\n")
    row(*names)
    row(*["---"] * len(names))


def read_dev(data):
    return pl.concat(pl.read_ndjson(path) for path in sorted(data.glob("labelled/smp-*-dev*")))


def described(scenario):
    label, posts, before, after, wander = scenario
    return EMOTION[label], posts, f"{before:.0%} to {after:.0%}", f"{wander:.0%}"


def steps(model, arguments):
    dev, course = read_dev(arguments.data), [0] * CALM_WINDOWS + [1] * RISEN_WINDOWS
    results = (f"{where}: {what}" for where in ("File", "Stream") for what in ("caught", "false"))
    header(f"Each event has {CALM_WINDOWS} calm windows.", *SCENARIO, *results)
    for scenario in STEPS:
        events = affordable(arguments.events, scenario, course)
        stages, cells = draw(model, dev, scenario, course, events), []
        for run in (as_file, as_stream):
            delays, false = outcome(run(model, stages), EMOTION[scenario[0]], CALM_WINDOWS)
            cells += [f"{len(delays) / events:.0%}", false]
        row(*described(scenario), events, *cells)


def waves(model, arguments):
    dev = read_dev(arguments.data)
    course = [0] * DAY_WINDOWS + [*np.linspace(0, 1, CLIMB_WINDOWS)] + [1] * TOP_WINDOWS
    header(f"Each event has {DAY_WINDOWS} calm windows.", *SCENARIO, "Caught", "Delay", "False")
    for scenario in WAVES:
        events = affordable(arguments.events // 4, scenario, course)
        alerts = as_file(model, draw(model, dev, scenario, course, events))
        delays, false = outcome(alerts, EMOTION[scenario[0]], DAY_WINDOWS)
        delay = f"{np.median(delays):.0f} min" if delays else "-"
        row(*described(scenario), events, f"{len(delays) / events:.0%}", delay, false)


def read_stream(path):
    stream = pl.read_ndjson(path).select(
        pl.col("id").cast(pl.String),
        "text",
        time=pl.col("created_at").str.to_datetime(time_zone="UTC").dt.epoch("ms"),
        events=pl.concat_list("event"),
    )
    posts = stream.unique("id", keep="first", maintain_order=True)
    return pl.concat([POSTS.to_frame(), posts], how="diagonal")


def analyze(model, posts):
    """The windows and the firing records."""
    found = list(replay(Engine(model, Windows(), Watchlist()), posts))
    fired = [alert for step in found for alert in step.alerts if alert.state == "firing"]
    return pl.concat(step.windows for step in found), fired


def subject(alert):
    return "volume" if alert.kind == "surge" else alert.emotion


def stability(model, arguments):
    note = f"Each stream is run {TRIALS} more times, with {DROPPED:.0%} of its posts dropped."
    header(note, "Stream", "Alerts", "Same window", "Within 30 min", "Longest move", "Lost", "New")
    for name in SINGLE_EVENTS:
        posts = read_stream(arguments.data / "streams" / f"{name}.jsonl.gz")
        _, whole = analyze(model, posts)
        moves, new = [], 0
        for seed in range(TRIALS):
            _, fired = analyze(model, posts.sample(fraction=1 - DROPPED, seed=seed))
            apart = np.array(
                [
                    [
                        abs(minutes(a.window_start) - minutes(b.window_start))
                        if subject(a) == subject(b)
                        else math.inf
                        for b in fired
                    ]
                    for a in whole
                ]
            )
            moves += apart.min(axis=1).tolist()
            new += (apart.min(axis=0) > SAME_ALERT).sum()
        moves = np.array(moves)
        within = (f"{(moves <= limit).mean():.0%}" for limit in (0, 30))
        longest = f"{moves[moves <= SAME_ALERT].max():.0f} min"
        row(name, len(whole), *within, longest, (moves > SAME_ALERT).sum(), new)


def streams(model, arguments):
    note = f"A busy day has {BUSY_DAY} posts or more."
    header(note, "Stream", "Event-days", *KINDS, "Per event-day", "Busy days", "Per busy day")
    folder = arguments.data / "streams"
    for path in sorted(p for name in arguments.streams for p in folder.glob(f"{name}.jsonl.gz")):
        if not {"event", "created_at"} <= set(pl.scan_ndjson(path).collect_schema()):
            continue
        windows, fired = analyze(model, read_stream(path))
        days = windows.group_by("event", floor_time(pl.col("start"), DAY)).agg(pl.sum("posts"))
        busy = set(days.filter(pl.col("posts") >= BUSY_DAY).select("event", "start").iter_rows())
        on_busy = sum(
            (alert.event, floor_time(int(minutes(alert.window_start)) * MINUTE, DAY)) in busy
            for alert in fired
        )
        row(
            path.name.split(".")[0],
            f"{days.height:,}",
            *(sum(alert.kind == kind for alert in fired) for kind in KINDS),
            f"{len(fired) / days.height:.3f}",
            len(busy),
            f"{on_busy / max(len(busy), 1):.2f}",
        )


def main():
    tables = {table.__name__: table for table in (steps, waves, stability, streams)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with labelled/ and streams/")
    parser.add_argument("--events", type=int, default=200, help="events drawn for each row")
    parser.add_argument("--streams", nargs="*", default=["*"], help="by default, all")
    parser.add_argument("--tables", nargs="*", choices=tables, default=list(tables))
    arguments = parser.parse_args()
    model = Model.load(Scoring())
    for name in arguments.tables:
        tables[name](model, arguments)


if __name__ == "__main__":
    main()
