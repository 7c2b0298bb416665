"""Everything that training learns, and its file."""

import json
import zipfile
import zlib
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from weanstream.classifier.features import SIGNALS, emoticon_entries, longest_ngrams, signals
from weanstream.classifier.grammar import Grammar
from weanstream.classifier.marks import Role
from weanstream.classifier.passages import Passages, slices
from weanstream.classifier.trie import Trie
from weanstream.errors import InputError
from weanstream.records import LABELS, Vectors

_FILE = "prior.npz"
_FORMAT = ("2", *LABELS, *(role.name for role in Role))
"""The file holds labels and roles by number, so a change to either is a change of format."""


@dataclass(frozen=True)
class Weights:
    grammar: Grammar
    ngrams: Trie
    emoticons: pl.Enum
    table: Vectors
    """A column for each label. A row for each n-gram, emoticon and signal, then the bias."""
    mix: Vectors
    """The mean of its probabilities over posts of many events: the mix that it leans towards."""

    def __post_init__(self) -> None:
        rows = len(self.ngrams) + len(self.emoticons.categories) + SIGNALS + 1
        if self.table.shape != (rows, len(LABELS)):
            raise ValueError("its weights do not match its n-grams")

    @property
    def of_ngrams(self) -> Vectors:
        return self.table[: len(self.ngrams)]

    @cached_property
    def _of_longest(self) -> Vectors:
        return np.asarray(self.ngrams.prefixes @ self.of_ngrams)

    @property
    def of_emoticons(self) -> Vectors:
        return self.table[len(self.ngrams) : -SIGNALS - 1]

    @property
    def of_signals(self) -> Vectors:
        return self.table[-SIGNALS - 1 : -1]

    def scores(self, texts: pl.Series, names: pl.Series, emoticon_sums: Vectors) -> Vectors:
        """Each label's log-odds, for cleaned texts and their emoticons."""
        named = emoticon_entries(self.emoticons, names).matrix(len(names), len(self.of_emoticons))
        scores: Vectors = named @ self.of_emoticons + self.table[-1]
        for part in slices(texts):
            parse = self.grammar.parse(Passages.of(texts[part]))
            scores[part] += longest_ngrams(self.ngrams, parse.passages) @ self._of_longest
            # Unlike a BLAS product, einsum sums a row the same way in every batch, on one thread.
            measured = signals(parse, emoticon_sums[part])
            scores[part] += np.einsum("ps,ls->pl", measured, self.of_signals.T.copy())
        return scores

    def scaled(self, factor: float) -> "Weights":
        return replace(self, table=self.table * factor)

    def save(self, folder: Path) -> None:
        np.savez(
            folder / _FILE,
            format=_FORMAT,
            grammar=self.grammar.words.edges,
            roles=self.grammar.roles,
            emotions=self.grammar.emotions,
            ngrams=self.ngrams.edges,
            emoticons=np.array(self.emoticons.categories.to_list(), str),
            mix=self.mix,
            table=self.table.astype(np.float16),
        )

    @classmethod
    def load(cls, folder: Path) -> tuple["Weights", str]:
        """The weights, and a checksum of them."""
        path = folder / _FILE
        try:
            with path.open("rb") as file, np.lib.npyio.NpzFile(file) as stored:
                version, *names = stored["format"]
                if version not in ("1", _FORMAT[0]) or tuple(names) != _FORMAT[1:]:
                    raise InputError(f"{path} is in a later format; upgrade weanstream")
                weights = cls(
                    Grammar(Trie(stored["grammar"]), stored["roles"], stored["emotions"]),
                    Trie(stored["ngrams"]),
                    pl.Enum(stored["emoticons"].tolist()),
                    stored["table"].astype(np.float32),
                    _mix_of_format_1(folder) if version == "1" else stored["mix"],
                )
                assert stored.zip is not None
                checksums = np.array([part.CRC for part in stored.zip.infolist()], "<u4")
        except (OSError, KeyError, TypeError, ValueError, IndexError, zipfile.BadZipFile) as error:
            raise InputError(f"cannot read the model {path}: {error}") from error
        return weights, f"{zlib.crc32(checksums.tobytes()):08x}"


def _mix_of_format_1(folder: Path) -> Vectors:
    """That format kept C, the mean probabilities of each true label. Calibration means π·C = π."""
    rows = json.loads((folder / "confusion.json").read_bytes())
    steady = np.linalg.matrix_power(np.array([rows[label] for label in LABELS]), 200).mean(axis=0)
    return np.asarray(steady / steady.sum(), np.float32)
