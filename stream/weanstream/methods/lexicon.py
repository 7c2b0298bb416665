"""Shen et al.'s method: a comment is the emotion words in it, each with its intensity.

As in the paper, negation and word order play no part, and a quoted chain is text like any other.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from weanstream.methods.protocol import Classified, Context, Solver
from weanstream.methods.shares import as_shares
from weanstream.records import EMOTIONS, LABELS, Vectors
from weanstream.text.emoticons import EmoticonTable
from weanstream.text.lexicon import STRONGEST
from weanstream.text.reader import TextReader


def emoticon_entries(emoticons: EmoticonTable) -> pl.DataFrame:
    """Emoticons as lexicon entries: the strongest emotion of each, on the scale of 1 to 9."""
    values = emoticons.table.select(EMOTIONS).to_numpy()
    entries = pl.DataFrame(
        {
            "word": emoticons.table["emoticon"].str.to_lowercase(),
            "emotion": pl.Series(EMOTIONS).gather(values.argmax(axis=1)),
            "intensity": np.round(STRONGEST * values.max(axis=1)).astype(np.float32),
        }
    )
    return entries.filter(pl.col("intensity") > 0)


def emotion_words(readings: pl.DataFrame, reader: TextReader) -> pl.DataFrame:
    """Eq. 1 to 3: every occurrence of a lexicon entry, as row, word, emotion and intensity.

    An emoticon that the lexicon lists takes its value from there, and not from the emoticon table.
    """
    words = reader.segmenter.tokens(
        readings["topics"] + " " + readings["own"] + " " + readings["quoted"]
    )
    emoticons = (
        readings.select(word=pl.concat_list("own_emoticons", "quoted_emoticons"))
        .with_row_index("row")
        .explode("word")
        .with_columns(pl.col("word").str.to_lowercase())
    )
    lexicon = reader.thesaurus.table
    defaults = emoticon_entries(reader.emoticons).join(lexicon, on="word", how="anti")
    entries = pl.concat([lexicon, defaults])
    return pl.concat([words, emoticons]).join(entries, on="word", maintain_order="left")


def lexicon_vectors(readings: pl.DataFrame, reader: TextReader, intensity: bool) -> Vectors:
    """Each post's value on the seven labels. A post with no emotion word is neutral, at 1.

    Love and joy add up to the comment's positive value, and anger, sad and fear to its negative
    one. With `intensity` they are averages over its emotion words (Eq. 4, 5, 8 and 9), so the sum
    of a set's rows gives Eq. 10. Without, they are plain counts, and the sum gives Eq. 6, 7 and 11.
    """
    found = emotion_words(readings, reader)
    rows = found["row"].to_numpy()
    columns = found["emotion"].cast(pl.Enum(EMOTIONS)).to_physical().to_numpy()
    counts = np.bincount(rows, minlength=len(readings))
    vectors = np.zeros((len(readings), len(LABELS)), np.float32)
    values = found["intensity"].to_numpy() / counts[rows] if intensity else 1
    np.add.at(vectors, (rows, columns), values)
    vectors[:, -1] = counts == 0
    return vectors


def word_values(readings: pl.DataFrame, reader: TextReader, intensity: bool) -> pl.DataFrame:
    """Row, word and LABELS for every occurrence of a lexicon entry."""
    strength = pl.col("intensity") / STRONGEST if intensity else pl.lit(1)
    values = {label: (strength * (pl.col("emotion") == label)).cast(pl.Float32) for label in LABELS}
    return emotion_words(readings, reader).select("row", "word", **values)


@dataclass(frozen=True)
class LexiconMethod:
    reader: TextReader
    solver: Solver
    intensity: bool = True

    probabilistic = False
    uses_network = False
    network_alone = False

    def classify(self, readings: pl.DataFrame) -> Classified:
        values = lexicon_vectors(readings, self.reader, self.intensity)
        return Classified(values, as_shares(values), np.ones(len(values), np.bool_))

    def adapt(self, probabilities: Vectors, context: Context) -> Vectors:
        return probabilities

    def contributions(self, readings: pl.DataFrame) -> pl.DataFrame:
        return word_values(readings, self.reader, self.intensity)
