"""The teacher's labels: making them, and their file."""

from collections.abc import Callable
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


def write_teacher_labels(folder: Path, path: Path, report: Callable[[str], None]) -> None:
    """Fine-tune the teacher and label the streams. A run cut short leaves a usable file."""
    if not (find_spec("torch") and find_spec("transformers")):
        raise SettingError("--teacher needs an extra: pip install 'weanstream[teacher]'")
    from weanstream.training.teacher import Teacher

    sets = corpus.labelled_sets(folder, held_out=False)
    texts = unlabelled_texts(folder, pl.concat(sets.values())["text"])
    try:
        with path.open("xb") as file:
            teacher = Teacher()
            # The two small sets are seen twice. NLPCC alone tells love from joy.
            lessons = pl.concat([*sets.values(), sets["smp-virus"], sets["nlpcc"]])
            teacher.fit(corpus.narrow_happy(lessons), report)
            teacher.quantise()
            for start in range(0, len(texts), _SHARD):
                shard = texts[start : start + _SHARD]
                labels = np.round(teacher.label(shard), 4)
                pl.DataFrame({"text": shard, "probabilities": labels}).write_ndjson(file)
                report(f"teacher: labelled {start + len(shard):,} of {len(texts):,} texts")
    except OSError as error:
        raise InputError(f"the teacher cannot label: {str(error).splitlines()[0]}") from error
