"""A window's error just after its event's mix has changed, in a file and on the stream."""

from functools import partial

import numpy as np
import polars as pl

from bench.accuracy.common import SEED
from weanstream.network.words import WordEmotions
from weanstream.pipeline.neighbours import Neighbours
from weanstream.records import LABELS
from weanstream.runtime.memory_monitor import MemoryMonitor
from weanstream.runtime.refresh import Refresher
from weanstream.settings import MINUTE
from weanstream.state.memory import MemoryStore
from weanstream.training.evaluate.scored import as_posts

_EVENTS, _POSTS, _BEFORE, _AFTER = 20, 60, 8, 3
_BATCH = 6
"""Posts of an event in a live batch."""
_START, _WINDOW = 1_719_806_400_000, 5 * MINUTE
_CALM = {"love": 0.3, "joy": 0.15, "anger": 0.1, "sad": 0.05, "surprise": 0.05, "neutral": 0.35}
_ANGRY = {"love": 0.05, "joy": 0.05, "anger": 0.6, "sad": 0.05, "surprise": 0.05, "neutral": 0.2}


def _events(pool, before, after):
    """Events of labelled comments, in order of time, whose mix changes between two windows."""
    rng, parts = np.random.default_rng(SEED), []
    sizes = dict(pool["truth"].value_counts().rows())
    for event in range(_EVENTS):
        for mix, first, windows in ((before, 0, _BEFORE), (after, _BEFORE, _AFTER)):
            odds = np.array([mix.get(label, 0) / sizes[label] for label in pool["truth"]])
            drawn = pool[rng.choice(len(pool), windows * _POSTS, p=odds / odds.sum())]
            place = pl.int_range(pl.len()) + first * _POSTS
            time = _START + place * (_WINDOW // _POSTS)
            parts.append(drawn.with_columns(events=pl.lit([f"e{event}"]), time=time))
    return as_posts(pl.concat(parts).sort("time", maintain_order=True))


def _live(engine, posts):
    """The stream's order of work: score a batch with the network so far, and only then learn it."""
    store, neighbours, scored = MemoryStore(), Neighbours(), []
    store.claim(engine.fingerprint("posts"))
    refresher = Refresher(store, engine, MemoryMonitor())
    for batch in engine.observe(posts).iter_slices(_BATCH * _EVENTS):
        now = batch["time"].max()
        refresher.step(now)
        words = store.words(batch["events"].explode().unique().to_list())
        scored.append(engine.score(batch, WordEmotions.of(words), neighbours))
        store.commit([], engine.changes(scored[-1], now), now)
    return pl.concat(scored)


def after_a_turn(bench):
    """Anger's share / mean error of shares, in windows of 60 posts around a turn"""
    pool = bench.comments["test"].select("text", "truth")
    runs = {
        "adaptive, file": bench.scorer(),
        "adaptive, stream": partial(_live, bench.engine()),
        "prior": bench.scorer("prior"),
    }
    gaps = [(pl.col(label) - (pl.col("truth") == label)).mean().abs() for label in LABELS]
    for turn, mixes in (("10% to 60%", (_CALM, _ANGRY)), ("60% to 10%", (_ANGRY, _CALM))):
        posts = _events(pool, *mixes)
        for name, score in runs.items():
            scored = score(posts).with_columns(truth=posts["truth"])
            windows = scored.group_by("events", place=(pl.col("time") - _START) // _WINDOW).agg(
                pl.col("anger").mean(), error=pl.mean_horizontal(gaps)
            )
            row = {"Anger goes from": turn, "Method": name}
            for title, later in (("Last before", -1), ("First after", 0), ("Third after", 2)):
                found = windows.filter(place=_BEFORE + later)
                row[title] = f"{found['anger'].mean():.0%} / {found['error'].mean():.3f}"
            yield row
