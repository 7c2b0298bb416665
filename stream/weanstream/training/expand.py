"""Shen et al.'s lexicon expansion: words by PMI with their synonyms, emoticons by co-occurrence.

Two things co-occur when one author's own text holds both. Copies and spam are left out first.
"""

from collections.abc import Iterable
from pathlib import Path

import polars as pl

from weanstream.text.grammar import NOT
from weanstream.text.lexicon_file import read_lines
from weanstream.text.normalize import fold
from weanstream.text.reader import TextReader
from weanstream.training.likeness import alike

_BATCH = 20_000
_LEAST_TOGETHER = 3
"""PMI overrates a pair seen once or twice."""

_LEAST_PMI = 1
"""Twice as often as by chance. Below it, the commonest words would partner everything."""

_LEAST_EXCESS = 3
"""Standard deviations by which an emotion must exceed its usual part of a word's company."""

_COLUMNS = ["word", "emotion", "intensity", "source", "partner", "pmi", "together", "posts"]


def read_synonyms(path: Path) -> pl.DataFrame:
    """Word and group, from a file with a group of synonyms on each line.

    In a Cilin file a line's code ends in # where the words are only related; those are left out.
    """
    lines = fold(pl.Series("word", read_lines(path), pl.String)).to_frame().with_row_index("group")
    lines = lines.filter(~pl.col("word").str.contains(r"^\S*#"))
    return lines.with_columns(pl.col("word").str.extract_all(r"[^\s,、;]+")).explode("word")


def read_corpus(texts: pl.Series, reader: TextReader) -> pl.DataFrame:
    """Row, own, words and emoticons of each distinct own text that is not spam."""
    owns = [
        reader.read(texts[start : start + _BATCH]).filter(~pl.col("spam"))["own", "own_emoticons"]
        for start in range(0, max(len(texts), 1), _BATCH)
    ]
    corpus = (
        pl.concat(owns)
        .group_by("own", maintain_order=True)
        .agg(emoticons=pl.col("own_emoticons").first())
        .filter(pl.col("own") != "")
    )
    words = [reader.nodes.find(part["own"]) for part in corpus.iter_slices(_BATCH)]
    empty = pl.Series(dtype=pl.List(pl.String))
    return corpus.with_columns(words=pl.concat([empty, *words])).with_row_index("row")


def cooccurrences(
    corpus: pl.DataFrame, column: str, lexicon: pl.DataFrame, least_posts: int
) -> pl.DataFrame:
    """Each item of `column` that the lexicon lacks, with each lexicon word (`partner`) beside it.

    PMI(a, b) = log2(P(a, b) / (P(a) P(b))), with P a share of the corpus's texts.
    """

    def occurrences(name: str) -> pl.DataFrame:
        found = corpus.select("row", word=pl.col(name).list.unique()).explode("word").drop_nulls()
        return found.with_columns(posts=pl.len().over("word"))

    seeds = occurrences("words").join(lexicon, on="word")
    seeds = seeds.rename({"word": "partner", "posts": "partner_posts"})
    pairs = (
        occurrences(column)
        .filter(pl.col("posts") >= least_posts)
        .filter(~pl.col("word").str.to_lowercase().is_in(lexicon["word"].implode()))
        .join(seeds, on="row")
        .group_by(pl.exclude("row"))
        .agg(together=pl.len())
    )
    joint = pl.col("together").cast(pl.Float64) * len(corpus)
    usual = seeds["emotion"].value_counts(normalize=True, name="usual")
    return (
        pairs.with_columns(pmi=(joint / pl.col("posts") / pl.col("partner_posts")).log(2))
        .join(usual, on="emotion")
        .with_columns(leans=_leans())
        .filter(pl.col("together") >= _LEAST_TOGETHER, pl.col("pmi") >= _LEAST_PMI)
    )


def _leans() -> pl.Expr:
    """Whether the partner's emotion is the one that the word's company most clearly favours."""
    seen = pl.col("together").sum().over("word", "emotion")
    expected = pl.col("together").sum().over("word") * pl.col("usual")
    excess = (seen - expected) / expected.sqrt()
    return (excess == excess.max().over("word")) & (excess >= _LEAST_EXCESS)


def words_by_pmi(
    corpus: pl.DataFrame,
    lexicon: pl.DataFrame,
    synonyms: pl.DataFrame | None,
    most: int,
    least_posts: int,
) -> pl.DataFrame:
    """Each word takes the emotion and intensity of its synonym of highest PMI.

    Opposites co-occur too, hence the synonyms. Without a list of them, a synonym is a word that is
    spelt or used alike, and has the emotion that the candidate's company favours.
    """
    pairs = cooccurrences(corpus, "words", lexicon, least_posts)
    pairs = pairs.filter(~pl.col("word").str.starts_with(NOT))  # 不怕 keeps the company of 怕
    if synonyms is None:
        pairs = pairs.filter("leans")
        pairs = pairs.filter(alike(pairs, corpus, lexicon))
    else:
        grouped = pairs.join(synonyms, on="word")
        pairs = grouped.join(synonyms.rename({"word": "partner"}), on=["partner", "group"])
    return _best(pairs, "pmi", "pmi").head(most)


def emoticons_by_cooccurrence(
    corpus: pl.DataFrame, lexicon: pl.DataFrame, most: int, least_posts: int
) -> pl.DataFrame:
    """Each emoticon takes the emotion and intensity of the word that it is seen with most often.

    Only words of the emotion that its company favours compete, or 喜欢 would claim most emoticons.
    """
    pairs = cooccurrences(corpus, "emoticons", lexicon, least_posts)
    pairs = pairs.filter("leans")
    return _best(pairs, "together", "emoticon").head(most)


def _best(pairs: pl.DataFrame, measure: str, source: str) -> pl.DataFrame:
    ranked = pairs.sort(measure, "word", "partner", descending=[True, False, False])
    best = ranked.unique("word", keep="first", maintain_order=True)
    return best.with_columns(pl.col("pmi").round(2), source=pl.lit(source)).select(_COLUMNS)


def review_table(found: Iterable[pl.DataFrame], lexicon: pl.DataFrame) -> pl.DataFrame:
    """The new entries with their evidence, and under them the lexicon that they grew from."""
    return pl.concat([*found, lexicon.with_columns(source=pl.lit("seed"))], how="diagonal")
