"""The texts that the teacher is asked to label."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import polars as pl

from weanstream.training.corpus import COMMENTS, training_posts

_PER_EVENT = 120
"""A large event would otherwise teach its own names as emotion words."""
_PEOPLES_PARTS = 40_000
_CLAUSE = r"[^，。！？；,!?;～~…\s]+[，。！？；,!?;～~…\s]*"


def unlabelled_texts(folder: Path, sets: Mapping[str, pl.DataFrame]) -> pl.Series:
    """Stream posts with no label, and parts of labelled posts. Any prefix is a fair mix."""
    posts = training_posts(folder)
    posts = posts.filter(~pl.col("text").is_in(sets[COMMENTS]["text"].implode()))
    peoples = pl.concat(posts["text"] for name, posts in sets.items() if name != COMMENTS)
    parts = _parts(peoples).shuffle(seed=0).head(_PEOPLES_PARTS).str.tail(60)
    texts = pl.concat([_stream_texts(posts), parts])
    readable = texts.filter(texts.str.count_matches(r"\p{Han}") >= 2)
    return readable.unique().sort().shuffle(seed=0)


def _stream_texts(posts: pl.DataFrame) -> pl.Series:
    own = (
        pl.col("text").str.replace(r"(?s)//\s*@.*", "").str.replace_all(r"(回复)?@[\w-]+[:：]?", "")
    )
    posts = posts.with_columns(own.str.replace_all("#[^#]+#", "").str.strip_chars().str.head(80))
    distinct = posts.unique("text", keep="first", maintain_order=True)
    mixed = distinct.sample(fraction=1, shuffle=True, seed=0)
    few = pl.int_range(pl.len()).over("event") < _PER_EVENT
    return mixed.filter(few | (pl.col("stream") == "mixed"))["text"]


def _parts(texts: pl.Series) -> pl.Series:
    """Each post cut in two at a random clause, which shows where in it the emotion lies."""
    clauses = texts.str.replace_all(r"https?://[!-~]+|/*@[\w-]+[:：]?", " ").str.extract_all(
        _CLAUSE
    )
    clauses = clauses.filter(clauses.list.len() > 1)
    cut = pl.lit(pl.Series(np.random.default_rng(0).integers(1, clauses.list.len().to_numpy())))
    return pl.concat([clauses.list.head(cut), clauses.list.slice(cut)]).list.join("")
