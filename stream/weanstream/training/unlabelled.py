"""The texts that the teacher is asked to label."""

from pathlib import Path

import numpy as np
import polars as pl

from weanstream.training.corpus import TRAINING_STREAMS, training_stream

_PER_EVENT = 120
"""A large event would otherwise teach its own names as emotion words."""
_CLAUSE = r"[^，。！？；,!?;～~…\s]+[，。！？；,!?;～~…\s]*"


def unlabelled_texts(folder: Path, labelled: pl.Series) -> pl.Series:
    """Stream posts, and the labelled posts whole and in parts. Any prefix is a fair mix."""
    streams = [_stream_texts(training_stream(folder, name)) for name in TRAINING_STREAMS]
    texts = pl.concat([*streams, labelled, _parts(labelled)])
    readable = texts.filter(texts.str.count_matches(r"\p{Han}") >= 2)
    return readable.unique().sort().shuffle(seed=0)


def _stream_texts(posts: pl.DataFrame) -> pl.Series:
    own = (
        pl.col("text").str.replace(r"(?s)//\s*@.*", "").str.replace_all(r"(回复)?@[\w-]+[:：]?", "")
    )
    posts = posts.with_columns(own.str.replace_all("#[^#]+#", "").str.strip_chars().str.head(100))
    distinct = posts.unique("text", keep="first", maintain_order=True)
    mixed = distinct.sample(fraction=1, shuffle=True, seed=0)
    return mixed.filter(pl.int_range(pl.len()).over("event") < _PER_EVENT)["text"]


def _parts(texts: pl.Series) -> pl.Series:
    """Each post cut in two at a random clause, which shows where in it the emotion lies."""
    clauses = texts.str.replace_all(r"https?://[!-~]+|/*@[\w-]+[:：]?", " ").str.extract_all(
        _CLAUSE
    )
    clauses = clauses.filter(clauses.list.len() > 1)
    cut = pl.lit(pl.Series(np.random.default_rng(0).integers(1, clauses.list.len().to_numpy())))
    return pl.concat([clauses.list.head(cut), clauses.list.slice(cut)]).list.join("")
