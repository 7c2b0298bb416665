"""Words with an emotion and an intensity: the bundled thesaurus, or a user's own lexicon."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from weanstream.errors import InputError
from weanstream.records import EMOTIONS
from weanstream.text.lexicon_file import read_cells, read_own_cells
from weanstream.text.normalize import fold

ENTRIES = pl.Schema({"word": pl.String(), "emotion": pl.String(), "intensity": pl.Float32()})
STRONGEST = 9
_USUAL_INTENSITY = "5"

_HEADINGS = {
    "word": ("word", "词语", "词", "单词"),
    "emotion": ("emotion", "情感分类", "情感", "情绪"),
    "intensity": ("intensity", "强度"),
}
# Our names, DUTIR's seven classes and its 21 codes. Disgust is anger here, and appreciation love.
_SPELLINGS = {
    "love": "appreciation like 好 爱 pd ph pg pb pk",
    "joy": "happiness happy 乐 喜 pa pe",
    "anger": "angry disgust 怒 恶 na ne nd nn nk nl",
    "sad": "sadness 哀 悲 nb nj nh pf",
    "fear": "惧 ni nc ng",
    "surprise": "惊 pc",
}
_EMOTION_OF = {name: key for key, names in _SPELLINGS.items() for name in [key, *names.split()]}


@dataclass(frozen=True, eq=False)
class Lexicon:
    table: pl.DataFrame
    """An ENTRIES frame: distinct folded words or emoticons, each with an intensity up to 9."""

    @classmethod
    def load(cls, path: Path) -> "Lexicon":
        """A DUTIR workbook, or any table with a word, an emotion and perhaps an intensity.

        A word listed twice keeps its first line, which in DUTIR is its first sense.
        """
        return cls._of(read_cells(path, _HEADINGS), path)

    @classmethod
    def of_model(cls, folder: Path) -> "Lexicon":
        path = folder / "thesaurus.tsv"
        return cls._of(read_own_cells(path), path)

    @classmethod
    def _of(cls, cells: pl.DataFrame, path: Path) -> "Lexicon":
        if not {"word", "emotion"} <= set(cells.columns):
            raise InputError(f"{path} needs the headings word and emotion (or 词语 and 情感分类)")
        if "intensity" not in cells.columns:
            cells = cells.with_columns(intensity=pl.lit(""))
        cells = cells.with_columns(
            fold(cells[name]).str.strip_chars().str.strip_prefix("'") for name in _HEADINGS
        ).filter(pl.col("word") != "")
        entries = cells.select(
            "word",
            pl.col("emotion").replace_strict(_EMOTION_OF, default=None, return_dtype=pl.String),
            pl.col("intensity").replace("", _USUAL_INTENSITY).cast(pl.Float32, strict=False),
        )
        in_range = entries["intensity"].is_between(0, STRONGEST).fill_null(False)
        for column, wrong, wanted in (
            ("emotion", entries["emotion"].is_null(), f"{', '.join(EMOTIONS)} or a DUTIR code"),
            ("intensity", ~in_range, f"a number from 0 to {STRONGEST}"),
        ):
            if wrong.any():
                line, value = cells.filter(wrong).select("line", column).row(0)
                raise InputError(f"{path}, line {line}: {column} {value[:40]!r} is not {wanted}")
        entries = entries.unique("word", keep="first", maintain_order=True)
        entries = entries.filter(pl.col("intensity") > 0)
        if entries.is_empty():
            raise InputError(f"{path} holds no words")
        return cls(entries)
