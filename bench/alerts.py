"""How often alerts are right: on windows drawn from labelled posts, and on real streams.

python bench/alerts.py DATA [--events 1000] [--streams NAME ...]
"""

import argparse
from collections import defaultdict
from datetime import datetime
from pathlib import Path

import numpy as np
import polars as pl

from weanstream.alerts import AlertScan
from weanstream.alerts.episodes import Episodes
from weanstream.alerts.record import iso
from weanstream.alerts.signs import is_judged, look
from weanstream.alerts.state import AlertState
from weanstream.methods.model import Model
from weanstream.pipeline.engine import Engine
from weanstream.records import LABELS, POSTS, PROBABILITIES, SAMPLES, floor_time
from weanstream.runtime.replay import replay
from weanstream.settings import DAY, Scoring, Windows
from weanstream.watchlist import Watchlist

CALM_WINDOWS, RISEN_WINDOWS = 24, 3
STAGES = 5
KINDS = ("rise", "negative", "surge")
BUSY_DAY = 200  # posts
LENGTH = Windows().window
# Label, posts a window, share before, share after, and the standard deviation of the true share.
SCENARIOS = (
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


def draw(evidence, labels, scenario, events, random):
    """Events that are calm and then rise, drawn with replacement from scored posts.

    Yields their WINDOWS after each of STAGES equal parts of every window's posts.
    """
    label, posts, before, after, wander = scenario
    others = np.zeros(len(labels))
    for other, weight in OTHERS.items():
        if other != label:
            others[labels == other] = weight / (labels == other).sum()
    rates = np.tile([before] * CALM_WINDOWS + [after] * RISEN_WINDOWS, events)
    rates = np.clip(rates + wander * random.standard_normal(len(rates)), 0, 1)
    event, slot = np.divmod(np.arange(len(rates)), CALM_WINDOWS + RISEN_WINDOWS)
    sums = np.zeros((len(rates), len(PROBABILITIES)))
    for drawn in range(1, posts + 1):
        rest = random.choice(len(labels), len(rates), p=others / others.sum())
        shown = random.choice(np.flatnonzero(labels == label), len(rates))
        sums += evidence[np.where(random.random(len(rates)) < rates, shown, rest)]
        if not drawn % (posts // STAGES):
            yield pl.DataFrame(
                np.hstack([sums, sums]), LABELS + PROBABILITIES, orient="row"
            ).with_columns(
                event=pl.Series(event).cast(pl.String), start=slot * LENGTH, posts=drawn, spam=0
            )


def as_file(model, stages):
    return AlertScan(model, Windows(), Watchlist()).advance(stages[-1], SAMPLES.to_frame())


def as_stream(model, stages):
    """Each window is judged whenever it grows, which gives chance more tries."""
    watchlist, start, states = Watchlist(), pl.col("start"), defaultdict(AlertState)
    for now in range(0, (CALM_WINDOWS + RISEN_WINDOWS) * LENGTH, LENGTH):
        for stage in stages:
            timeline = pl.concat([stages[-1].filter(start < now), stage.filter(start == now)])
            judged = is_judged(watchlist) & (start == now)
            firing = [event for event, state in states.items() if state.firing]
            looks = look(timeline, judged, firing, LENGTH, watchlist, model.estimator)
            for event, own in looks.items():
                episodes = Episodes(event, states[event], watchlist.default, LENGTH)
                yield from (turn.alert for turn in episodes.follow(own))


def outcome(alerts, emotion, events):
    """The part of the rises that were caught, and the number of false alerts."""
    risen = iso(CALM_WINDOWS * LENGTH)
    fired = [alert for alert in alerts if alert.state == "firing"]
    caught = {a.event for a in fired if a.window_start >= risen and a.emotion == emotion}
    return f"{len(caught) / events:.1%}", sum(alert.window_start < risen for alert in fired)


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*names):
    row(*names)
    row(*["---"] * len(names))


def simulate(model, folder, events):
    dev = pl.concat(pl.read_ndjson(path) for path in sorted(folder.glob("labelled/smp-*-dev*")))
    evidence, labels = model.evidence(model.reader.read(dev["text"])), dev["label"].to_numpy()
    print(f"Each row has {events:,} rises and {events * CALM_WINDOWS:,} calm windows.\n")
    results = (f"{where}: {what}" for where in ("File", "Stream") for what in ("caught", "false"))
    header("Emotion", "Posts a window", "Share", "Wander", *results)
    for scenario in SCENARIOS:
        label, posts, before, after, wander = scenario
        stages = list(draw(evidence, labels, scenario, events, np.random.default_rng(0)))
        emotion = EMOTION[label]
        file, stream = (
            outcome(run(model, stages), emotion, events) for run in (as_file, as_stream)
        )
        row(emotion, posts, f"{before:.0%} to {after:.0%}", f"{wander:.0%}", *file, *stream)


def read_stream(path):
    stream = pl.read_ndjson(path).select(
        pl.col("id").cast(pl.String),
        "text",
        time=pl.col("created_at").str.to_datetime(time_zone="UTC").dt.epoch("ms"),
        events=pl.concat_list("event"),
    )
    return pl.concat([POSTS.to_frame(), stream.unique("id", keep="first")], how="diagonal")


def observe(model, paths):
    print(f"\nA busy day has {BUSY_DAY} posts or more.\n")
    header("Stream", "Event-days", *KINDS, "Per event-day", "Busy days", "Per busy day")
    for path in paths:
        steps = list(replay(Engine(model, Windows(), Watchlist()), read_stream(path)))
        day = floor_time(pl.col("start"), DAY)
        days = pl.concat(step.windows for step in steps).group_by("event", day).agg(pl.sum("posts"))
        fired = [alert for step in steps for alert in step.alerts if alert.state == "firing"]
        busy = set(days.filter(pl.col("posts") >= BUSY_DAY).select("event", "start").iter_rows())
        on_busy = sum((alert.event, _midnight(alert)) in busy for alert in fired)
        row(
            path.name.split(".")[0],
            f"{days.height:,}",
            *(sum(alert.kind == kind for alert in fired) for kind in KINDS),
            f"{len(fired) / days.height:.3f}",
            len(busy),
            f"{on_busy / max(len(busy), 1):.2f}",
        )


def _midnight(alert):
    start = datetime.fromisoformat(alert.window_start)
    return int(start.replace(hour=0, minute=0, second=0).timestamp()) * 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with labelled/ and streams/")
    parser.add_argument("--events", type=int, default=1000, help="events drawn for each row")
    parser.add_argument("--streams", nargs="*", default=["*"], help="by default, all")
    arguments = parser.parse_args()
    model = Model.load(Scoring(method="prior"))  # alerts read evidence, which no network changes
    simulate(model, arguments.data, arguments.events)
    streams = arguments.data / "streams"
    observe(
        model, sorted(p for name in arguments.streams for p in streams.glob(f"{name}.jsonl.gz"))
    )


if __name__ == "__main__":
    main()
