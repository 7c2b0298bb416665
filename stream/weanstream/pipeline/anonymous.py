"""Posts without account names, for `--anonymous`. Their scores do not change."""

import polars as pl

from weanstream.network.sampling import stable_hash
from weanstream.text.markup import without_accounts


def anonymised(posts: pl.DataFrame) -> pl.DataFrame:
    """A checksum stands for each author, since floods are told by it. A link names its account."""
    authors = posts["author"]
    checksums = stable_hash(authors.fill_null("")).cast(pl.String)
    return posts.with_columns(
        text=without_accounts(pl.col("text")),
        author=checksums.set(authors.is_null(), None),
        author_name=pl.lit(None, pl.String),
        url=pl.lit(None, pl.String),
    )
