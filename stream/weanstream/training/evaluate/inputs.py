"""The labels that go with a file's posts."""

import polars as pl

from weanstream.errors import InputError
from weanstream.files import Loaded
from weanstream.files.account import printable
from weanstream.posts.names import NONE
from weanstream.training.corpus import LABEL_NAMES

_USUAL_COLUMNS = ("label", "标签", "情绪标签")


def with_labels(loaded: Loaded, column: str | None) -> pl.DataFrame:
    """The posts, with a `label` of ours if the input has a label column. Needs `keep_rows`."""
    if loaded.posts.is_empty():
        raise InputError("there are no posts to evaluate")
    present = {name for chunk in loaded.table for name in chunk.columns}
    column = column or next((name for name in _USUAL_COLUMNS if name in present), NONE)
    if column == NONE:
        return loaded.posts
    if column not in present:
        raise InputError(f"no post has a value for --label-column {column!r}")
    given = pl.concat(
        chunk[column] if column in chunk else pl.Series([None] * len(chunk), dtype=pl.String)
        for chunk in loaded.table
    )
    rows = loaded.row_status.with_columns(given=given.fill_null("")).filter(
        pl.col("remark").is_null()
    )
    spelled = pl.col("given").str.strip_chars().str.to_lowercase()
    rows = rows.with_columns(label=spelled.replace_strict(LABEL_NAMES, default=None))
    unknown = rows.filter(pl.col("label").is_null())
    if len(unknown):
        first = unknown.row(0, named=True)
        fault = f"the unknown label {first['given']!r}" if first["given"] else "no label"
        raise InputError(
            printable(f"{first['file']}: post {first['id']} has {fault}", 300)
            + f"; labels are {', '.join(LABEL_NAMES)} (--label-column none ignores them)"
        )
    return loaded.posts.join(rows.select("id", "label"), on="id", maintain_order="left")
