"""The labels and the true events that go with a file's posts."""

import polars as pl

from weanstream.errors import InputError
from weanstream.files import Loaded
from weanstream.files.account import counted, printable
from weanstream.labelling.names import spelled
from weanstream.labelling.sheet import LABEL_COLUMNS
from weanstream.posts.names import NONE
from weanstream.records import LABELS
from weanstream.training.corpus import LABEL_NAMES


def _cells(loaded: Loaded, name: str) -> pl.Series:
    return pl.concat(
        chunk[name] if name in chunk else pl.repeat("", len(chunk), eager=True)
        for chunk in loaded.table
    ).fill_null("")


def with_truth(loaded: Loaded, column: str | None) -> pl.DataFrame | None:
    """The posts, each with its true event as `truth`, or None if none is known.

    With no such column, the events that the posts name are the truth.
    """
    if column == NONE:
        return None
    if any((column or "truth") in chunk for chunk in loaded.table):
        given = _cells(loaded, column or "truth").str.strip_chars().replace("", None)
        rows = loaded.row_status.with_columns(truth=given).filter(pl.col("remark").is_null())
        posts = loaded.posts.join(rows.select("id", "truth"), "id", "left", maintain_order="left")
    elif column:
        raise InputError(f"no post has a value for --truth-column {column!r}")
    else:
        posts = loaded.posts.with_columns(truth=pl.col("events").list.first())
    return posts if posts["truth"].count() else None


def with_labels(loaded: Loaded, column: str | None) -> pl.DataFrame:
    """The posts, with a `label` of ours if the input has a label column. Needs `keep_rows`."""
    if loaded.posts.is_empty():
        raise InputError("there are no posts to evaluate")
    present = {name for chunk in loaded.table for name in chunk.columns}
    column = column or next((name for name in LABEL_COLUMNS if name in present), NONE)
    if column == NONE:
        return loaded.posts
    if column not in present:
        raise InputError(f"no post has a value for --label-column {column!r}")
    rows = loaded.row_status.with_columns(
        given=_cells(loaded, column), labelled_by=_cells(loaded, "labelled_by")
    )
    if "drawn" in present:
        # A sheet from `label` may be half filled, and has a post once for each of its events.
        rows = (
            rows.filter(spelled(pl.col("given")) != "").drop_nulls("id").unique("id", keep="first")
        )
        if rows.is_empty():
            raise InputError("the sheet has no labels yet")
    else:
        rows = rows.filter(pl.col("remark").is_null())
    for who, count in rows["labelled_by"].value_counts().sort("labelled_by").iter_rows():
        if who:
            loaded.account.note(printable(f"{counted(count, 'label')}: {who}."))
    rows = rows.with_columns(
        label=spelled(pl.col("given")).replace_strict(LABEL_NAMES, default=None)
    )
    unknown = rows.filter(pl.col("label").is_null())
    if len(unknown):
        first = unknown.row(0, named=True)
        fault = f"the unknown label {first['given']!r}" if first["given"] else "no label"
        raise InputError(
            printable(f"{first['file']}: post {first['id']} has {fault}", 300)
            + f"; labels are {', '.join(LABELS)} (--label-column none ignores them)"
        )
    return loaded.posts.join(rows.select("id", "label"), on="id", maintain_order="left")
