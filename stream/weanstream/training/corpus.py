"""The labelled posts and streams of a data folder, and which of them training may see."""

import zlib
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from weanstream.errors import InputError
from weanstream.records import LABELS

HAPPY = "happy"
"""Love or joy, as SMP2020 labels them: a partial label."""

LABEL_NAMES = {label: label for label in (*LABELS, HAPPY)} | {
    "like": "love",
    "happiness": "joy",
    "angry": "anger",
    "disgust": "anger",
    "sadness": "sad",
    "none": "neutral",
}
TRAINING_STREAMS = ("threads-2010-2014", "trending-2019", "trending-2023")

_LOVE_CUES = (
    "喜欢|爱|加油|致敬|支持|[真好太很最超]棒|感谢|谢谢|感恩|辛苦|赞|祝|愿|平安|英雄|佩服|"
    r"感动|好样的|厉害|伟大|必胜|好美|好看|漂亮|帅|\[心\]|鼓掌|good|❤"
)
_JOY_CUES = "哈哈|嘻|嘿嘿|开心|高兴|快乐|笑|愉快|兴奋|爽|终于|太好了|好消息|心情|乐"


def read_labelled(path: Path) -> pl.DataFrame:
    """A JSON Lines file as id, text and label, where a label is one of LABELS or HAPPY."""
    posts = read_lines(path, id=pl.String(), text=pl.String(), label=pl.String())
    if unknown := set(posts["label"]) - set(LABEL_NAMES):
        raise InputError(f"{path} has the unknown label {min(unknown)[:40]!r}")
    return posts.with_columns(pl.col("label").replace_strict(LABEL_NAMES))


def is_held_out(name: str, one_in: int) -> bool:
    return zlib.crc32(name.encode()) % one_in == 0


def nlpcc(folder: Path, *, held_out: bool) -> pl.DataFrame:
    """NLPCC has no split of its own: a third of it, chosen by id, is never trained on."""
    posts = read_labelled(folder / "labelled" / "nlpcc2014.jsonl.gz")
    return posts.filter(pl.Series(is_held_out(id_, 3) == held_out for id_ in posts["id"]))


def held_out_events(events: pl.Series) -> pl.Series:
    """True for the posts of the fifth of events that training never sees."""
    return events.is_in([name for name in events.unique() if is_held_out(name, 5)])


def labelled_sets(folder: Path, *, held_out: bool) -> dict[str, pl.DataFrame]:
    split = "dev" if held_out else "train"
    smp = {
        name: read_labelled(folder / "labelled" / f"{name}-{split}.jsonl.gz")
        for name in ("smp-usual", "smp-virus")
    }
    return smp | {"nlpcc": nlpcc(folder, held_out=held_out)}


def training_stream(folder: Path, name: str) -> pl.DataFrame:
    path = folder / "streams" / f"{name}.jsonl.gz"
    posts = read_lines(path, event=pl.String(), text=pl.String())
    return posts.filter(~held_out_events(posts["event"]))


def allowed_labels(labels: pl.Series) -> NDArray[np.bool_]:
    """For each post, which of LABELS count as right."""
    columns = [labels.is_in([x, HAPPY] if x in ("love", "joy") else [x]) for x in LABELS]
    return np.column_stack([column.to_numpy() for column in columns])


def narrow_happy(posts: pl.DataFrame) -> pl.DataFrame:
    """Turn HAPPY into love or joy where a post has the cue words of only one of them."""
    love, joy = (pl.col("text").str.contains(cues) for cues in (_LOVE_CUES, _JOY_CUES))
    clear = (pl.col("label") == HAPPY) & (love != joy)
    narrowed = pl.when(love).then(pl.lit("love")).otherwise(pl.lit("joy"))
    return posts.with_columns(label=pl.when(clear).then(narrowed).otherwise("label"))


def read_lines(path: Path, **schema: pl.DataType) -> pl.DataFrame:
    try:
        rows = pl.read_ndjson(path.read_bytes(), schema=schema)
    except (OSError, pl.exceptions.PolarsError) as error:
        raise InputError(f"cannot read {path}: {str(error).splitlines()[0]}") from error
    if lacking := [column.name for column in rows if column.has_nulls()]:
        raise InputError(f"a line of {path} has no {lacking[0]}")
    return rows
