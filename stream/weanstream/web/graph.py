"""An event's stored network as a picture's worth of words and edges."""

import numpy as np
import polars as pl

from weanstream.network.words import BASE_WORD
from weanstream.records import EMOTIONS, LABELS
from weanstream.web.answers import Edge, Network, Word

_FLOOR = 0.03
_NEUTRAL_WEIGHT = 0.8
"""The picture is about feeling, so a near tie goes to the emotion."""
_ENOUGH_EDGES = 15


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
