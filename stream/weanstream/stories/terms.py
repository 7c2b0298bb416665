"""A text's terms, and how common each is in ordinary posts.

A term is two adjacent Chinese characters, or a Latin word. News brings names that no dictionary
has, and a segmenter cuts those differently in each sentence; character pairs are always the same.
A term is held as a number that spells it, so there is no vocabulary to keep.
"""

from dataclasses import dataclass
from io import BytesIO
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csc_array, csr_array

from weanstream.text.normalize import common_codes

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]

IN_HASHTAG = 0.4
"""The weight of a term that a text has only in a hashtag, which its author did not choose."""
RAREST = 4e-6
"""No term counts as rarer. Even a rare one recurs by chance, since words come in clumps."""

_FIRST_HAN, _HAN = 0x3400, 0xA000 - 0x3400
_LATIN = _HAN * _HAN
_ALPHABET = " 0123456789abcdefghijklmnopqrstuvwxyz"
_LETTERS = 7
"""A Latin word is known by so many, which keeps a term within 40 bits."""
_ROW_BITS = 22
_DIGITS = np.zeros(129, np.int64)
_DIGITS[[ord(letter) for letter in _ALPHABET]] = range(len(_ALPHABET))


def spell(term: int) -> str:
    """
    >>> [spell(term) for term in occurrences(pl.Series(["青禾镇 mh370, 2014"]))[1]]
    ['青禾', '禾镇', 'mh370']
    """
    if term < _LATIN:
        return "".join(chr(_FIRST_HAN + part) for part in divmod(term, _HAN))
    size = len(_ALPHABET)
    return "".join(_ALPHABET[(term - _LATIN) // size**at % size] for at in range(_LETTERS)).strip()


def occurrences(texts: pl.Series) -> tuple[Integers, Integers]:
    """The row and the term of each occurrence in plain texts."""
    codes = np.append(common_codes(texts), np.zeros(_LETTERS, np.uint32))
    rows = np.cumsum(codes == 0, dtype=np.int32)
    han = codes - np.uint32(_FIRST_HAN)
    is_han = han < _HAN
    pairs = np.flatnonzero(is_han[:-1] & is_han[1:])

    digits = _DIGITS.take(codes, mode="clip")
    starts = np.flatnonzero(np.diff(digits > 0, prepend=False))[::2]
    letters = digits[starts[:, None] + np.arange(_LETTERS)]
    letters *= np.logical_and.accumulate(letters > 0, axis=1)
    words = (letters[:, 1] > 0) & (letters.max(axis=1, initial=0) >= _ALPHABET.index("a"))
    latin = letters[words] @ len(_ALPHABET) ** np.arange(_LETTERS) + _LATIN
    terms = np.concatenate([han[pairs] * np.uint32(_HAN) + han[pairs + 1], latin])
    return rows[np.concatenate([pairs, starts[words]])].astype(np.int64), terms


def term_matrix(bodies: pl.Series, hashtags: pl.Series) -> tuple[Integers, csr_array]:
    """The terms in order, and a row for each text with a weight for each term that it has."""
    keys = []
    for in_hashtag, texts in enumerate([bodies, hashtags]):
        rows, terms = occurrences(texts)
        keys.append((terms << _ROW_BITS | rows) << 1 | in_hashtag)
    ordered = np.sort(np.concatenate(keys))
    ordered = ordered[np.diff(ordered >> 1, prepend=-1) != 0]
    terms = ordered >> _ROW_BITS + 1
    starts = np.flatnonzero(np.diff(terms, prepend=-1))
    rows = (ordered >> 1 & (1 << _ROW_BITS) - 1).astype(np.int32)
    weights = np.where(ordered & 1, np.float32(IN_HASHTAG), np.float32(1))
    columns = np.append(starts, len(terms)).astype(np.int32)
    return terms[starts], csc_array((weights, rows, columns), (len(bodies), len(starts))).tocsr()


def places(known: Integers, terms: Integers) -> Integers:
    """Where each term is among the sorted `known` ones, or -1."""
    if not len(known):
        return np.full(len(terms), -1)
    found = known.searchsorted(terms).clip(max=len(known) - 1)
    return np.where(known[found] == terms, found, -1)


def union(known: Integers, terms: Integers) -> Integers:
    """The sorted `known` ones with a few more. `np.union1d` would hash them all."""
    new = np.unique(terms[places(known, terms) < 0])
    return np.insert(known, known.searchsorted(new), new)


@dataclass(frozen=True)
class Background:
    """Each term's share of all the terms in ordinary posts."""

    terms: Integers
    rates: Floats

    def of(self, terms: Integers) -> Floats:
        return np.asarray(np.append(self.rates, 0)[places(self.terms, terms)] + RAREST)

    def encode(self) -> bytes:
        """Rates are kept to an eighth of a bit, and terms as gaps, since both compress well."""
        out, levels = BytesIO(), np.rint(-8 * np.log2(self.rates)).astype(np.uint8)
        np.savez_compressed(out, format=1, gaps=np.diff(self.terms, prepend=0), levels=levels)
        return out.getvalue()

    @classmethod
    def decode(cls, stored: bytes) -> Self:
        with np.load(BytesIO(stored)) as arrays:
            return cls(arrays["gaps"].cumsum(), 2.0 ** (arrays["levels"] / -8))
