"""Turns `story.toml`, a few texts and curves, into the same few thousand posts on every run."""

import random
from collections.abc import Iterator
from importlib.resources import files

import msgspec
import numpy as np
import polars as pl

from weanstream.records import POSTS
from weanstream.settings import MINUTE

START = 1_719_824_400_000
"""2024-07-01 17:00 in Beijing."""

_EMOTICON_RATE = 0.45

Curve = list[tuple[float, float]]
Leanings = dict[str, dict[str, float]]


class Voice(msgspec.Struct):
    mood: str
    weight: Curve
    texts: list[str]


class Event(msgspec.Struct):
    name: str
    volume: Curve
    voice: list[Voice]


class Story(msgspec.Struct):
    minutes: int
    places: list[str]
    endings: list[str]
    platforms: Leanings
    categories: Leanings
    emoticons: dict[str, list[str]]
    event: list[Event]


def story_posts(end: int | None = None) -> pl.DataFrame:
    """POSTS in time order: from `START`, or moved so that the story stops at `end`."""
    script = files(__package__).joinpath("story.toml").read_bytes()
    story = msgspec.toml.decode(script, type=Story)
    start = START if end is None else end - story.minutes * MINUTE
    dice = random.Random(7)
    rows = [post for event in story.event for post in _tell(story, event, start, dice)]
    # The start is part of each id, or a second feed to one group would be all duplicates.
    ids = pl.format("demo-{}-{}", pl.lit(start // 1000), pl.int_range(pl.len()))
    return pl.DataFrame(rows, schema=POSTS).sort("time", maintain_order=True).with_columns(id=ids)


def _tell(
    story: Story, event: Event, start: int, dice: random.Random
) -> Iterator[dict[str, object]]:
    volume = _trace(event.volume, story.minutes)
    weights = zip(*(_trace(voice.weight, story.minutes) for voice in event.voice), strict=True)
    for minute, (rate, weight) in enumerate(zip(volume, weights, strict=True)):
        for voice in dice.choices(event.voice, weight, k=round(rate * dice.uniform(0.7, 1.3))):
            yield {
                "text": _compose(story, voice, dice),
                "time": start + minute * MINUTE + dice.randrange(60) * 1000,
                "events": [event.name],
                "platform": _lean(story.platforms, voice.mood, dice),
                "category": _lean(story.categories, voice.mood, dice),
            }


def _trace(curve: Curve, minutes: int) -> list[float]:
    at, values = zip(*curve, strict=True)
    return list(np.interp(np.arange(minutes), at, values).tolist())


def _compose(story: Story, voice: Voice, dice: random.Random) -> str:
    text = dice.choice(voice.texts).format(place=dice.choice(story.places))
    if voice.mood != "neutral":
        text += dice.choice(story.endings)
    if dice.random() < _EMOTICON_RATE:
        text += dice.choice(story.emoticons[voice.mood])
    return text


def _lean(options: Leanings, mood: str, dice: random.Random) -> str:
    weights = [option["size"] * option.get(mood, 1) for option in options.values()]
    return dice.choices(list(options), weights)[0]
