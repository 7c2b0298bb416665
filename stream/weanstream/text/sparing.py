"""A search costs as much in a text that it leaves alone, so dear ones get only likely texts."""

from collections.abc import Callable

import polars as pl


def change_where(
    texts: pl.Series, likely: pl.Series, change: Callable[[pl.Series], pl.Series]
) -> pl.Series:
    """
    >>> texts = pl.Series(["a", "b"])
    >>> change_where(texts, texts == "b", lambda few: few + "!").to_list()
    ['a', 'b!']
    """
    rows = likely.arg_true()
    return texts if rows.is_empty() else texts.clone().scatter(rows, change(texts.gather(rows)))
