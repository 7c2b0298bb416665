"""The emoticon table, and finding its entries in text."""

from pathlib import Path

import numpy as np
import polars as pl

from weanstream.errors import InputError
from weanstream.records import EMOTIONS, Vectors
from weanstream.text import faces
from weanstream.text.normalize import fold

_PICTURE = r"[\p{Extended_Pictographic}♡♪✪☞]"
_EMOJI = rf"[\x{{1f1e6}}-\x{{1f1ff}}]{{2}}|{_PICTURE}(?:\u200d{_PICTURE})*"
_JOINER = "\u200d"


class EmoticonTable:
    """Six values from 0 to 1 for each bracket emoticon, emoji and family of faces."""

    def __init__(self, table: pl.DataFrame) -> None:
        self.table = table
        """Columns: emoticon, then the six emotions."""
        self._values: Vectors = table.select(EMOTIONS).to_numpy().astype(np.float32)
        self._names = frozenset(table["emoticon"])
        self._index = pl.Enum(table["emoticon"])
        brackets = table["emoticon"].filter(table["emoticon"].str.starts_with("["))
        self.pattern = "|".join([*brackets.str.escape_regex(), faces.PATTERN, _EMOJI])
        """Matches an emoticon in folded text. Other words in brackets are ordinary text."""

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
        spelled = pl.when(name.is_in(faces.NAMES)).then(name).otherwise(fold(table["emoticon"]))
        table = table.with_columns(spelled).unique(maintain_order=True)
        if twice := table.filter(name.is_duplicated())["emoticon"].to_list():
            raise InputError(f"{path} gives {twice[0]} two different sets of values")
        return cls(table)

    def names(self, found: pl.Series) -> pl.Series:
        """Lists of `pattern`'s matches as lists of table names, less emoji that the table lacks."""
        distinct = found.explode().drop_nulls().unique().to_list()
        if self._names.issuperset(distinct):
            return found
        renamed = pl.element().replace_strict(
            distinct, [self._name(match) for match in distinct], return_dtype=pl.String
        )
        return found.list.eval(renamed).list.drop_nulls()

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
        # A sequence that the table lacks, such as 🤦‍♀, means what its first picture means.
        for name in (match, match.partition(_JOINER)[0]):
            if name in self._names:
                return name
        face = faces.face_name(match)
        return face if face in self._names else None
