"""Stream posts labelled by their own emoticons, which are then hidden from the model."""

from pathlib import Path

import numpy as np
import polars as pl

from weanstream.text.reader import TextReader
from weanstream.training.corpus import training_posts
from weanstream.training.examples import UNKNOWN, Source

_CLEAR_EMOTICON = 0.5


def emoticon_labelled(folder: Path, reader: TextReader, weight: float) -> Source:
    """An emoticon tells which emotion a text leans to, but not whether its words show any."""
    texts = training_posts(folder)["text"]
    readings = reader.read(texts.filter(texts.str.contains(r"\[|\p{Extended_Pictographic}")))
    readings = readings.filter(pl.col("own").str.contains(r"\w\w") & ~pl.col("spam"))
    readings = readings.unique(["own", "own_emoticons"], keep="first", maintain_order=True)
    sums = reader.emoticons.sums(readings["own_emoticons"])
    clear = sums.sum(axis=1) >= _CLEAR_EMOTICON
    shares = sums[clear] / sums[clear].sum(axis=1, keepdims=True)
    targets = np.pad(shares, ((0, 0), (0, 1)), constant_values=UNKNOWN)
    return Source(readings["own"].filter(clear), targets, weight, offset=True)
