"""Searching event names in this process, so that a search costs the store next to nothing."""

from collections.abc import Sequence

import polars as pl


class Names:
    """In the order in which they were added."""

    def __init__(self) -> None:
        self._table = pl.DataFrame(schema={"event": pl.String, "folded": pl.String})

    def __len__(self) -> int:
        return len(self._table)

    def add(self, events: Sequence[str]) -> None:
        if events:
            more = pl.DataFrame({"event": events, "folded": list(map(str.casefold, events))})
            self._table = pl.concat([self._table, more], rechunk=True)

    def holding(self, terms: Sequence[str]) -> pl.Series:
        tests = [pl.col("folded").str.contains(term.casefold(), literal=True) for term in terms]
        return self._table.filter(True, *tests)["event"].unique(maintain_order=True)
