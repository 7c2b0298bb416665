"""The prior's scores, taken apart into what each word and emoticon added."""

import numpy as np
import polars as pl

from weanstream.classifier import features
from weanstream.classifier.grammar import CUES, Parse
from weanstream.classifier.passages import END, Indexes, Passages, ranges, slices
from weanstream.classifier.weights import Weights
from weanstream.records import LABELS, Vectors
from weanstream.text.emoticons import EmoticonTable
from weanstream.text.segment import tokens


def word_scores(
    weights: Weights, table: EmoticonTable, texts: pl.Series, emoticons: pl.Series
) -> pl.DataFrame:
    """Row, word and LABELS for each token and emoticon. A word's scores have a mean of zero."""
    frames = [_frame(np.zeros(0, np.int64), texts.clear(), weights.table[:0])]
    for part in slices(texts):
        passages = Passages.of(texts[part])
        parse = weights.grammar.parse(passages)
        # Passage, sum, label: what the root of each sum is worth in each passage.
        always, if_brief = weights.of_signals[: 2 * features.SUMS].reshape(2, features.SUMS, -1)
        worth = always + features.brevity(parse.passages)[:, :, None] * if_brief
        words = _by_token(texts[part], passages, _by_character(weights, parse, worth))
        faces = _by_emoticon(weights, table, emoticons[part], worth[:, CUES:])
        frames.append(pl.concat([words, faces]).with_columns(pl.col("row") + part.start))
    return pl.concat(frames)


def _by_character(weights: Weights, parse: Parse, worth: Vectors) -> Vectors:
    """An n-gram's score is divided evenly among its characters, and a cue's goes to its first."""
    longest = features.longest_ngrams(weights.ngrams, parse.passages)
    prefixes = weights.ngrams.prefixes
    starts, nodes = np.array(prefixes[longest.indices].tocoo().coords, np.int64)
    sizes = prefixes.indptr[nodes + 1] - prefixes.indptr[nodes]
    places = parse.kept.nonzero()[0][ranges(starts, starts + sizes)]
    values = (longest.data[starts] / sizes).astype(np.float32)
    spread = features.Entries(places, nodes.repeat(sizes), values.repeat(sizes), places)
    scores = np.asarray(spread.matrix(len(parse.kept), len(weights.ngrams)) @ weights.of_ngrams)
    cells = parse.cue_rows, parse.cue_columns
    shares = parse.cue_strengths / np.sqrt(parse.cues[cells])
    scores[parse.cue_starts] += shares[:, None] * worth[cells]
    return scores


def _by_token(texts: pl.Series, passages: Passages, scores: Vectors) -> pl.DataFrame:
    # Tokens cover a text but for its spaces, so their lengths locate them.
    words = tokens(texts).filter(pl.col("word").str.contains(r"\S"))
    sizes = words["word"].str.count_matches(r"\S").to_numpy().astype(np.int64)
    visible = (passages.codes != END) & (passages.codes != ord(" "))
    sums = np.add.reduceat(scores[visible], sizes.cumsum() - sizes).astype(np.float32)
    frame = _frame(words["row"].to_numpy(), words["word"], sums)
    return frame.filter(pl.col("word").str.contains(r"\w"))


def _by_emoticon(
    weights: Weights, table: EmoticonTable, emoticons: pl.Series, worth: Vectors
) -> pl.DataFrame:
    names = emoticons.explode().drop_nulls()
    rows = np.arange(len(emoticons)).repeat(emoticons.list.len().to_numpy())
    values = table.sums(names.to_frame().select(pl.concat_list(pl.first())).to_series())
    shares = values / np.sqrt(np.maximum(table.sums(emoticons)[rows], 1e-6))
    scores = np.einsum("ns,nsl->nl", shares, worth[rows])
    found = features.emoticon_entries(weights.emoticons, emoticons)
    scores[found.places] += found.values[:, None] * weights.of_emoticons[found.columns]
    return _frame(rows, names, scores)


def _frame(rows: Indexes, words: pl.Series, scores: Vectors) -> pl.DataFrame:
    centred = scores - scores.mean(axis=1, keepdims=True)
    columns = dict(zip(LABELS, centred.T, strict=True))
    return pl.DataFrame({"row": rows.astype(np.int64), "word": words} | columns)
