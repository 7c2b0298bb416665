"""A finished set of posts through the engine, in time order, with the same result on every run.

A file has no latency to keep down, so its networks are refreshed on a fixed grid: twice per
network window, each time for the posts of the period that has just ended. That makes every
refresh independent of the last, and all of a batch's are solved as one system.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np
import polars as pl

from weanstream.alerts import Alert, AlertScan
from weanstream.alerts.scan import SAMPLED, Unexplained
from weanstream.network.slices import LINKS, sampled
from weanstream.network.words import WordEmotions
from weanstream.pipeline.aggregate import memberships, window_totals
from weanstream.pipeline.checks import Checks
from weanstream.pipeline.engine import Engine
from weanstream.pipeline.neighbours import Neighbours
from weanstream.pipeline.samples import is_sample
from weanstream.pipeline.stories import assign_file
from weanstream.prefetch import prefetched
from weanstream.records import PROBABILITIES, TOTALS, WINDOWS, floor_time
from weanstream.runtime.readers import Readers
from weanstream.stories.catalog import Catalog

BATCH_BYTES = 2_500_000
"""Text per batch. It bounds the memory in use, whatever the size of the file."""

_BYTES_PER_POST = 30
_PERIODS = 2
_READ_AHEAD = 6
"""Batches. They are also what can be read while a file's stories are being found."""


@dataclass(frozen=True)
class Step:
    posts: pl.DataFrame
    """Scored."""
    windows: pl.DataFrame
    """WINDOWS that no later post can change."""
    alerts: list[Alert]
    checks: Checks = field(default_factory=dict)
    """The labels that `windows` were corrected from."""
    stories: Catalog = field(default_factory=Catalog)
    """Those of the whole file."""


class _Networks:
    """Takes batches in time order, and carries the rows that later networks still reach."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._period = engine.windows.reach // _PERIODS
        self._neighbours = Neighbours()
        self._carried: list[pl.DataFrame] = []

    def score(self, observed: pl.DataFrame) -> pl.DataFrame:
        engine = self._engine
        if not engine.model.uses_network:
            return engine.score(observed, WordEmotions.of())
        # Undated posts share one slice, long before any real time.
        time = pl.col("time").fill_null(-(2**60))
        members = observed.select(
            "events",
            "updates_network",
            "rank",
            "account",
            "words",
            *LINKS,
            slice=floor_time(time, self._engine.windows.slice),
            period=floor_time(time, self._period),
        ).explode("events")
        networks = members.select(event=self._network(0)).to_series()
        rows = self._add(members)
        wanted = networks.unique().implode()
        named = (rows.with_columns(event=self._network(later)) for later in range(_PERIODS))
        rows = pl.concat(part.filter(pl.col("event").is_in(wanted)) for part in named)
        return engine.score(observed, engine.solve(rows), self._neighbours, networks)

    def _network(self, later: int) -> pl.Expr:
        """The name of the event's network that is refreshed so many periods after the post's."""
        return pl.col("events").hash() ^ (pl.col("period") + later * self._period).hash()

    def _add(self, members: pl.DataFrame) -> pl.DataFrame:
        """Add a batch's rows to those carried, and return them all."""
        new = members.filter("updates_network").with_columns(seen=pl.lit(0, pl.Int64), new=True)
        rows = pl.concat([*self._carried, new], how="diagonal")
        seen = (pl.col("seen").max() + pl.col("new").sum()).over("events", "slice")
        rows = sampled(rows.with_columns(seen=seen))
        reached = pl.col("period") > members["period"][-1] - _PERIODS * self._period
        self._carried = [rows.filter(reached).with_columns(new=False)]
        return rows


class _Windows:
    """Adds batches up, and holds back the windows that the next batch may continue."""

    def __init__(self, engine: Engine, stories: Catalog) -> None:
        self._stories = stories
        self._length = engine.windows.window
        self._scan = AlertScan(
            engine.model.estimator, engine.windows, engine.watchlist, stories.words
        )
        from_text = () if engine.model.scorer.network_alone else PROBABILITIES
        self._sampled = (*SAMPLED, *from_text)
        self._open = WINDOWS.to_frame()
        self._samples: list[pl.DataFrame] = []

    def step(self, scored: pl.DataFrame, following: pl.Series) -> tuple[Step, Unexplained]:
        """`following` holds the time of the next batch's first post, if there is one."""
        members = memberships(scored, self._length)
        windows = window_totals(members)
        if len(self._open):
            both = pl.concat([self._open, windows])
            windows = both.group_by("event", "start", maintain_order=True).agg(pl.col(TOTALS).sum())
        sample = members.select(*self._sampled, "rank", "spam").filter(is_sample())
        samples = pl.concat([*self._samples, sample])

        continued = pl.lit(False)
        if len(following):
            start = floor_time(pl.lit(following[0], pl.Int64), self._length)
            continued = pl.col("start").eq_missing(start)
        self._open = windows.filter(continued)
        self._samples = [samples.filter(continued).filter(is_sample())]
        closed = windows.filter(~continued).sort("start", "event")
        alerts = self._scan.advance(closed, samples.filter(~continued).select(self._sampled))
        return Step(scored, closed, [], stories=self._stories), alerts


def _batches(posts: pl.DataFrame) -> list[pl.Series]:
    """Row numbers in order of time and id, cut into runs of about BATCH_BYTES."""
    order = posts.select(pl.arg_sort_by("time", "id")).to_series()
    size = (posts["text"].str.len_bytes().gather(order).cast(pl.Int64) + _BYTES_PER_POST).cum_sum()
    cuts = np.flatnonzero(np.diff(size.to_numpy() // BATCH_BYTES)) + 1
    return [order[start:end] for start, end in pairwise([0, *cuts.tolist(), len(order)])]


def replay(engine: Engine, posts: pl.DataFrame, readers: Readers | None = None) -> Iterator[Step]:
    """POSTS with distinct ids, in any order. Other columns come back on the scored posts."""
    if readers is None:
        with Readers() as readers:
            yield from replay(engine, posts, readers)
        return
    if posts.is_empty():
        return
    batches, texts = _batches(posts), posts.select("id", "author", "text")
    read = readers.map(Engine.read, engine, (texts[rows] for rows in batches), _READ_AHEAD)
    posts, stories = assign_file(posts, engine.assigner)
    observed = map(engine.observe, (posts[rows] for rows in batches), read)
    scored = prefetched(map(_Networks(engine).score, observed))
    following = (posts["time"].gather(rows[:1]) for rows in [*batches[1:], batches[0].clear()])
    judged = prefetched(map(_Windows(engine, stories).step, scored, following))
    yield from prefetched(_with_alerts(engine, judged, readers))


def _with_alerts(
    engine: Engine, judged: Iterable[tuple[Step, Unexplained]], readers: Readers
) -> Iterator[Step]:
    steps = deque[Step]()

    def unexplained() -> Iterator[Unexplained]:
        for step, alerts in judged:
            steps.append(step)
            yield alerts

    for alerts in readers.map(_explained, engine, unexplained(), 1):
        yield replace(steps.popleft(), alerts=alerts)


def _explained(engine: Engine, alerts: Unexplained) -> list[Alert]:
    return alerts.explained(engine.model)
