"""Words with an emotion and an intensity: the bundled thesaurus, or a user's own lexicon."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

ENTRIES = pl.Schema({"word": pl.String(), "emotion": pl.String(), "intensity": pl.Float32()})


@dataclass(frozen=True, eq=False)
class Lexicon:
    table: pl.DataFrame
    """An ENTRIES frame: distinct folded words, each with an intensity of at most 9."""

    @classmethod
    def load(cls, path: Path) -> "Lexicon":
        return cls(pl.read_csv(path, separator="\t", comment_prefix="#", schema=ENTRIES))
