"""The teacher's labels: making them, and their file."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import polars as pl

from weanstream.errors import InputError, SettingError
from weanstream.records import LABELS, Vectors
from weanstream.training import corpus
from weanstream.training.unlabelled import unlabelled_texts

_SHARD = 4000
_TEACHERS_POSTS = {corpus.COMMENTS: 60_000, "smp-usual": 12_000}
"""What the teacher reads of a set, so that it trains within an hour on one core."""
_OF_OTHER_SETS = 2_000
_SHORT = 70


@dataclass(frozen=True)
class Taught:
    texts: pl.Series
    probabilities: Vectors

    @classmethod
    def load(cls, path: Path) -> "Taught":
        rows = corpus.read_lines(path, text=pl.String(), probabilities=pl.List(pl.Float32))
        values = pl.col("probabilities").list
        sound = (values.len() == len(LABELS)) & (values.min() >= 0)
        sound &= values.sum().is_between(0.99, 1.01)
        if rows.is_empty() or not rows.select(sound.all()).item():
            raise InputError(f"each line of {path} needs {len(LABELS)} probabilities that sum to 1")
        probabilities = rows["probabilities"].list.to_array(len(LABELS)).to_numpy()
        return cls(rows["text"], probabilities / probabilities.sum(axis=1, keepdims=True))


def teachers_posts(sets: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """A sample of each set. Of people's sets, only the posts that are as short as comments."""
    samples = []
    for name, posts in sets.items():
        if name != corpus.COMMENTS:
            posts = posts.filter(pl.col("text").str.len_chars() <= _SHORT)
        size = min(len(posts), _TEACHERS_POSTS.get(name, _OF_OTHER_SETS))
        samples.append(posts.sample(size, seed=0).with_columns(set=pl.lit(name)))
    return pl.concat(samples)


def write_teacher_labels(folder: Path, path: Path, report: Callable[[str], None]) -> None:
    """Fine-tune the teacher and label the streams. A run cut short leaves a usable file."""
    if not (find_spec("torch") and find_spec("transformers")):
        raise SettingError("--teacher needs an extra: pip install 'weanstream[teacher]'")
    from weanstream.training.teacher import Teacher

    sets = corpus.training_sets(folder)
    texts = unlabelled_texts(folder, sets)
    try:
        with path.open("xb") as file:
            teacher = Teacher()
            teacher.fit(teachers_posts(sets), report)
            teacher.quantise()
            for start in range(0, len(texts), _SHARD):
                shard = texts[start : start + _SHARD]
                labels = np.round(teacher.label(shard), 4)
                pl.DataFrame({"text": shard, "probabilities": labels}).write_ndjson(file)
                report(f"teacher: labelled {start + len(shard):,} of {len(texts):,} texts")
    except OSError as error:
        raise InputError(f"the teacher cannot label: {str(error).splitlines()[0]}") from error
