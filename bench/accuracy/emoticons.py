"""The hidden-emoticon test on every stream, and with each part of the network switched off."""

from functools import cache

import numpy as np
import polars as pl

from bench.accuracy.common import ABLATIONS, SEED, STREAMS, THREADS, signed
from bench.accuracy.words import is_new
from weanstream.records import EMOTIONS
from weanstream.training.evaluate.bootstrap import mean
from weanstream.training.evaluate.hidden import commonest, credit, hidden_scores

_FIRST_POSTS = 50
_RARE = 3
_STRONG = 0.5


@cache
def _right(bench, stream, variant):
    """Each test post's credit. All five folds are hidden in turn."""
    split = bench.split(stream)
    if variant == "cnsenti":
        bare = split.bare.gather(split.rows).to_frame()
        return credit(bench.scorer(variant)(bare).select(EMOTIONS).to_numpy(), split.benchmark)
    score = bench.scorer(**ABLATIONS[variant]) if variant in ABLATIONS else bench.scorer(variant)
    return credit(split.predict(score), split.benchmark)


def hidden_emoticons(bench):
    """Top emotion right"""
    for stream in STREAMS:
        methods = ("cnsenti", "paper", "prior", "adaptive")
        right = {method: _right(bench, stream, method) for method in methods}
        strong = bench.split(stream).benchmark.max(axis=1) >= _STRONG
        always = commonest(bench.split(stream).benchmark)[1]
        yield (
            {"Stream": stream, "Test posts": len(always), "commonest": always.mean()}
            | {method: credits.mean() for method, credits in right.items()}
            | {"adaptive": mean(right["adaptive"], SEED)}
            | {"adaptive − prior": signed(mean(right["adaptive"] - right["prior"], SEED))}
            | {"adaptive, strong emoticons only": right["adaptive"][strong].mean()}
        )


def epsilon(bench):
    """The paper method on one fold of the threads, by ε as a share of the mean link weight"""
    for name, refinement in (("Algorithm 1", False), ("Algorithms 1 and 2", True)):
        row = {"ε": name}
        for share in (0.01, 0.1, 0.25, 0.5, 1):
            engine = bench.engine("paper", epsilon=share, refinement=refinement)
            row[str(share)] = hidden_scores(engine, bench.split(THREADS), 1, SEED).accuracy.value
        yield row


def ablations(bench):
    """What switching a part off does to hidden-emoticon accuracy"""
    losses = {
        stream: {
            part: _right(bench, stream, part) - _right(bench, stream, "adaptive")
            for part in ABLATIONS
        }
        for stream in STREAMS
    }
    pooled = {part: np.concatenate([losses[s][part] for s in STREAMS]) for part in ABLATIONS}
    subsets = pl.concat(_subsets(bench, stream) for stream in STREAMS)
    for subset in subsets:
        losses[subset.name] = {part: loss[subset.to_numpy()] for part, loss in pooled.items()}
    for name, parts in losses.items():
        size = len(next(iter(parts.values())))
        changes = {part: signed(mean(loss, SEED)) for part, loss in parts.items()}
        yield {"Posts": name, "Test posts": size} | changes


def _subsets(bench, stream):
    """Where the network's words could be expected to matter most, for each test post."""
    split, reader = bench.split(stream), bench.engine().model.reader
    posts = split.posts.select(event=pl.col("events").list.first(), time="time")
    posts = posts.with_columns(word=reader.read(split.posts["text"])["words"]).with_row_index()
    words = posts.explode("word").with_columns(uses=pl.len().over("event", "word"))
    kinds = {
        "with a rare word": pl.col("uses").is_between(2, _RARE) & pl.col("word").is_not_null(),
        "with a thesaurus word": pl.col("word").is_in(reader.thesaurus.table["word"].implode()),
        "with a new word": is_new(words["word"], reader) & (pl.col("uses") > 1),
    }
    row = pl.col("index")
    return posts.select(
        row.is_not_null().alias("all streams"),
        (pl.col("time").rank("ordinal").over("event") <= _FIRST_POSTS).alias("an event's first 50"),
        *(
            row.is_in(words.filter(kind)["index"].implode()).alias(name)
            for name, kind in kinds.items()
        ),
    )[split.rows]
