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


def chatter(data: Path, count: int) -> pl.DataFrame:
    """Comments drawn across thousands of other threads."""
    others = pl.concat([_read(data, "threads-2010-2014"), _read(data, "trending-2019")])
    return others.sample(count, seed=1).with_columns(truth=pl.lit(None, pl.String))


def _among_chatter(data: Path, posts: pl.DataFrame, times: int = 1) -> pl.DataFrame:
    """It is dated as the posts are, so that time alone tells nothing."""
    count = times * len(posts)
    moments = posts["time"].sample(count, with_replacement=True, seed=2)
    jitter = np.random.default_rng(3).integers(-600_000, 600_000, count)
    others = chatter(data, count).with_columns(time=moments + jitter)
    return pl.concat([posts, others]).sort("time", "id")


def one_event(data: Path, name: str, times: int = 1) -> pl.DataFrame:
    return _among_chatter(data, _read(data, name), times)


def topics(data: Path, half: int | None, tagged: float = 1 / 3) -> pl.DataFrame:
    """`trending-2023`, or the topics of one half of it, with hashtags left on a share of posts."""
    posts = _read(data, "trending-2023")
    if half is not None:
        posts = posts.filter(stable_hash(posts["truth"]) // 2**31 == half)
    kept = stable_hash(posts["id"]) / 2**32 < tagged
    bare = posts["text"].str.replace_all(HASHTAG, " ").str.strip_chars()
    return _among_chatter(data, posts.with_columns(text=posts["text"].zip_with(kept, bare)))


def month(data: Path, month: str, event: str, pattern: str) -> pl.DataFrame:
    """The threads that began in a month. Those whose root has the pattern are the event's."""
    posts, root = _read(data, "threads-2010-2014"), pl.col("id").first().over("truth")
    began = pl.from_epoch(pl.min("time").over("truth") + 8 * 3_600_000, "ms").dt.to_string("%Y-%m")
    about = pl.col("text").first().over("truth").str.contains(pattern)
    return posts.filter(began == month).with_columns(
        root_id=pl.when(root != pl.col("id")).then(root), truth=pl.when(about).then(pl.lit(event))
    )


def _morning(data: Path) -> pl.DataFrame:
    """Few enough texts for the peer to embed on a CPU."""
    start = 1_685_494_800_000  # 2023-05-31 09:00 in Beijing
    return topics(data, 1).filter(pl.col("time").is_between(start, start + 3 * 3_600_000))


FEEDS: dict[str, Callable[[Path], pl.DataFrame]] = {
    "trending-2023, second half": partial(topics, half=1),
    "trending-2023, second half, no hashtags": partial(topics, half=1, tagged=0),
    "threads of 2013-03": partial(
        month, month="2013-03", event="李天一案", pattern="李天一|李双江"
    ),
    "threads of 2013-06": partial(month, month="2013-06", event="高考", pattern="高考"),
    "threads of 2013-07": partial(month, month="2013-07", event="临武瓜农", pattern="临武|瓜农"),
    # The settings were chosen on these.
    "trending-2023, first half": partial(topics, half=0),
    "trending-2023, whole": partial(topics, half=None),
    "messi-hk-2024 among chatter": partial(one_event, name="messi-hk-2024"),
    "messi-hk-2024 among ten times as much": partial(one_event, name="messi-hk-2024", times=10),
    "firehose-2014-03": partial(_read, name="firehose-2014-03"),
    "firehose-2012-08": partial(_read, name="firehose-2012-08"),
    "threads of 2012-09": partial(month, month="2012-09", event="钓鱼岛", pattern="钓鱼岛|保钓"),
}
TIMED = ("firehose-2014-03", "messi-hk-2024 among chatter", "trending-2023, whole")
BURSTS = ("吴谢宇死刑", "上海迪士尼6月23日起门票调价", "贤合庄北京门店全部关闭")
FOR_THE_PEER = {
    "firehose-2014-03": (FEEDS["firehose-2014-03"], (2, 3, 5)),
    "trending-2023, a morning of the second half": (_morning, (5, 10, 20, 40)),
}
"""Each with the values of `min_cluster_size` to try."""
