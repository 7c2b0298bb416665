"""Raw feeds whose true events are known: id, time, text, root_id, and `truth`, null for chatter."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np
import polars as pl

from weanstream.network.sampling import stable_hash
from weanstream.text.markup import HASHTAG

_COLUMNS = dict.fromkeys(("id", "created_at", "text", "root_id", "event", "truth"), pl.String)


@cache
def _read(data: Path, name: str) -> pl.DataFrame:
    posts = pl.read_ndjson(data / "streams" / f"{name}.jsonl.gz", schema=_COLUMNS)
    time = pl.col("created_at").str.to_datetime("%Y-%m-%dT%H:%M:%S%z").dt.epoch("ms")
    return posts.select("id", "text", "root_id", time=time, truth=pl.coalesce("truth", "event"))


def _among_chatter(data: Path, posts: pl.DataFrame, times: int = 1) -> pl.DataFrame:
    """Chatter is comments drawn across thousands of other threads, dated as the posts are."""
    others = pl.concat([_read(data, "threads-2010-2014"), _read(data, "trending-2019")])
    chatter = others.sample(times * len(posts), seed=1)
    moments = posts["time"].sample(len(chatter), with_replacement=True, seed=2)
    jitter = np.random.default_rng(3).integers(-600_000, 600_000, len(chatter))
    chatter = chatter.with_columns(time=moments + jitter, truth=pl.lit(None, pl.String))
    return pl.concat([posts, chatter]).sort("time", "id")


def one_event(data: Path, name: str, times: int = 1) -> pl.DataFrame:
    return _among_chatter(data, _read(data, name), times)


def topics(data: Path, half: int | None, tagged: float = 1 / 3) -> pl.DataFrame:
    """`trending-2023`, or the topics of one half of it, with hashtags left on a share of posts."""
    posts = _read(data, "trending-2023")
    if half is not None:
        posts = posts.filter(stable_hash(posts["truth"]) // 2**31 == half)
    kept = stable_hash(posts["id"]) < tagged * 2**32
    bare = posts["text"].str.replace_all(HASHTAG, " ").str.strip_chars()
    return _among_chatter(data, posts.with_columns(text=posts["text"].zip_with(kept, bare)))


TUNED_ON: dict[str, Callable[[Path], pl.DataFrame]] = {
    "firehose-2012-08": partial(_read, name="firehose-2012-08"),
    "messi-hk-2024 among chatter": partial(one_event, name="messi-hk-2024"),
    "trending-2023, first half": partial(topics, half=0),
    "trending-2023, first half, no hashtags": partial(topics, half=0, tagged=0),
}
HELD_OUT: dict[str, Callable[[Path], pl.DataFrame]] = {
    "firehose-2014-03": partial(_read, name="firehose-2014-03"),
    "trending-2023, second half": partial(topics, half=1),
    "trending-2023, second half, no hashtags": partial(topics, half=1, tagged=0),
}
