"""A stand-in for a synonym dictionary: words that are spelt alike or used alike."""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from weanstream.text.normalize import HAN

_USED_ALIKE, _USED_A_LITTLE_ALIKE = 0.25, 0.05
_LEAST_WORDS, _LEAST_AGREEMENT = 3, 0.75


def alike(pairs: pl.DataFrame, corpus: pl.DataFrame, lexicon: pl.DataFrame) -> pl.Series:
    """For each row of word, partner and the partner's emotion, whether the two may be synonyms."""
    if pairs.is_empty():
        return pl.Series(dtype=pl.Boolean)
    similarity = pl.Series(context_similarity(pairs, corpus))
    spelt_alike = _share_a_telling_character(pairs, lexicon)
    used_alike = similarity >= _USED_ALIKE
    # Lone characters and Latin words have too many senses, or too few Chinese neighbours, to tell.
    comparable = pairs["word"].str.contains(f"^[{HAN}]{{2,}}$")
    return comparable & (used_alike | (spelt_alike & (similarity >= _USED_A_LITTLE_ALIKE)))


def _characters(column: str) -> pl.Expr:
    return pl.col(column).str.extract_all(f"[{HAN}]").list.unique()


def _share_a_telling_character(pairs: pl.DataFrame, lexicon: pl.DataFrame) -> pl.Series:
    """A character is telling when the lexicon's words with it agree: 怒 is, and 心 is not."""
    telling = (
        lexicon.select("emotion", character=_characters("word"))
        .explode("character")
        .group_by("character", "emotion")
        .len()
        .filter(pl.col("len") >= _LEAST_AGREEMENT * pl.col("len").sum().over("character"))
        .filter(pl.col("len") >= _LEAST_WORDS)
    )
    shared = (
        pairs.with_row_index("pair")
        .with_columns(character=_characters("word").list.set_intersection(_characters("partner")))
        .explode("character")
        .join(telling, on=["character", "emotion"])
    )
    return pl.int_range(len(pairs), dtype=pl.UInt32, eager=True).is_in(shared["pair"].implode())


def context_similarity(pairs: pl.DataFrame, corpus: pl.DataFrame) -> NDArray[np.float64]:
    """The cosine of two words' positive PMI with the characters just before and after them."""
    vocabulary = pl.Enum(pl.concat([pairs["word"], pairs["partner"]]).unique().sort())
    sides = pl.col("own").str.split_exact(pl.col("words"), 1).struct
    counts = (
        corpus.select("own", "words")
        .explode("words")
        .with_columns(word=pl.col("words").cast(vocabulary, strict=False).to_physical())
        .drop_nulls()
        .select("word", before=sides[0].str.tail(1), after=sides[1].str.head(1))
        .drop_nulls()  # a negated node is not in its text as it is spelt
        .unpivot(index="word")
        .filter(pl.col("value").str.contains(f"[{HAN}]"))
        .group_by("word", "variable", "value")
        .len()
        .with_columns(context=(pl.col("variable") + pl.col("value")).rank("dense"))
        .cast({"len": pl.Float64})
    )
    count = pl.col("len")
    pmi = (count * count.sum() / count.sum().over("word") / count.sum().over("context")).log()
    # The root of the count keeps a rare word's chance neighbours from outweighing its usual ones.
    weight = pl.col("weight")
    weights = (
        counts.with_columns(weight=pmi.clip(0) * count.sqrt())
        .select((weight / weight.pow(2).sum().over("word").sqrt()).fill_nan(0))
        .to_series()
        .to_numpy()
    )
    vectors = sparse.csr_array(
        (weights, (counts["word"].to_numpy(), counts["context"].to_numpy())),
        shape=(len(vocabulary.categories), len(counts) + 1),
    )
    words, partners = (
        vectors[pairs[name].cast(vocabulary).to_physical().to_numpy()]
        for name in ("word", "partner")
    )
    return np.asarray(words.multiply(partners).sum(axis=1))
