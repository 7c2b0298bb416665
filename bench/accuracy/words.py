"""Words that neither the dictionary nor the thesaurus has, and the emotion each takes on."""

import logging

import jieba
import polars as pl

from bench.accuracy.common import STREAMS, one_event
from weanstream.network.graph import Graph
from weanstream.network.words import BASE_WORD, WordEmotions
from weanstream.records import EMOTIONS
from weanstream.text.grammar import NOT

_FEWEST_POSTS = 8
_SHOWN = 8


def is_new(words, reader):
    jieba.setLogLevel(logging.WARNING)
    jieba.initialize()
    known = set(reader.thesaurus.table["word"])
    unknown = [
        word
        for word in words.drop_nulls().unique()
        if len(word) > 1 and not (jieba.get_FREQ(word) or word in known or word.startswith(NOT))
    ]
    return pl.lit(words.is_in(unknown))


def new_words(bench):
    """The new words that stand furthest above their stream's base rate"""
    engine = bench.engine()
    for stream in STREAMS:
        rows = engine.observe(one_event(bench.stream(stream))).filter("updates_network")
        graph = Graph.of(rows.with_columns(event=pl.lit(stream), stands_for=1.0))
        table = engine.model.scorer.solver.solve(graph, WordEmotions.of()).table(graph)
        base = table.filter(word=BASE_WORD).row(0, named=True)
        uses = rows.unique("words")["words"].explode().alias("word").value_counts()
        common = table.join(uses.filter(pl.col("count") >= _FEWEST_POSTS), on="word")
        new = common.filter(is_new(common["word"], engine.model.reader))
        lifts = new.select("word", *(pl.col(emotion) - base[emotion] for emotion in EMOTIONS))
        ranked = lifts.unpivot(index="word").sort("value", "word", descending=True)
        best = ranked.unique("word", keep="first", maintain_order=True).head(_SHOWN)
        shown = ", ".join(f"{word} ({emotion})" for word, emotion, _ in best.iter_rows())
        yield {
            "Stream": stream,
            f"New words in {_FEWEST_POSTS}+ posts": len(new),
            "Strongest": shown,
        }
