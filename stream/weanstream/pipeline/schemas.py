"""The columns that each stage adds to a batch of POSTS. A stage takes those of all before it.

    read → assign → classify → adapt → aggregate

`aggregate` adds no columns: it gives `Changes`. Columns that a caller brought pass through.
"""

import polars as pl

from weanstream.network.slices import LINKS
from weanstream.records import LABELS, PROBABILITIES

READ = pl.Schema(
    {
        "hashtags": pl.List(pl.String),
        "words": pl.List(pl.String),  # the post's network nodes
        "spam": pl.Boolean(),
        "rank": pl.UInt32(),  # a hash of the id, by which every sample is drawn
        "account": pl.UInt32(),  # a hash of the author, or 0
    }
)

ASSIGNED = pl.Schema({"events": pl.List(pl.String)})
"""Distinct names, and never none."""

CLASSIFIED = pl.Schema(
    dict.fromkeys(PROBABILITIES + LINKS, pl.Float32()) | {"updates_network": pl.Boolean()}
)
"""What a post shows by itself, and what it adds to the edges between its words."""

ADAPTED = pl.Schema(dict.fromkeys(LABELS, pl.Float32()) | {"label": pl.String()})
"""The post's vector in its events, as published."""
