"""Small tables for a person to read."""

import polars as pl
from rich.console import Console
from rich.table import Table
from rich.text import Text


def print_table(frame: pl.DataFrame) -> None:
    """Users' text is shown as it is: it can hold no markup and no terminal escape."""
    table = Table(box=None, pad_edge=False)
    for name, kind in frame.schema.items():
        table.add_column(name, justify="right" if kind.is_numeric() else "left")
    for row in frame.with_columns(pl.col(pl.String).str.replace_all(r"\p{Cc}", " ")).rows():
        table.add_row(*(Text(f"{x:.2f}" if isinstance(x, float) else str(x)) for x in row))
    Console().print(table, "", sep="")
