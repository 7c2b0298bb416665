"""The stream's order of work: score a batch with the network so far, and only then learn it."""

from dataclasses import replace

import numpy as np
import polars as pl

from bench.accuracy.common import SINGLE_EVENTS, one_event
from weanstream.fingerprint import Fingerprint
from weanstream.methods.adaptive import Adaptive
from weanstream.network.words import WordEmotions
from weanstream.pipeline.engine import Engine
from weanstream.records import EMOTIONS
from weanstream.runtime.refresh import Refresher
from weanstream.settings import MINUTE
from weanstream.state.memory import MemoryStore
from weanstream.training.evaluate.hidden import credit
from weanstream.training.evaluate.labels import Classes, macro_f1

BATCH = 50


class _Cold(Adaptive):
    """Never starts a whole solve from the stored vectors."""

    def solve(self, graph, warm):
        return super().solve(graph, WordEmotions.of())


class _Live:
    """A scorer, and its refresher's monitor."""

    def __init__(self, engine):
        self._engine = engine
        self.iterations = []

    def count(self, name, amount=1):
        pass

    def observe(self, name, value):
        if name == "refresh_iterations":
            self.iterations.append(value)

    def __call__(self, posts):
        engine, store, scored = self._engine, MemoryStore(), []
        model, windows = engine.model, engine.windows
        store.claim(
            Fingerprint(windows.window, windows.network_window, model.method, model.name, "posts")
        )
        refresher = Refresher(store, engine, self)
        now = posts["time"].max()
        for batch in engine.observe(posts).iter_slices(BATCH):
            words = store.words(batch["events"].explode().unique().to_list())
            scored.append(engine.score(batch, WordEmotions.of(words)))
            store.commit([], engine.changes(scored[-1], now), now)
            now += MINUTE
            refresher.step(now)
        return pl.concat(scored)


def warm_and_cold(bench):
    """Scoring each batch of 50 before it is learnt, with warm starts and without"""
    engine = bench.engine()
    cold = Engine(
        replace(engine.model, solver=_Cold(engine.model.solver.thesaurus)), engine.windows
    )
    start = bench.stream(SINGLE_EVENTS[0])["time"].min()
    covid = one_event(bench.labelled["smp-virus"]).with_columns(time=pl.lit(start, pl.Int64))

    def measure(name, score):
        if name == "smp-virus":
            classes = Classes.of(covid["label"])
            return macro_f1(classes.truth, classes.chosen(score(covid)["label"]))
        split = bench.split(name)
        tested = split.folds == 0
        predicted = score(split.hiding(0)).select(EMOTIONS)[split.rows[tested]].to_numpy()
        return credit(predicted, split.benchmark[tested]).mean()

    for name in (*SINGLE_EVENTS, "smp-virus"):
        runs = {"warm": _Live(engine), "cold": _Live(cold)}
        scorers = {"prior": bench.scorer("prior"), "as a file": bench.scorer()} | runs
        row = {"Posts": name} | {run: measure(name, score) for run, score in scorers.items()}
        yield row | {
            f"iterations, {k}": f"{np.mean(run.iterations):.1f}" for k, run in runs.items()
        }
