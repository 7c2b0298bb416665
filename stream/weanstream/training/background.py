"""The rates of terms in ordinary posts, against which a story's words stand out.

python -m weanstream.training.background DATA models/background.npz
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

from weanstream.network.sampling import stable_hash
from weanstream.stories.documents import plain
from weanstream.stories.terms import Background, occurrences

SOURCES = (
    "streams/threads-2010-2014",
    "streams/trending-2019",
    "streams/mixed",
    "labelled/smp-usual-train",
    "labelled/nlpcc2014",
    "labelled/nlpcc2013-sentences",
)
_TEXTS_PER_EVENT = 30
_USES_PER_EVENT = 2
"""So that the names in past news do not pass for everyday words."""
_FEWEST_USES = 3


def fit_background(posts: pl.DataFrame) -> Background:
    """From `text` and `event`. A post with no event stands alone."""
    posts = posts.unique("text", maintain_order=True)
    posts = posts.with_columns(rank=stable_hash(posts["text"]))
    posts = posts.with_columns(event=pl.coalesce("event", "text"))
    sample = posts.filter(pl.col("rank").rank("ordinal").over("event") <= _TEXTS_PER_EVENT)
    rows, terms = occurrences(plain(sample["text"]))
    uses = pl.DataFrame({"row": rows, "term": terms}).unique()
    by_event = uses.group_by("term", event=sample["event"].gather(uses["row"])).len()
    counts = by_event.group_by("term").agg(pl.col("len").clip(0, _USES_PER_EVENT).sum())
    kept = counts.filter(pl.col("len") >= _FEWEST_USES).sort("term")
    return Background(kept["term"].to_numpy(), np.asarray(kept["len"] / counts["len"].sum()))


if __name__ == "__main__":
    data, target = map(Path, sys.argv[1:])
    columns = {"text": pl.String, "event": pl.String}
    tables = [pl.read_ndjson(data / f"{name}.jsonl.gz", schema=columns) for name in SOURCES]
    target.write_bytes(fit_background(pl.concat(tables)).encode())
