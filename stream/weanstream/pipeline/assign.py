"""Which events a post belongs to: its own field, else keyword rules, else hashtags if asked."""

from collections.abc import Sequence

import polars as pl

from weanstream.records import OTHER_EVENT
from weanstream.text.normalize import fold
from weanstream.watchlist import Watch, Watchlist

MAX_HASHTAGS = 10
"""A post with more hashtags belongs to the first ten."""

_BARRED = -1


def _terms(watches: Sequence[Watch]) -> pl.DataFrame:
    """Each keyword with its rule and its clause. A rule matches when each of its `clauses` has a
    keyword in the text: the `any` list is one clause, and every word of `all` is its own.
    """
    rows = [
        (rule, clause, bool(watch.any) + len(watch.all), word)
        for rule, watch in enumerate(watches)
        for clause, words in enumerate((watch.none, watch.any, *zip(watch.all)), _BARRED)
        for word in words
    ]
    schema = {"rule": pl.UInt32, "clause": pl.Int32, "clauses": pl.UInt32, "word": pl.String}
    terms = pl.DataFrame(rows, pl.Schema(schema), orient="row")
    return terms.with_columns(word=fold(terms["word"])).filter(pl.col("word") != "")


class _Rules:
    """All keywords are found in one pass, so the cost follows the matches and not the rules."""

    def __init__(self, watches: Sequence[Watch]) -> None:
        self._names = pl.Series([watch.name for watch in watches], dtype=pl.String)
        self._terms = _terms(watches)
        self._keywords = self._terms["word"].unique().implode()
        # A rule is tried only on posts that meet its least shared clause. Otherwise a word that
        # every rule requires, such as a city's name, would pair each post with each rule.
        self._triggers = (
            self._terms.filter(pl.col("clause") != _BARRED)
            .with_columns(shared=pl.len().over("word"))
            .with_columns(pl.col("shared").max().over("rule", "clause"))
            .filter(pl.col("clause") == pl.col("clause").sort_by("shared").first().over("rule"))
            .select("word", "rule")
        )

    def matching(self, texts: pl.Series) -> pl.Series:
        """The names of each text's rules, in the order of the list. Null where there are none."""
        rows = fold(texts).to_frame("text").lazy().with_row_index("row")
        words = pl.col("text").str.extract_many(pl.lit(self._keywords), overlapping=True)
        found = rows.select("row", word=words).explode("word").drop_nulls().unique()
        candidates = found.join(self._triggers.lazy(), on="word").select("row", "rule").unique()
        clause = pl.col("clause")
        matched = (
            candidates.join(found, on="row")
            .join(self._terms.lazy(), on=["rule", "word"])
            .group_by("row", "rule")
            .agg(met=(clause.n_unique() == pl.col("clauses").first()) & (clause.min() > _BARRED))
            .filter("met")
            .sort("rule")
            .with_columns(name=pl.lit(self._names).gather("rule"))
            .group_by("row")
            .agg("name")
        )
        named = rows.join(matched, on="row", how="left", maintain_order="left")
        return named.select("name").collect().to_series()


class Assigner:
    def __init__(self, watchlist: Watchlist, by_hashtag: bool = False) -> None:
        matchers = [watch for watch in watchlist.watches if watch.any or watch.all]
        self._rules = _Rules(matchers) if matchers else None
        self.names = [watch.name for watch in matchers]
        self.by_hashtag = by_hashtag

    def events(self, posts: pl.DataFrame, hashtags: pl.Series) -> pl.Series:
        """A list of distinct names for each post, never empty."""
        given = posts["events"]
        if given.list.len().fill_null(0).eq(1).all():
            return given
        choices = {"given": given}
        if self._rules and not given.list.len().fill_null(0).gt(0).all():
            choices["named"] = self._rules.matching(posts["text"])
        if self.by_hashtag:
            choices["tagged"] = hashtags.list.unique(maintain_order=True).list.head(MAX_HASHTAGS)
        filled = (pl.when(pl.col(name).list.len() > 0).then(pl.col(name)) for name in choices)
        chosen = pl.coalesce(*filled, pl.lit([OTHER_EVENT])).list.unique(maintain_order=True)
        return pl.DataFrame(choices).select(events=chosen).to_series()
