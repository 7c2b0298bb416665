"""Charts as PNG. Their words stand beside them as text, so they need no Chinese font."""

import math
from collections.abc import Sequence
from io import BytesIO
from typing import NamedTuple

import numpy as np
import polars as pl
from PIL import Image, ImageDraw, ImageFont

from weanstream.briefing.findings import Mix
from weanstream.briefing.render.document import COLOURS, TEXT_WIDTH, Picture
from weanstream.briefing.render.writer import local
from weanstream.records import LABELS, floor_time
from weanstream.settings import DAY, HOUR, MINUTE

STACKED = ("anger", "sad", "fear", "surprise", "joy", "love", "neutral")
"""From the axis up: the negative emotions lie where they are easiest to compare."""

_SCALE = 10
"""Pixels to the millimetre."""
_HEIGHT, _LEFT, _TOP, _BOTTOM = 460, 100, 62, 46
_MOST_BARS, _MOST_TICKS = 130, 9
_STEPS = (
    *(minutes * MINUTE for minutes in (1, 5, 10, 15, 30)),
    *(hours * HOUR for hours in (1, 2, 3, 6, 12)),
    *(days * DAY for days in (1, 2, 4, *(7 * 2**power for power in range(18)))),
)
_RULE, _BAND, _INK = "#d5d9e0", "#f1f3f6", "#1b2230"


class Timeline(NamedTuple):
    picture: Picture
    step: int
    outside: int
    """Posts before or after the stretch drawn."""


def _picture(image: Image.Image, alt: str) -> Picture:
    png = BytesIO()
    image.save(png, "png")
    return Picture(png.getvalue(), image.width / _SCALE, image.height / _SCALE, alt)


def _stretch(windows: pl.DataFrame, length: int) -> tuple[int, int]:
    """All but the strays: replies trail an event by months, and would squeeze it into one bar."""
    starts, running = windows["start"].to_numpy(), np.cumsum(windows["posts"].to_numpy())
    first, last = starts[np.searchsorted(running, [0.01 * running[-1], 0.97 * running[-1]])]
    margin = (last - first) // 8 + length
    near = starts[(first - margin <= starts) & (starts <= last + margin)]
    return int(near[0]), int(near[-1]) + length


def timeline(windows: pl.DataFrame, length: int, phases: Sequence[int], alt: str) -> Timeline:
    """Posts by emotion over time, under the phases' numbers."""
    start, end = _stretch(windows, length)
    fitting = (step for step in _STEPS if not step % length and end - start <= _MOST_BARS * step)
    step = next(fitting, length * math.ceil((end - start) / length / _MOST_BARS))
    start, end = floor_time(start, step), floor_time(end - 1, step) + step
    shown = windows.filter(pl.col("start").is_between(start, end, "left"))
    bars = shown.group_by(floor_time(pl.col("start"), step)).agg(pl.col("posts", *LABELS).sum())
    highest = int(bars["posts"].to_numpy().max())
    tick = _round_step(highest / 4)
    top = tick * math.ceil(highest / tick)

    image = Image.new("RGB", (TEXT_WIDTH * _SCALE, _HEIGHT), "white")
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(26)
    right, floor = image.width - 4, _HEIGHT - _BOTTOM

    def x(time: int) -> float:
        return _LEFT + (right - _LEFT) * (min(max(time, start), end) - start) / (end - start)

    def y(posts: float) -> float:
        return floor - (floor - _TOP) * posts / top

    edges = [*map(x, phases), right]
    for at in range(1, len(phases), 2):
        draw.rectangle((edges[at], _TOP - 14, edges[at + 1], floor), _BAND)
    for posts in range(0, top + 1, tick):
        draw.line((_LEFT, y(posts), right, y(posts)), _RULE, 1)
        draw.text((_LEFT - 10, y(posts)), f"{posts:,}", COLOURS["muted"], font, "rm")
    for bar in bars.iter_rows(named=True):
        left, width = x(bar["start"]), x(bar["start"] + step) - x(bar["start"])
        scale, below = bar["posts"] / (sum(bar[label] for label in LABELS) or 1), 0.0
        for label in STACKED:
            above = below + bar[label] * scale
            if y(below) - y(above) >= 0.5:
                draw.rectangle((left + 1, y(above), left + 0.88 * width, y(below)), COLOURS[label])
            below = above
    between = next(each for each in _STEPS if each * _MOST_TICKS >= end - start)
    for time in range(floor_time(start - 1, between) + between, end, between):
        moment = local(time)
        label = f"{moment:%H:%M}" if moment.hour or moment.minute else f"{moment:%m-%d}"
        draw.line((x(time), floor, x(time), floor + 8), COLOURS["muted"], 2)
        draw.text((min(x(time), right - 40), floor + 14), label, COLOURS["muted"], font, "mt")
    centre = 0.0
    for at, edge in enumerate(edges[:-1]):
        # Phases may be minutes apart in a chart of weeks, so their numbers make room.
        centre = min(max(edge, centre + 44), right - 44 * (len(phases) - at) + 24)
        draw.line((centre, 36, edge, _TOP - 10, edge, floor), COLOURS["muted"], 1)
        draw.ellipse((centre - 18, 1, centre + 18, 37), _INK)
        draw.text((centre, 19), str(at + 1), "white", font, "mm")
    outside = int(windows["posts"].sum()) - int(shown["posts"].sum())
    return Timeline(_picture(image, alt), step, outside)


def _round_step(least: float) -> int:
    return next(
        int(each * 10**power)
        for power in range(12)
        for each in (1, 2, 5)
        if each * 10**power >= least
    )


def mix_bar(mix: Mix, width: int) -> Picture:
    image = Image.new("RGB", (width * _SCALE, 24), COLOURS["neutral"])
    draw, left = ImageDraw.Draw(image), 0.0
    for label in STACKED:
        right = left + mix.shares[label] * image.width
        draw.rectangle((left, 0, right, image.height), COLOURS[label])
        left = right
    return _picture(image, "")


def phase_columns(mixes: Sequence[Mix], sizes: Sequence[float], alt: str) -> Picture:
    """A column for each phase, as high as the share of that phase's posts that the mix holds."""
    image = Image.new("RGB", (40 * len(mixes), 30), "white")
    draw = ImageDraw.Draw(image)
    shares = [mix.posts / max(size, 1) for mix, size in zip(mixes, sizes, strict=True)]
    for at, (mix, share) in enumerate(zip(mixes, shares, strict=True)):
        floor = image.height - 1.0
        draw.line((40 * at, floor, 40 * at + 32, floor), _RULE)
        for label in filter(mix.shares.get, STACKED):
            top = floor - mix.shares[label] * share / max(shares) * (image.height - 1)
            draw.rectangle((40 * at, top, 40 * at + 32, floor), COLOURS[label])
            floor = top
    return _picture(image, alt)
