"""An event's shares by hashtag, region, platform and category."""

import polars as pl

from weanstream.briefing.corpus import Corpus
from weanstream.briefing.findings import Mix, Split, first_rows
from weanstream.records import LABELS, OTHER_EVENT

DIMENSIONS = ("hashtag", "region", "platform", "category")
MOST_VALUES = 8

_FEWEST_POSTS = 5


def find_splits(corpus: Corpus, posts: pl.DataFrame) -> dict[str, list[Split]]:
    """The commonest values of each dimension that has more than one. Exact totals come first."""
    found = {}
    for dimension in DIMENSIONS:
        valued = posts.select("row", "weight", *LABELS, value=dimension)
        valued = (valued.explode("value") if dimension == "hashtag" else valued).drop_nulls("value")
        totals = valued.group_by("value").agg(
            pl.col("weight").sum().alias("posts"), (pl.col(LABELS) * pl.col("weight")).sum()
        )
        if corpus.splits is not None and len(exact := corpus.splits.filter(dimension=dimension)):
            totals = exact
        told = totals.filter(
            pl.col("posts") >= _FEWEST_POSTS,
            ~pl.col("value").str.to_lowercase().is_in([OTHER_EVENT, corpus.event.lower()]),
        )
        values = told.sort(-pl.col("posts").round(6), "value")["value"].head(MOST_VALUES)
        if len(values) > 1:
            found[dimension] = [
                Split(
                    value,
                    Mix.of_totals(told.filter(value=value)),
                    first_rows(valued.filter(value=value).sort(pl.col("row").hash())),
                )
                for value in values
            ]
    return found
