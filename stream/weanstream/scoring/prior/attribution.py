"""The prior's scores, taken apart into what each word and emoticon added."""

import numpy as np
import polars as pl

from weanstream.records import LABELS, Vectors
from weanstream.scoring.prior.grammar import CUES
from weanstream.scoring.prior.passages import END, Indexes, Passages, slices
from weanstream.scoring.prior.weights import Weights
from weanstream.text.emoticons import EmoticonTable
from weanstream.text.segment import tokens


def word_scores(
    weights: Weights, table: EmoticonTable, texts: pl.Series, emoticons: pl.Series
) -> pl.DataFrame:
    """Row, word and LABELS for each token and emoticon. A word's scores have a mean of zero."""
    parts = [
        _token_scores(weights, texts[part]).with_columns(pl.col("row") + part.start)
        for part in slices(texts)
    ]
    return pl.concat([*parts, _emoticon_scores(weights, table, emoticons)])


def _token_scores(weights: Weights, texts: pl.Series) -> pl.DataFrame:
    passages = Passages.of(texts)
    parse = weights.grammar.parse(passages)
    scores = np.zeros((len(passages.codes), len(LABELS)), np.float32)
    scores[parse.kept] = weights.ngrams.by_position(parse.passages)
    scores[parse.kept] += weights.convolution.by_position(parse.passages)
    shares = parse.cue_strengths / np.sqrt(parse.cues[parse.cue_rows, parse.cue_columns])
    scores[parse.cue_starts] += shares[:, None] * weights.signals.T[parse.cue_columns]

    # Tokens cover a text but for its white space, so their lengths locate them.
    words = tokens(texts).filter(pl.col("word").str.contains(r"\S"))
    sizes = words["word"].str.count_matches(r"\S").to_numpy().astype(np.int64)
    visible = (passages.codes != END) & (passages.codes != ord(" "))
    sums = np.add.reduceat(scores[visible], sizes.cumsum() - sizes).astype(np.float32)
    frame = _frame(words["row"].to_numpy(), words["word"], sums)
    return frame.filter(pl.col("word").str.contains(r"\w"))


def _emoticon_scores(weights: Weights, table: EmoticonTable, emoticons: pl.Series) -> pl.DataFrame:
    names = emoticons.explode().drop_nulls()
    rows = np.repeat(np.arange(len(emoticons)), emoticons.list.len().to_numpy())
    values = table.sums(names.to_frame().select(pl.concat_list(pl.first())).to_series())
    shares = values / np.sqrt(np.maximum(table.sums(emoticons)[rows], 1e-6))
    return _frame(rows, names, shares @ weights.signals.T[CUES:])


def _frame(rows: Indexes, words: pl.Series, scores: Vectors) -> pl.DataFrame:
    centred = scores - scores.mean(axis=1, keepdims=True)
    columns = dict(zip(LABELS, centred.T, strict=True))
    return pl.DataFrame({"row": rows.astype(np.int64), "word": words} | columns)
