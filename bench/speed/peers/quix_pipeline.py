# /// script
# dependencies = ["quixstreams", "rjieba"]
# ///
"""Quix Streams with rjieba and a dictionary: post records and five-minute sums, with a changelog.

It is given every advantage that keeps the job the same. Its input is already keyed by event, so
posts make no second trip through Kafka. A window is emitted once, when it closes. Commits are five
seconds apart. It does not drop repeated ids, and late posts are lost.
"""

import csv
import sys
from datetime import datetime, timedelta
from pathlib import Path

import rjieba
from quixstreams import Application

EMOTIONS = ("love", "joy", "anger", "sad", "fear", "surprise")
broker, source, posts, windows, thesaurus = sys.argv[1:]
with Path(thesaurus).open(encoding="utf-8") as rows:
    WORDS = {row["word"]: row["emotion"] for row in csv.DictReader(rows, delimiter="\t")}


def score(post):
    emotions = dict.fromkeys(EMOTIONS, 0)
    for word in rjieba.cut(post["text"]):
        if word in WORDS:
            emotions[WORDS[word]] += 1
    return {
        "id": post["id"],
        "created_at": post["created_at"],
        "event": post["event"],
        "emotions": emotions,
    }


def first(record):
    return [1, *record["emotions"].values()]


def add(sums, record):
    return [a + b for a, b in zip(sums, first(record), strict=True)]


def posted_at(post, *_):
    return int(datetime.fromisoformat(post["created_at"]).timestamp() * 1000)


app = Application(
    broker,
    consumer_group=source,
    auto_offset_reset="earliest",
    loglevel="WARNING",
    consumer_extra_config={"fetch.queue.backoff.ms": 10},
    producer_extra_config={"linger.ms": 50},
)
scored = app.dataframe(app.topic(source, timestamp_extractor=posted_at)).apply(score)
scored = scored.to_topic(app.topic(posts))
scored.tumbling_window(timedelta(minutes=5)).reduce(add, first).final().to_topic(app.topic(windows))
app.run()
