"""A function of a token, worked out once and then looked up for a whole batch."""

import threading
from collections.abc import Callable

import polars as pl

MEMO_BYTES = 10_000_000
"""About 200,000 words. Past this it starts afresh."""
_ENTRY_BYTES = 40


class Memo:
    """Results are found by each token's category code, which saves hashing the known words.

    >>> Memo(str.upper).of(pl.Series(["a", "b", "a"])).to_list()
    ['A', 'B', 'A']
    """

    def __init__(self, function: Callable[[str], str]) -> None:
        self._function = function
        self._lock = threading.Lock()
        self._clear()

    def _clear(self) -> None:
        # Codes stay the same for as long as some column uses them.
        self._tokens = pl.Series([""], dtype=pl.Categorical(pl.Categories.random()))
        self._results = pl.Series(dtype=pl.String)
        self._bytes = 0

    def of(self, tokens: pl.Series) -> pl.Series:
        with self._lock:
            if self._bytes > MEMO_BYTES:
                self._clear()
            codes = tokens.cast(self._tokens.dtype).to_physical()
            places = codes.to_numpy()
            if (more := int(places.max(initial=0)) + 1 - len(self._results)) > 0:
                self._results = self._results.extend_constant(None, more).rechunk()
            unknown = self._results.is_null().to_numpy().take(places).nonzero()[0]
            if len(unknown):
                self._add(pl.DataFrame({"code": codes, "token": tokens})[unknown].unique("code"))
            return self._results.gather(codes)

    def _add(self, new: pl.DataFrame) -> None:
        found = pl.Series(list(map(self._function, new["token"].to_list())), dtype=pl.String)
        self._results.scatter(new["code"], found)
        self._bytes += _ENTRY_BYTES * len(new) + int(new["token"].str.len_bytes().sum())
