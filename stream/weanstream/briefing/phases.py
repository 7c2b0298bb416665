"""What each phase was like: its shares, its new words, and the posts that opened it."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import polars as pl

from weanstream.briefing.corpus import Corpus
from weanstream.briefing.findings import Mix, Phase, Quote, Word, first_rows
from weanstream.briefing.speech import SHORTEST_QUOTE, quote
from weanstream.briefing.terms import word
from weanstream.settings import HOUR

LEAST_RISE = 0.08
"""The rise in an emotion's share that is worth telling."""

_WORDS = 6
_FEWEST_USES = 3
_NEW = 3
"""How many times commoner than before a word must be, to be new."""
_OPENING = 0.15
"""The part of a phase's posts among which its openers are looked for."""


def describe_phases(
    corpus: Corpus, starts: Sequence[int], posts: pl.DataFrame, terms: pl.DataFrame
) -> list[Phase]:
    """`posts` are those that were read, with `phase` and `reach`, and `terms` are theirs."""
    uses = terms.join(posts.select("row", "phase", "copies", "weight"), on="row")
    uses = uses.sort("row", "term")
    found: list[Phase] = []
    for at, (start, end) in enumerate(pairwise([*starts, 2**62])):
        windows = corpus.windows.filter(pl.col("start").is_between(start, end, "left"))
        own = posts.filter(phase=at)
        new = _new_terms(uses, posts, at)
        using = uses.filter(phase=at).join(new, on="term", maintain_order="left")
        words = [
            word(term, own.join(using.filter(term=term), on="row", how="semi"))
            for term in new["term"].head(_WORDS)
        ]
        scores = using.group_by("row").agg(pl.col("score").sum().round(6))
        own = own.join(scores, on="row", how="left", maintain_order="left")
        own = own.with_columns(pl.col("score").fill_null(0))
        mix = Mix.of_totals(windows)
        feeling = pl.col(_mark(mix, found[-1].mix if found else mix))
        typical = own.sort(
            -(pl.col("score") + 1).sqrt() * pl.col("clarity") ** 2 * feeling**2, "row"
        )
        found.append(
            Phase(
                start=start,
                end=windows["start"][-1] + corpus.window,
                mix=mix,
                hourly=_hourly(windows, corpus.window),
                words=words,
                openers=_openers(own, words, feeling),
                typical=_quotes(typical, words),
                marker=_marker(posts, at),
                rows=first_rows(typical),
            )
        )
    return found


def _mark(mix: Mix, before: Mix) -> str:
    """The emotion that rose most, if any rose much; else the strongest."""
    rises = {emotion: mix.shares[emotion] - before.shares[emotion] for emotion in mix.ranked}
    risen = max(rises, key=rises.__getitem__)
    return risen if rises[risen] >= LEAST_RISE else mix.ranked[0]


def _hourly(windows: pl.DataFrame, length: int) -> float:
    running = np.cumsum(windows["posts"].to_numpy())
    first, last = np.searchsorted(running, [0.1 * running[-1], 0.9 * running[-1]]).tolist()
    middle = windows[first : last + 1]
    return (
        float(middle["posts"].sum()) * HOUR / int(middle["start"][-1] - middle["start"][0] + length)
    )


def _new_terms(uses: pl.DataFrame, posts: pl.DataFrame, at: int) -> pl.DataFrame:
    """Terms by their `score` against earlier phases. The first phase is set against the later."""
    inside, outside = pl.col("phase") == at, pl.col("phase") < at if at else pl.col("phase") > 0
    voice = pl.col("weight") / pl.col("copies")
    sizes = posts.select(here=(voice * inside).sum(), there=(voice * outside).sum())
    here, there = (max(size or 0, 1) for size in sizes.row(0))
    counts = uses.group_by("term").agg(
        texts=(inside / pl.col("copies")).sum(),
        here=(voice * inside).sum() / here,
        there=((voice * outside).sum() + 2) / (there + 200),
    )
    ratio = pl.col("here") / pl.col("there") if there > 1 else pl.lit(_NEW)
    return (
        counts.filter(pl.col("texts") >= _FEWEST_USES - 1e-6, ratio >= _NEW)
        .select("term", score=(100 * pl.col("here") * ratio.log()).round(6))
        .sort("score", "term", descending=True)
        .head(5 * _WORDS)
    )


def _openers(posts: pl.DataFrame, words: Sequence[Word], feeling: pl.Expr) -> list[Quote]:
    """Of the first posts, those that spread furthest or best foretell the phase's new words."""
    early = posts.head(max(10, int(_OPENING * len(posts))))
    earliness = 1 - 0.5 * pl.int_range(pl.len()) / pl.len()
    foretelling = pl.col("score") / (pl.col("score").max() + 1e-9) * pl.col("clarity").sqrt()
    # What set a feeling off is a report, or the feeling's first voice.
    foretelling *= pl.col("neutral") + 0.7 * feeling
    spread = pl.col("reach") / (pl.col("reach") + 0.05 * float(posts["weight"].sum()) + 10)
    ranked = early.with_columns(merit=(foretelling + 3 * spread) * earliness)
    return _quotes(ranked.filter(pl.col("merit") > 0).sort(-pl.col("merit"), "row"), words)


def _quotes(ranked: pl.DataFrame, words: Sequence[Word]) -> list[Quote]:
    chosen = (
        ranked.filter(pl.col("letters").str.len_chars() >= SHORTEST_QUOTE)
        .unique("letters", keep="first", maintain_order=True)
        .head(3)
    )
    texts = [each.text for each in words]
    return [quote(row, text, texts) for row, text in chosen.select("row", "text").iter_rows()]


def _marker(posts: pl.DataFrame, at: int) -> tuple[str, str, float] | None:
    """A value that is far commoner in a phase than in the one before, or than in all others."""
    phase = pl.col("phase")
    sides = {"here": phase == at, "others": phase != at, "before": phase == (at - 1 if at else 1)}
    parts = {
        side: pl.col("weight") * within / (pl.col("weight") * within).sum()
        for side, within in sides.items()
    }
    here, there = pl.col("here"), pl.min_horizontal("others", "before")
    for dimension in ("hashtag", "category", "platform") * (posts["phase"].n_unique() > 1):
        valued = posts.select(value=dimension, **parts)
        valued = valued.explode("value") if dimension == "hashtag" else valued
        shares = valued.drop_nulls("value").group_by("value").agg(pl.all().sum().round(6))
        marked = shares.filter(here >= 0.1, here - there >= here / 4 + 0.05, here.is_not_nan())
        if len(marked):
            value, share = marked.sort("here", "value", descending=True).row(0)[:2]
            return dimension, value, share
    return None
