"""Stored blocks: lines of tab-separated fields, which can be appended and read without a schema.

No field holds a tab or a line break.
"""

from collections.abc import Sequence

import polars as pl

from weanstream.errors import StateError


def line(*fields: pl.Expr) -> pl.Expr:
    return pl.concat_str(*fields, separator="\t") + "\n"


def read_blocks(blocks: Sequence[bytes], keys: pl.DataFrame, fields: pl.Schema) -> pl.DataFrame:
    """Every line of every block, beside the row of `keys` that its block came with."""
    lines = pl.Series([block.count(b"\n") for block in blocks], dtype=pl.UInt32)
    owners = keys[pl.int_range(len(blocks), eager=True).repeat_by(lines).explode().drop_nulls()]
    content = b"".join(blocks)
    if not content:
        return owners.hstack(fields.to_frame())
    try:
        table = pl.read_csv(
            content,
            has_header=False,
            separator="\t",
            quote_char=None,
            schema=fields,
            empty_string_is_null=False,
        )
        whole = owners.hstack(table)
    except (pl.exceptions.PolarsError, OSError) as error:
        raise StateError("a stored block is damaged") from error
    if any(column.has_nulls() for column in table):
        raise StateError("a stored block is damaged")
    return whole
