"""The hidden-emoticon test on every stream, and with each part of the network switched off."""

from functools import cache

import numpy as np
import polars as pl

from bench.accuracy.common import ABLATIONS, SEED, STREAMS, THREADS, signed
from weanstream.records import EMOTIONS
from weanstream.training.evaluate.bootstrap import mean
from weanstream.training.evaluate.hidden import commonest, credit, hidden_scores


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
        always = commonest(bench.split(stream).benchmark)[1]
        yield (
            {"Stream": stream, "Test posts": len(always), "commonest": always.mean()}
            | {method: credits.mean() for method, credits in right.items()}
            | {"adaptive": mean(right["adaptive"], SEED)}
            | {"adaptive − prior": signed(mean(right["adaptive"] - right["prior"], SEED))}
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
    """What switching a part off does to hidden emoticons, and to comments in their streams"""

    def comments(**changes):
        scored = bench.scored("dev, in its streams", **changes)
        return (scored["label"] == scored["truth"]).cast(pl.Float64).to_numpy()

    for part, changes in ABLATIONS.items():
        losses = [_right(bench, s, part) - _right(bench, s, "adaptive") for s in STREAMS]
        yield {
            "Change": part,
            "Comments right": signed(mean(comments(**changes) - comments(), SEED)),
            "Hidden emoticons right": signed(mean(np.concatenate(losses), SEED)),
        }
