"""Small tables for a person to read."""

import polars as pl
from rich.console import Console
from rich.table import Table
from rich.text import Text

from weanstream.files.account import printable


def print_table(frame: pl.DataFrame) -> None:
    """Users' text is shown as it is: it can hold no markup and no terminal escape."""
    table = Table(box=None, pad_edge=False)
    for name, kind in frame.schema.items():
        table.add_column(name, justify="right" if kind.is_numeric() else "left")
    for row in frame.rows():
        cells = (f"{x:.2f}" if isinstance(x, float) else printable(str(x)) for x in row)
        table.add_row(*map(Text, cells))
    Console().print(table, "", sep="")
