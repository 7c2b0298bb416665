"""Which post a row of a sheet is, after a spreadsheet has rounded its id or dropped its emoji."""

import polars as pl

from weanstream.errors import InputError
from weanstream.files.account import printable
from weanstream.posts.ids import ROUNDED

DAMAGED_ID = rf"{ROUNDED}|^[0-9]{{15,}}0$"
"""Excel keeps fifteen digits of a number, and may show fewer."""
_COMPARED = 1_000


def gist(name: str) -> pl.Expr:
    """What of a text outlives being saved in GBK: its letters and digits."""
    return pl.col(name).str.head(_COMPARED).str.replace_all(r"[^0-9A-Za-z\u4e00-\u9fa5]", "")


def match_posts(rows: pl.DataFrame, members: pl.DataFrame) -> pl.Series:
    """The id of each row's post, or null. Both frames have `id`, `event` and `text`.

    A row whose id is damaged or missing is matched by its event and text. Copies of a text are
    scored alike, so it matters little which of them a row gets; no two rows get the same.
    """
    rows = rows.select("id", event=gist("event"), text=gist("text"))
    named = members.filter(pl.col("id").is_in(rows["id"].drop_nulls().implode())).unique("id")
    rows = rows.join(named.select("id", found=gist("text")), "id", "left", maintain_order="left")
    damaged = pl.col("id").str.contains(DAMAGED_ID).fill_null(True) & pl.col("text").is_not_null()
    sure = pl.col("found").is_not_null() & (~damaged | (pl.col("found") == pl.col("text")))
    rows = rows.select("event", "text", id=pl.when(sure).then("id"), lost=damaged & ~sure)
    if not rows["lost"].any():
        return rows["id"]
    keys = ["text"] if rows["event"].has_nulls() else ["event", "text"]
    free = members.filter(~pl.col("id").is_in(rows["id"].drop_nulls().implode()))
    free = free.select(event=gist("event"), text=gist("text"), other="id").unique([*keys, "other"])
    copy = pl.int_range(pl.len())
    # By a hash, or every such row would land on the event's earliest copy.
    free = free.sort(pl.col("other").hash()).with_columns(copy=copy.over(keys), lost=True)
    rows = rows.with_columns(copy=copy.over(*keys, "lost"))
    rows = rows.join(free, [*keys, "copy", "lost"], "left", maintain_order="left")
    return rows.select(pl.coalesce("id", "other")).to_series()


def require_one_label(labels: pl.DataFrame) -> None:
    clashes = labels.filter((pl.col("given").n_unique() > 1).over("id")).sort("id", "given")
    if len(clashes):
        post = clashes["id"][0]
        both = " and ".join(clashes.filter(id=post)["given"].unique(maintain_order=True))
        raise InputError(f"post {printable(post, 60)} is labelled both {both}; keep one of them")
