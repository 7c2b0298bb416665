"""A corpus from a running group: its exact totals, and its stored sample weighted up to them."""

import numpy as np
import polars as pl

from weanstream.briefing.corpus import Corpus, counted_labels, genuine
from weanstream.errors import StateError
from weanstream.methods.model import Model
from weanstream.network.words import WordEmotions
from weanstream.pipeline.aggregate import SAMPLE_SIZE
from weanstream.pipeline.checks import Check
from weanstream.pipeline.engine import Engine
from weanstream.ports import StateView
from weanstream.records import POSTS
from weanstream.settings import Duration, Windows

MOST_FETCHED = 30_000
"""Stored posts read for one briefing, about."""

_WINDOWS_PER_READ = 50
"""Redis does nothing else while it answers, and the workers are waiting on it."""


def stored_corpus(state: StateView, model: Model, event: str, check: Check | None = None) -> Corpus:
    """With a `check`, the state's totals are those that it has corrected."""
    fingerprint, windows = state.fingerprint(), state.timelines([event])
    if fingerprint is None or windows.is_empty():
        raise StateError("no event of that name is stored; it may have expired")
    real = (pl.col("posts") - pl.col("spam")).alias("posts")
    totals = windows.select("start", real, *counted_labels(model))
    drawn = _draw(totals.filter(pl.col("posts") > 0))
    parts = [
        state.samples({event: part["start"].to_list()})
        for part in drawn.iter_slices(_WINDOWS_PER_READ)
    ]
    sample = pl.concat([state.samples({}), *parts]).join(drawn, on="start", maintain_order="left")
    weighted = sample.with_columns(
        weight=pl.col("stands_for") / pl.len().over("start"), events=pl.lit([event])
    )
    engine = Engine(model, Windows(Duration(fingerprint.window)))
    observed = engine.observe(pl.concat([POSTS.to_frame(), weighted], how="diagonal"))
    scored = engine.score(observed, WordEmotions.of(state.words([event])))
    return Corpus(
        event=event,
        # A stored post was no advert when it was counted, whatever a later release makes of it.
        posts=genuine(scored.with_columns(spam=False), model, check),
        totals=totals,
        check=check,
        window=fingerprint.window,
        spam=int(windows["spam"].sum()),
        splits=state.splits(event).select("dimension", "value", real, *counted_labels(model)),
        expired=round(drawn.join(sample, on="start", how="anti")["stands_for"].sum()),
    )


def _draw(totals: pl.DataFrame) -> pl.DataFrame:
    """The windows to read: all, or a systematic sample by size. Each `stands_for` so many posts."""
    posts = totals["posts"].to_numpy()
    stored = np.minimum(posts, SAMPLE_SIZE)
    chance = np.ones(len(posts))
    if stored.sum() > MOST_FETCHED:
        chance = np.minimum(MOST_FETCHED * posts / (posts.sum() * stored), 1)
    chosen = np.diff(np.floor(np.cumsum(chance) + 0.5), prepend=0) > 0
    return totals.select("start", stands_for=posts / chance).filter(chosen)
