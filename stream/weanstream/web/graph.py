"""An event's network as a picture's worth of words and edges."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl
from msgspec.structs import replace

from weanstream.alerts.reasons import spread
from weanstream.network.words import BASE_WORD
from weanstream.pipeline.engine import Engine
from weanstream.ports import StateView
from weanstream.records import EMOTIONS, LABELS, POSTS, SAMPLES
from weanstream.text import grammar
from weanstream.text.normalize import fold
from weanstream.web.answers import Edge, Network, Word
from weanstream.web.history import History

_FLOOR = 0.03
_NEUTRAL_WEIGHT = 0.8
"""The picture is about feeling, so a near tie goes to the emotion."""
_ENOUGH_EDGES = 15
_SAMPLE = 2_000
_NEGATORS, _DEGREES = (
    "|".join(sorted(words, key=lambda word: (-len(word), word)))
    for words in (grammar.NEGATORS, grammar.DEGREES)
)


def sample(state: StateView, event: str, stretch: History) -> pl.DataFrame:
    """A bounded number of SAMPLES, spaced evenly among the stretch's posts."""
    starts = spread(stretch.starts, stretch.posts)
    posts = state.samples({event: starts}) if starts else SAMPLES.to_frame()
    return posts.gather_every(len(posts) // _SAMPLE + 1)


def networks_of(engine: Engine, samples: Sequence[pl.DataFrame]) -> list[Network]:
    """One for each table of SAMPLES, all solved together."""
    keyed = (part.select("id", "text", event=pl.lit(str(n))) for n, part in enumerate(samples))
    posts = pl.concat([POSTS.to_frame(), *keyed], how="diagonal")
    rows = engine.observe(posts).filter("updates_network")
    found = engine.refresh(rows.with_columns(stands_for=pl.lit(1, pl.Float32)))
    networks = (
        network_of(found.words.filter(event=str(n)), found.edges.filter(event=str(n)))
        for n in range(len(samples))
    )
    return [
        replace(as_written(network, part), sample=len(part))
        for network, part in zip(networks, samples, strict=True)
    ]


def as_written(network: Network, posts: pl.DataFrame) -> Network:
    """A negated node is 不 and its word, whatever was written: 不找到 becomes 没找到.

    One whose wording is not among these SAMPLES is left out.
    """
    texts, written = "\n".join(fold(posts["text"])), {}
    for word in (each.word for each in network.words):
        stem = word.removeprefix(grammar.NOT)
        if stem == word:
            written[word] = word
        elif forms := Counter(
            re.findall(f"(?:{_NEGATORS})(?:{_DEGREES})*{re.escape(stem)}", texts)
        ):
            written[word] = forms.most_common(1)[0][0]
    edges = [
        replace(edge, words=(written[edge.words[0]], written[edge.words[1]]))
        for edge in network.edges
        if written.keys() >= set(edge.words)
    ]
    words = [
        replace(each, word=written[each.word]) for each in network.words if each.word in written
    ]
    return Network(words, edges)


def network_of(words: pl.DataFrame, edges: pl.DataFrame) -> Network:
    """From one event's WORDS and EDGES."""
    # Lone characters (说, 看, 人) link to everything and say little, where there is a choice.
    whole = edges.filter(pl.min_horizontal(pl.col("a", "b").str.len_chars()) > 1)
    edges = whole if len(whole) >= _ENOUGH_EDGES else edges
    linked = pl.concat([edges["a"], edges["b"]]).implode()
    shown = words.filter(pl.col("word").is_in(linked)).sort(
        "posts", "word", descending=[True, False]
    )
    vectors = shown.select(LABELS).to_numpy().astype(float)
    base = words.filter(word=BASE_WORD).select(LABELS).to_numpy().sum(axis=0)
    # With no regard to the base rate every word of a sad event is sad; with full regard, none is.
    telling = vectors / np.sqrt(base + _FLOOR)
    telling[:, -1] *= _NEUTRAL_WEIGHT
    labels = np.where(vectors.any(axis=1), telling.argmax(axis=1), LABELS.index("neutral"))
    weights = edges.select(EMOTIONS).to_numpy().astype(float)
    return Network(
        words=[
            Word(word, round(posts, 1), LABELS[label], dict(zip(LABELS, vector, strict=True)))
            for word, posts, label, vector in zip(
                shown["word"], shown["posts"], labels, vectors.round(3).tolist(), strict=True
            )
        ],
        edges=[
            Edge((a, b), round(float(weight.sum()), 3), EMOTIONS[weight.argmax()])
            for a, b, weight in zip(edges["a"], edges["b"], weights, strict=True)
        ],
    )
