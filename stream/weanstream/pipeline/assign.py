"""Which events a post belongs to: its own field, else keyword rules, else hashtags, else none."""

import polars as pl

from weanstream.records import OTHER_EVENT
from weanstream.text.normalize import fold
from weanstream.watchlist import Watch, Watchlist

MAX_HASHTAGS = 10
"""A post with more hashtags belongs to the first ten."""


def _matches(watch: Watch) -> pl.Expr:
    text = pl.col("folded")
    wanted, required, barred = (
        fold(pl.Series(words, dtype=pl.String)).to_list()
        for words in (watch.any, watch.all, watch.none)
    )
    tests = [text.str.contains(word, literal=True) for word in required]
    if wanted:
        tests.append(text.str.contains_any(wanted))
    if not tests:
        return pl.lit(False)
    if barred:
        tests.append(~text.str.contains_any(barred))
    return pl.all_horizontal(tests)


class Assigner:
    def __init__(self, watchlist: Watchlist) -> None:
        self._rules = [
            pl.when(_matches(watch)).then(pl.lit(watch.name)) for watch in watchlist.watches
        ]

    def events(self, posts: pl.DataFrame, hashtags: pl.Series) -> pl.Series:
        """A list of distinct names for each post, never empty."""
        given = posts["events"]
        if given.list.len().fill_null(0).eq(1).all():
            return given
        choices = {"given": given}
        if self._rules:
            folded = fold(posts["text"]).to_frame("folded")
            matched = pl.concat_list(self._rules).list.filter(pl.element().is_not_null())
            named = folded.with_columns(named=matched)
            choices["named"] = named["named"]
        choices["tagged"] = hashtags.list.unique(maintain_order=True).list.head(MAX_HASHTAGS)
        filled = (pl.when(pl.col(name).list.len() > 0).then(pl.col(name)) for name in choices)
        chosen = pl.coalesce(*filled, pl.lit([OTHER_EVENT])).list.unique(maintain_order=True)
        return pl.DataFrame(choices).select(events=chosen).to_series()
