"""The stored posts that explain alerts."""

import math
from collections import defaultdict
from collections.abc import Sequence

import polars as pl

from weanstream.alerts.episodes import Turn
from weanstream.alerts.explain import BASELINE_POSTS, WINDOW_POSTS, thin
from weanstream.alerts.pools import sample_size
from weanstream.alerts.reasons import stretches
from weanstream.ports import StateView

_LEAST_WINDOWS = 6


def fetch_samples(view: StateView, timeline: pl.DataFrame, firing: Sequence[Turn]) -> pl.DataFrame:
    """SAMPLES for all the turns, in one read. `timeline` is WINDOWS that include their events'."""
    wanted: dict[str, list[int]] = defaultdict(list)
    windows = timeline.select("event", "start", size=sample_size())
    for turn, own, baseline in stretches(firing, windows):
        wanted[turn.alert.event] += _enough(own, WINDOW_POSTS) + _enough(baseline, BASELINE_POSTS)
    return view.samples(wanted)


def _enough(windows: pl.DataFrame, posts: int) -> list[int]:
    """Starts of evenly spaced windows that hold about this many posts."""
    held = max(windows["size"].sum(), 1)
    needed = max(math.ceil(windows.height * posts / held), _LEAST_WINDOWS)
    return thin(windows.reverse(), needed)["start"].to_list()
