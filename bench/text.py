"""CPU time of the text reader, beside jieba and rjieba cutting the same posts one at a time.

python bench/text.py DATA_FOLDER
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import jieba
import polars as pl
import rjieba

from weanstream.text.bundled import bundled_models
from weanstream.text.reader import TextReader

POSTS, BATCH = 200_000, 10_000
HOSTILE = [
    "[",
    "#a",
    "//@a",
    "气 ",
    "a转发微博",
    "不很",
    "😡\u200d",
    "http://a/",
    "\ufdfa",
    "叭",
    "关注",
]


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def report(name: str, texts: pl.Series, reader: TextReader) -> None:
    some = texts.gather_every(20).to_list()
    batches = [texts[at : at + BATCH] for at in range(0, len(texts), BATCH)]
    ours = sum(seconds(partial(reader.read, batch)) for batch in batches) / len(texts)
    rust = seconds(lambda: [rjieba.cut(text) for text in some]) / len(some)
    python = seconds(lambda: [jieba.lcut(text) for text in some]) / len(some)
    spam = reader.read(texts)["spam"].mean()
    print(
        f"{name}: {ours * 1e6:.1f} us a post, {ours / rust:.2f} x rjieba.cut, "
        f"{ours / python:.2f} x jieba.cut; {spam:.2%} spam"
    )


def main(folder: Path) -> None:
    reader = TextReader.load(bundled_models())
    jieba.initialize()
    for name in ("threads-2010-2014", "trending-2019"):
        posts = pl.read_ndjson(folder / "streams" / f"{name}.jsonl.gz", schema={"text": pl.String})
        report(name, posts["text"].head(POSTS), reader)
    for unit in HOSTILE:
        short, long = (
            seconds(partial(reader.read, pl.Series([unit * count]))) for count in (20_000, 200_000)
        )
        print(f"{unit!r} repeated: ten times the length takes {long / short:.1f} times as long")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
