"""Runs every kind's test on many windows at once. It knows nothing of earlier alerts."""

from collections import defaultdict
from collections.abc import Collection

import numpy as np
import polars as pl

from weanstream.alerts.kinds import DETECTORS, Detection, Observation
from weanstream.alerts.rolling import Rolling
from weanstream.alerts.statistics import Policies, Statistics, samples
from weanstream.alerts.timeline import LONGEST_SPAN, Timeline, sample_size
from weanstream.methods.shares import Estimator
from weanstream.watchlist import Watchlist


def longest_baseline(watchlist: Watchlist) -> int:
    return max(p.baseline_windows for p in (watchlist.default, *watchlist.policies.values()))


def observe(
    windows: pl.DataFrame,
    due: pl.Expr,
    followed: Collection[str],
    length: int,
    watchlist: Watchlist,
    estimator: Estimator,
    stories: Collection[str] = (),
) -> dict[str, list[Observation]]:
    """The `due` rows of dated WINDOWS that have posts enough to be judged, in order.

    An event that is not `followed` has them only from its first detection on.
    """
    windows = _judged(windows, due, length, watchlist)
    rows = np.flatnonzero(windows["judged"].to_numpy())
    if not len(rows):
        return {}
    events, rolling = windows["event"].gather(rows), Rolling(windows, length, estimator)
    in_story = events.is_in(list(stories)).to_numpy()
    found = Statistics(rolling, rows, _policies(events, watchlist), in_story)

    detections: dict[int, list[Detection]] = defaultdict(list)
    for kind, detector in DETECTORS.items():
        wanted = found.policies(lambda policy: kind in policy.kinds)  # noqa: B023
        for row, detection in detector.detect(found):
            if wanted[row]:
                detections[row].append(detection)

    detected = np.zeros(len(rows), dtype=bool)
    detected[list(detections)] = True
    needed = pl.col("detected").cum_max().over("event") | pl.col("event").is_in(list(followed))
    kept = pl.DataFrame({"event": events, "detected": detected}).select(needed.arg_true())
    places = kept.to_series().to_numpy()
    observations = defaultdict(list)
    for event, row, *figures in zip(
        events.gather(places),
        places.tolist(),
        rolling.starts[rows[places]].tolist(),
        *(samples(each[places]) for each in (found.latest, found.recent, found.complete)),
        found.before[places].volume.tolist(),
        strict=True,
    ):
        observations[event].append(Observation._make((*figures, detections.get(row, []))))
    return observations


def _judged(windows: pl.DataFrame, due: pl.Expr, length: int, watchlist: Watchlist) -> pl.DataFrame:
    """Those with posts, in order and marked as `judged` or not, up to each event's last judged.

    Most windows of a real feed are a trickle that is never judged, so this reads only counts.
    """
    counts = windows.select("event", "start", "posts", "spam", due=due).with_row_index()
    # Long names that share their start are dear to compare, so each is put in order only once.
    in_order = pl.col("event").cast(pl.Enum(counts["event"].unique().sort())).to_physical()
    counts = counts.filter(sample_size() > 0).sort(in_order, "start")
    timeline, policies = Timeline.of(counts, length), _policies(counts["event"], watchlist)
    held = timeline.posts(timeline.span(timeline.slots, LONGEST_SPAN))
    enough = policies(lambda p: p.enabled) & (held >= policies(lambda p: p.min_posts))
    counts = counts.with_columns(judged=pl.col("due") & pl.Series(enough))
    counts = counts.filter(pl.col("judged").cum_max(reverse=True).over(pl.col("event").rle_id()))
    return windows[counts["index"]].with_columns(counts["judged"])


def _policies(events: pl.Series, watchlist: Watchlist) -> Policies:
    own = {event: p for event, p in watchlist.policies.items() if p != watchlist.default}
    index = np.zeros(len(events), dtype=np.int64)
    if own:
        places = {event: place for place, event in enumerate(own, 1)}
        index = events.replace_strict(places, default=0, return_dtype=pl.Int64).to_numpy()
    return Policies([watchlist.default, *own.values()], index)
