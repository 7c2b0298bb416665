"""Invented posts, and engines to run them through."""

import json
from functools import cache

import polars as pl

from weanstream.methods.model import Model
from weanstream.network.slices import LINKS, ROWS
from weanstream.network.words import WordEmotions
from weanstream.pipeline.engine import Engine
from weanstream.records import LABELS, POSTS
from weanstream.settings import DAY, Scoring, Windows

NOON = 1_719_806_400_000
"""2024-07-01 12:00 in Beijing."""
NOW = NOON + 30 * DAY


@cache
def engine_for(method="adaptive"):
    return Engine(Model.load(Scoring(method=method)), Windows())


def post(id, text="暴雨冲垮了大桥[泪]", time=NOON, event="暴雨", **fields):
    events = [event] if isinstance(event, str) else event
    return {"id": str(id), "text": text, "time": time, "events": events, **fields}


def frame(posts):
    return pl.DataFrame(list(posts), POSTS)


def message(post):
    """As it would be on the input topic."""
    names = {"events": "event", "time": "created_at"}
    return json.dumps({names.get(name, name): value for name, value in post.items()}).encode()


def changes(posts, now=NOW, method="adaptive"):
    engine = engine_for(method)
    return engine.changes(engine.score(engine.observe(frame(posts)), WordEmotions.of()), now)


def rows(posts):
    """ROWS from (event, words, {label: link value})."""
    return pl.DataFrame(
        [
            {"event": event, "account": 0, "words": list(words), "stands_for": 1}
            | {link: values.get(label, 0) for link, label in zip(LINKS, LABELS, strict=True)}
            for event, words, values in posts
        ],
        ROWS,
    )
