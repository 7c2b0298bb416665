"""The stored posts that explain a window."""

import math

import polars as pl

from weanstream.events.alerts.pools import sample_size
from weanstream.events.explain import BASELINE_POSTS, WINDOW_POSTS, thin
from weanstream.runtime.ports import StateView

_LEAST_WINDOWS = 6


def fetch_samples(
    view: StateView, timeline: pl.DataFrame, event: str, since: int, start: int, baseline: int
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """SAMPLES of the windows from `since` to `start`, and of the `baseline` ms before, in one read.

    `timeline` is WINDOWS that include the event's. For a single window, `since` is `start`.
    """
    own = timeline.filter(pl.col("event") == event).sort("start")
    time = pl.col("start")
    starts = [
        *_enough(own.filter(time.is_between(since - baseline, since - 1)), BASELINE_POSTS),
        *_enough(own.filter(time.is_between(since, start)), WINDOW_POSTS),
    ]
    posts = view.samples(event, starts).sort("start", "time", "id")
    return posts.filter(time >= since), posts.filter(time < since)


def _enough(windows: pl.DataFrame, posts: int) -> list[int]:
    """Starts of evenly spaced windows that hold about this many posts."""
    held = max(windows.select(sample_size().sum()).item(), 1)
    needed = max(math.ceil(windows.height * posts / held), _LEAST_WINDOWS)
    return thin(windows.reverse(), needed)["start"].to_list()
