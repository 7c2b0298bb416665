"""Each window's sample of posts, as stored blocks."""

from collections.abc import Sequence

import polars as pl

from weanstream.errors import StateError
from weanstream.network.blocks import line, read_blocks
from weanstream.network.sampling import in_sample
from weanstream.pipeline.aggregate import SAMPLE_SIZE
from weanstream.records import SAMPLES

MAX_CHARACTERS = 2_000
"""A whole post, but for the rare article."""

_FIELDS = pl.Schema({"rank": pl.UInt32(), "post": pl.String()})
_KEYS = pl.Schema({"event": pl.String(), "start": pl.Int64(), "seen": pl.Int64()})
_POST = {name: kind for name, kind in SAMPLES.items() if name not in _KEYS}
"""A line is JSON, so a column added to SAMPLES is stored from then on, and null in older lines."""


def is_sample() -> pl.Expr:
    """Over memberships: whether a post is in the sample that these posts alone would give."""
    genuine = ~pl.col("spam")
    return genuine & in_sample(genuine.sum().over("event", "start"), SAMPLE_SIZE)


def sample_line(members: pl.DataFrame) -> pl.Expr:
    known = (name for name in _POST if name in ("id", "time", "text") or members[name].count())
    post = pl.struct(*known).struct.with_fields(pl.field("text").str.head(MAX_CHARACTERS))
    return line(pl.col("rank"), post.struct.json_encode())


def read_samples(windows: Sequence[tuple[str, int, int]], blocks: Sequence[bytes]) -> pl.DataFrame:
    """SAMPLES from stored blocks, each with its event, start and count of genuine posts."""
    rows = read_blocks(blocks, pl.DataFrame(windows, _KEYS, orient="row"), _FIELDS)
    kept = rows.filter(in_sample(pl.col("seen"), SAMPLE_SIZE))
    try:
        posts = kept.with_columns(pl.col("post").str.json_decode(pl.Struct(_POST))).unnest("post")
    except pl.exceptions.PolarsError as error:
        raise StateError("a stored sample is damaged") from error
    if any(posts[name].has_nulls() for name in ("id", "time", "text")):
        raise StateError("a stored sample is damaged")
    return posts.select(SAMPLES.names()).sort("start", "time", "id")
