"""A function of a token, worked out once and then looked up for a whole batch."""

import threading
from collections.abc import Callable

import polars as pl

MEMO_BYTES = 10_000_000
"""About 200,000 words. Past this it starts afresh."""
_ENTRY_BYTES = 40


class Memo:
    """polars numbers each token as it first sees it, and the results are kept in that order.

    >>> Memo(str.upper).of(pl.Series(["a", "b", "a"])).to_list()
    ['A', 'B', 'A']
    """

    def __init__(self, function: Callable[[str], str]) -> None:
        self._function = function
        self._lock = threading.Lock()
        self._clear()

    def _clear(self) -> None:
        self._tokens = pl.Categories.random()
        # polars forgets the numbers once no column uses them.
        self._numbered = pl.Series([""], dtype=pl.Categorical(self._tokens))
        self._results = pl.Series(dtype=pl.String)
        self._bytes = 0

    def of(self, tokens: pl.Series) -> pl.Series:
        with self._lock:
            if self._bytes > MEMO_BYTES:
                self._clear()
            numbers = tokens.cast(self._numbered.dtype).to_physical()
            places = range(len(self._results), int(numbers.to_numpy().max(initial=0)) + 1)
            if new := [str(self._tokens[place]) for place in places]:
                results = pl.Series(list(map(self._function, new)))
                self._results = pl.concat([self._results, results], rechunk=True)
                self._bytes += _ENTRY_BYTES * len(new) + len("".join(new).encode())
            return self._results.gather(numbers)
