"""The emoticon table, and finding its entries in text."""

import re
from functools import lru_cache
from pathlib import Path

import numpy as np
import polars as pl

from weanstream.errors import InputError
from weanstream.records import EMOTIONS, Vectors
from weanstream.text.normalize import HAN, fold

# Faces drawn with characters. Each family goes by one name in the table. The patterns see folded
# text, and must mean the same to Python's `re` and to polars. Cheeks, arms and brackets round a
# face need no pattern: they go out with the other symbols.
_FACES = {
    "T_T": r"\b(?:t[_^.o]{1,3}t|t t|tat|tvt|qaq|qwq|qvq|q_q)\b|t[口ω▽△д]t|:'\("
    r"|[╥┬ㄒ〒ಥ;┭][_^oω▽△д口益]{1,3}[╥┬ㄒ〒ಥ;┮]|[இ´][д_]இ",
    "^_^": r"\^[_▽ω∀∇ワ◇o0vuw.-]{1,3}\^|\^ ?\^|[≧≥][▽ω∇∀◡ov_]{1,2}[≦≤]|∩_{1,3}∩"
    r"|o\(∩_{1,3}∩\)o|[・•◕✪°] ?[▽∀∇◡‿ㅂワ] ?[・•◕✪°]|\( ?[*o]? ?[▽∀∇] ?[*o]? ?\)|\bxd{1,3}\b",
    ":)": r"[:;=]-?\){1,3}|:-?[dp](?: |$)",
    ":(": r":-\({1,3}|:\({1,3}(?: |$)",
    "<3": r"<3(?: |$)|[✪♥♡❤][ω▽_‿][✪♥♡❤]|[ (][ε3з] ?\)づ|づ ?[ε3з] ?\)?づ?|\^3\^",
    ">_<": r">[_.~^]{1,3}<|[≧≥][_口][≦≤]|╯[_︿^]{1,2}╰|●︿●|\bo[rt]z\b",
    "-_-": r"-_{1,3}-|=[_.。 ]{1,2}=|-[.。]-|→_→|←_←|¬_¬|ಠ_ಠ",
    "O_O": r"\b[o0]_{1,3}[o0]\b|\bo\.o\b|⊙[_o0.口д▽]{1,2}⊙|[σ∑] ?\(|[°゜] ?[д口△ロo] ?[°゜]"
    r"|=口=|\( ?д ?\)",
    ">:(": r">:-?\(|┻[━─]{1,3}┻|╰_╯|[▼`‵ ][皿益][▼´′ ]|╬|凸[(_^-]{1,3}",
}

_FACE = "|".join(_FACES.values()).replace(r"\b", r"(?-u:\b)")
_PICTURE = r"[\p{Extended_Pictographic}♡♪✪☞]"
_EMOJI = rf"[\x{{1f1e6}}-\x{{1f1ff}}]{{2}}|{_PICTURE}(?:\u200d{_PICTURE})*"
_DRAWN = f"{_FACE}|{_EMOJI}"
_NAME = f"[0-9a-z{HAN}]+"
# Weibo's sticker series put their own letters before a common name: [lxhx泪].
_SERIES = r"(?:lxhx|din|ali|ala|xkl|bobo|bofu|xb|moc|gst|ppb|cai|bed|bm|lb|lt)"
# Xiaohongshu ends each of its names in a letter, and Bilibili starts a series' with the series.
_XIAOHONGSHU = rf"[0-9a-z]*[{HAN}][0-9a-z{HAN}]*[rh]"
_BILIBILI = rf"(?:tv|[0-9a-z]*[{HAN}][0-9a-z{HAN}]*)_{_NAME}"
_AFFIXES = re.compile(rf"(?<=\[)(?:{_NAME}_|{_SERIES})|(?<=[{HAN}])[rh](?=\])")
_JOINER = "\u200d"


class EmoticonTable:
    """Six values from 0 to 1 for each bracket emoticon, emoji and family of faces."""

    def __init__(self, table: pl.DataFrame) -> None:
        self.table = table
        """Columns: emoticon, then the six emotions."""
        self._values: Vectors = table.select(EMOTIONS).to_numpy().astype(np.float32)
        self._names = frozenset(table["emoticon"])
        self._strengths = dict(zip(table["emoticon"], self._values.sum(axis=1), strict=True))
        self._index = pl.Enum(table["emoticon"])
        brackets = table["emoticon"].filter(table["emoticon"].str.starts_with("["))
        marked = rf"(?:{_SERIES}{_NAME}|{_XIAOHONGSHU}|{_BILIBILI})\]"
        rests = "|".join([*brackets.str.slice(1).str.escape_regex(), marked])
        self._brackets = rf"\[(?:{rests})"

    @classmethod
    def load(cls, path: Path) -> "EmoticonTable":
        schema = {"emoticon": pl.String} | dict.fromkeys(EMOTIONS, pl.Float32)
        try:
            table = pl.read_csv(
                path.read_bytes(), separator="\t", comment_prefix="#", schema_overrides=schema
            ).select(*schema)
        except (OSError, pl.exceptions.PolarsError) as error:
            reason = str(error).splitlines()[0]
            raise InputError(f"{path} is not an emoticon table: {reason}") from error
        in_range = pl.all_horizontal(pl.col(EMOTIONS).is_between(0, 1))
        if table.null_count().sum_horizontal().item() or not table.select(in_range.all()).item():
            raise InputError(f"{path} needs a name and six values from 0 to 1 on every line")
        name = pl.col("emoticon")
        spelled = pl.when(name.is_in(list(_FACES))).then(name).otherwise(fold(table["emoticon"]))
        table = table.with_columns(spelled).unique(maintain_order=True)
        if twice := table.filter(name.is_duplicated())["emoticon"].to_list():
            raise InputError(f"{path} gives {twice[0]} two different sets of values")
        return cls(table)

    def without(self, folded: pl.Series) -> pl.Series:
        """The text with a space for each emoticon. Other words in brackets are ordinary text."""
        # As one pattern these outgrow the regex engine's cache, and take four times as long.
        return folded.str.replace_all(self._brackets, " ").str.replace_all(_DRAWN, " ")

    def candidates(self, folded: pl.Series) -> pl.Series:
        """Lists of whatever may be an emoticon, for `names`."""
        return folded.str.extract_all(rf"\[{_NAME}(?:_{_NAME})?\]|{_DRAWN}")

    def names(self, found: pl.Series) -> pl.Series:
        """Lists of candidates as lists of table names, less those that the table lacks."""
        others = list(set(found.explode().drop_nulls().unique().to_list()) - self._names)
        if not others:
            return found
        renamed = pl.element().replace(
            others, pl.Series([*map(self._name, others)], dtype=pl.String)
        )
        return found.list.eval(renamed).list.filter(pl.element().is_not_null())

    def sums(self, names: pl.Series) -> Vectors:
        """The summed values of each list of names, as an (n, 6) array."""
        flat = names.explode().drop_nulls()
        rows = np.repeat(np.arange(len(names)), names.list.len().fill_null(0).to_numpy())
        sums = np.zeros((len(names), len(EMOTIONS)), np.float32)
        values = self._values[flat.cast(self._index).to_physical().to_numpy()]
        for emotion in range(len(EMOTIONS)):
            sums[:, emotion] = np.bincount(rows, values[:, emotion], len(names))
        return sums

    def _name(self, match: str) -> str | None:
        # A sequence that the table lacks, such as 👩‍❤‍👨, means what its strongest picture means.
        parts = _AFFIXES.sub("", match).split(_JOINER)
        if known := [part for part in parts if part in self._names]:
            return max(known, key=self._strengths.__getitem__)
        face = _face_name(match)
        return face if face in self._names else None


@lru_cache(maxsize=4096)
def _face_name(face: str) -> str | None:
    """
    >>> _face_name("qaq"), _face_name("^▽^"), _face_name("[泪]")
    ('T_T', '^_^', None)
    """
    return next((name for name, shape in _FACES.items() if re.fullmatch(shape, face)), None)
