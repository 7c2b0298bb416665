"""The labelled posts and streams of a data folder, and which of them training may see."""

import zlib
from functools import lru_cache
from pathlib import Path
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from weanstream.errors import InputError
from weanstream.labelling.names import NAMES
from weanstream.records import LABELS, Vectors

HAPPY = "happy"
"""Love or joy, as SMP2020 labels them: a partial label."""

LABEL_NAMES = NAMES | {HAPPY: HAPPY}
TRAINING_STREAMS = ("threads-2010-2014", "trending-2019", "trending-2023", "mixed")
COMMENTS = "comments"
"""The set whose labels follow our own definitions."""

Split = Literal["train", "tune", "test"]

_OUR_LABELS = Path(__file__).with_name("labels")
_CODES = dict(zip("ljasfun", LABELS, strict=True))
_SECOND = 0.3
"""The part of a target that goes to a second label, which would do as well."""
_OPTIONAL = ("comments-train", "nlpcc2014-expressions", "nlpcc2013-sentences")
_COLUMNS = ("id", "text", "label", "second")


def read_labelled(path: Path) -> pl.DataFrame:
    """A JSON Lines file as id, text, label (one of LABELS, or HAPPY), second and event."""
    text = pl.String()
    posts = read_lines(path, ("second", "event"), id=text, text=text, label=text)
    if unknown := set(posts["label"]) - set(LABEL_NAMES):
        raise InputError(f"{path} has the unknown label {min(unknown)[:40]!r}")
    return posts.with_columns(pl.col("label").replace_strict(LABEL_NAMES))


def is_held_out(name: str, one_in: int) -> bool:
    return zlib.crc32(name.encode()) % one_in == 0


def nlpcc(folder: Path, *, held_out: bool) -> pl.DataFrame:
    """NLPCC has no split of its own: a third of it, chosen by id, is never trained on."""
    posts = _labelled(folder, "nlpcc2014")
    return posts.filter(pl.Series(is_held_out(id_, 3) == held_out for id_ in posts["id"]))


def held_out_events(events: pl.Series) -> pl.Series:
    """True for the posts of the fifth of events that `tune` and `test` were drawn from."""
    return events.is_in([name for name in events.unique() if is_held_out(name, 5)])


def comments(folder: Path, split: Split) -> pl.DataFrame:
    """The streams' posts that labels/ has ids for. `tune` and `test` are 100 from each event."""
    codes = pl.read_csv(_OUR_LABELS / f"{split}.tsv", separator="\t", infer_schema=False)
    label, second = (
        pl.col("codes").str.slice(place, 1).replace_strict(_CODES, default=None) for place in (0, 1)
    )
    labels = codes.select("id", label=label, second=second)
    return streams(folder).join(labels, on="id", maintain_order="left")


def held_out_sets(folder: Path) -> dict[str, pl.DataFrame]:
    """People's labels that are never trained on."""
    smp = {name: _labelled(folder, f"{name}-dev") for name in ("smp-usual", "smp-virus")}
    return smp | {"nlpcc": nlpcc(folder, held_out=True)}


def training_sets(folder: Path) -> dict[str, pl.DataFrame]:
    """Id, text, label and second of each set that may be trained on."""
    given = _labelled(folder, "comments-train")
    given = given.filter(~pl.col("event").is_in(_reserved_events(folder)).fill_null(False))
    sets = {
        COMMENTS: pl.concat([given.select(_COLUMNS), comments(folder, "train").select(_COLUMNS)]),
        "smp-usual": _labelled(folder, "smp-usual-train"),
        "smp-virus": _labelled(folder, "smp-virus-train"),
        "nlpcc": nlpcc(folder, held_out=False),
        "nlpcc-expressions": _labelled(folder, "nlpcc2014-expressions"),
        "nlpcc-sentences": _labelled(folder, "nlpcc2013-sentences"),
    }
    # The NLPCC tasks share some posts, whole or as sentences.
    unseen = "\n".join(pl.concat(held_out_sets(folder).values())["text"])
    for name in ("nlpcc-expressions", "nlpcc-sentences"):
        shared = (len(text) > 7 and text in unseen for text in sets[name]["text"])
        sets[name] = sets[name].filter(~pl.Series(shared, dtype=pl.Boolean))
    return {name: posts.select(_COLUMNS) for name, posts in sets.items()}


@lru_cache(maxsize=1)
def streams(folder: Path) -> pl.DataFrame:
    """Id, event, text and stream of those TRAINING_STREAMS that the folder has."""
    text = pl.String()
    parts = [pl.DataFrame(schema=dict.fromkeys(("id", "event", "text", "stream"), text))]
    for name in TRAINING_STREAMS:
        if (path := folder / "streams" / f"{name}.jsonl.gz").exists():
            posts = read_lines(path, ("id",), event=text, text=text)
            parts.append(posts.with_columns(stream=pl.lit(name)))
    return pl.concat(parts, how="diagonal")


def training_posts(folder: Path) -> pl.DataFrame:
    """The streams' posts that may be learnt from without labels."""
    posts = streams(folder)
    return posts.filter(~held_out_events(posts["event"]))


def allowed_labels(labels: pl.Series) -> NDArray[np.bool_]:
    """For each post, which of LABELS count as right."""
    columns = [labels.is_in([x, HAPPY] if x in ("love", "joy") else [x]) for x in LABELS]
    return np.column_stack([column.fill_null(False).to_numpy() for column in columns])


def targets(posts: pl.DataFrame) -> Vectors:
    """Probabilities from `label` and any `second`. HAPPY gives 1 to both love and joy."""
    first = allowed_labels(posts["label"]).astype(np.float32)
    if "second" not in posts:
        return first
    second = np.float32(_SECOND) * allowed_labels(posts["second"])
    return np.asarray(first * (1 - second.sum(axis=1, keepdims=True)) + second)


def read_lines(path: Path, optional: tuple[str, ...] = (), **schema: pl.DataType) -> pl.DataFrame:
    try:
        columns = schema | dict.fromkeys(optional, pl.String())
        rows = pl.read_ndjson(path.read_bytes(), schema=columns)
    except (OSError, pl.exceptions.PolarsError) as error:
        raise InputError(f"cannot read {path}: {str(error).splitlines()[0]}") from error
    if lacking := [name for name in schema if rows[name].has_nulls()]:
        raise InputError(f"a line of {path} has no {lacking[0]}")
    return rows


def _labelled(folder: Path, name: str) -> pl.DataFrame:
    path = folder / "labelled" / f"{name}.jsonl.gz"
    if name in _OPTIONAL and not path.exists():
        return pl.DataFrame(schema=dict.fromkeys((*_COLUMNS, "event"), pl.String))
    return read_labelled(path)


def _reserved_events(folder: Path) -> list[str]:
    reserved = pl.concat([comments(folder, "tune"), comments(folder, "test")])
    return reserved["event"].unique().to_list()
