"""Ids as spreadsheets leave them, and ids for posts that have none."""

from collections.abc import Mapping
from hashlib import blake2b

import polars as pl

ROUNDED = r"^[0-9](?:[.,][0-9]+[eE]\+?|[eE]\+)[0-9]{2}$"
"""`4.91E+15`. The point or the plus sign tells it from a hexadecimal id."""

# What keeps a long number whole in a spreadsheet, and what pandas makes of one.
_WRAPPED = r"""^(?:="([^"]*)"|'([0-9]+)|([0-9]+)\.0)$"""


def clean_ids(ids: pl.Series) -> pl.Series:
    """
    >>> clean_ids(pl.Series(["51\\t", '="52"', "53.0"])).to_list()
    ['51', '52', '53']
    """
    ids = ids.str.strip_chars()
    if ids.str.contains(_WRAPPED).any():
        return ids.str.replace(_WRAPPED, "${1}${2}${3}")
    return ids


def prefixed_ids(columns: Mapping[str, pl.Series], rows: pl.Series) -> dict[str, pl.Series]:
    """The id of a video or an article, which is the row's own unless the row is a comment."""
    ids = {role: clean_ids(columns[role]) for role in ("id", "original_id") if role in columns}
    parts = pl.DataFrame({"id_prefix": columns["id_prefix"], "original_id": None} | ids)
    prefix, original = pl.col("id_prefix"), pl.col("original_id")

    def prefixed(role: str) -> pl.Expr:
        wanted = pl.col(role).str.contains("^[1-9][0-9]*$") & prefix.is_not_null() & rows
        wanted &= original.is_null() if role == "id" else True
        return pl.when(wanted).then(prefix + pl.col(role)).otherwise(role).alias(role)

    return parts.select(map(prefixed, ids)).to_dict()


def digest(content: bytes) -> str:
    return blake2b(content, digest_size=8).hexdigest()


def fingerprints(posts: pl.DataFrame) -> pl.Series:
    """A digest of each post's content, the same on every host and in every release."""
    parts = pl.col("text"), pl.col("time"), pl.col("author"), pl.col("events").list.join("\x1e")
    content = pl.concat_str(
        [part.cast(pl.String).fill_null("") for part in parts], separator="\x1f"
    )
    values = posts.select(content.cast(pl.Binary)).to_series().to_list()
    return pl.Series("id", list(map(digest, values)), pl.String)


def tell_apart(posts: pl.DataFrame) -> pl.Series:
    """Ids for posts whose own were rounded: what is left of the id, then the content's digest."""
    return posts["id"] + "~" + fingerprints(posts)
