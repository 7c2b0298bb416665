"""Seeded random samples of events: from scored posts, as a sheet, and from a running group."""

from collections import Counter
from collections.abc import Mapping
from typing import Any
from zlib import crc32

import numpy as np
import polars as pl

from weanstream.labelling.matching import gist, match_posts
from weanstream.labelling.sheet import COLUMNS, DRAWN
from weanstream.ports import StateView
from weanstream.records import OTHER_EVENT, SAMPLES, floor_time, iso_time

_PICKS = 400
"""Tries at finding posts in windows that still have their samples."""


def draw(members: pl.DataFrame, size: int, events: int, seed: int) -> pl.DataFrame:
    """`members` has `id`, `event`, `text` and `time` for each genuine post in each of its events.

    An event's rows are in random order, so the first so many are a random sample too, and a larger
    sample begins with the smaller one. Neither depends on the order of the input.
    """
    sizes = members["event"].value_counts()
    largest = sizes.sort(pl.col("event") == OTHER_EVENT, -pl.col("count").cast(int), "event")
    parts = [pl.DataFrame(schema=dict.fromkeys(COLUMNS, pl.String))]
    for event, count in largest.head(events).iter_rows():
        order = np.random.default_rng([seed, crc32(event.encode())]).permutation(count)
        posts = members.filter(event=event).sort("id")[order[:size]]
        parts.append(
            posts.select(
                *("id", "event", "text"),
                drawn=pl.lit(DRAWN),
                drawn_from=pl.lit(str(count)),
                created_at=iso_time(pl.col("time")),
            )
        )
    return pl.concat(parts, how="diagonal")


def draw_stored(
    state: StateView, event: str, taken: Mapping[str, int | None], length: int, size: int
) -> tuple[pl.DataFrame, int]:
    """Up to so many SAMPLES, each as likely as any other post, and how many posts they stand for.

    A window keeps only a sample, so a window is picked by its count of posts, and then one of its
    sample. `taken` has the time of each post that was drawn before. The same ones give the same
    draw, so reloading the page gets no one past a hard post.
    """
    windows = state.timelines([event])
    starts, posts = windows["start"].to_numpy(), (windows["posts"] - windows["spam"]).to_numpy()
    used = Counter(floor_time(time, length) for time in taken.values() if time is not None)
    left = np.maximum(posts - [used[start] for start in starts.tolist()], 0).astype(int)
    random = np.random.default_rng([crc32(event.encode()), len(taken)])
    places = random.choice(left.sum(), min(left.sum(), _PICKS), replace=False)
    picks = starts[np.searchsorted(left.cumsum(), places, side="right")].tolist()
    found: list[tuple[Any, ...]] = []
    kept: dict[int, list[tuple[Any, ...]] | None] = {}
    closed = 0
    for first in range(0, len(picks), size):
        part = picks[first : first + size]
        new = sorted(set(part) - set(kept))
        kept |= dict.fromkeys(new)
        samples = state.samples({event: new}).sort("id")
        for (start,), rows in samples.sample(fraction=1, shuffle=True, seed=len(taken)).group_by(
            "start"
        ):
            kept[start] = rows.filter(~pl.col("id").is_in(list(taken))).rows()
        # Going on past a window whose sample is used up would favour the smaller windows.
        exhausted = False
        for start in part:
            if (free := kept[start]) is None:
                closed += 1
            elif exhausted := not free:
                break
            else:
                found.append(free.pop())
        if exhausted or len(found) >= size:
            break
    reached = len(found) / max(len(found) + closed, 1)
    return pl.DataFrame(found, SAMPLES, orient="row"), round(reached * int(posts.sum()))


def extended(sheet: pl.DataFrame, drawn: pl.DataFrame) -> pl.DataFrame:
    """A sheet that someone has begun, whole, and then the rows of a draw that it lacks."""
    sheet = sheet.with_columns(id=match_posts(sheet, drawn).fill_null(sheet["id"]))
    keys = pl.col("id"), gist("event")
    return pl.concat(
        [sheet, drawn.join(sheet, on=keys, how="anti", maintain_order="left")], how="diagonal"
    )
