"""Why an emotion moved: a word shift against the baseline, and posts to read.

Each post's probability of the emotion is divided among its words as the scorer credits them.
A word's shift is its mean part in the window less its mean part in the baseline, so all shifts
together are about the change in the emotion's share.
"""

from collections.abc import Sequence
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl
from msgspec import Struct

from weanstream.alerts.timeline import Integers
from weanstream.records import LABELS, PROBABILITIES, Vectors, iso_time
from weanstream.text.normalize import fold

if TYPE_CHECKING:
    from weanstream.methods.model import Model

_WINDOW_POSTS, _BASELINE_POSTS = 200, 100  # read again, at most
_WORDS, _SAMPLES, _CANDIDATES = 10, 3, 15
_WORD_LENGTH, _SAMPLE_LENGTH, _READ_LENGTH = 24, 140, 300
_LEAST_PROBABILITY = 0.2  # the words of a post with less are not read: that is the dear step
_LEAST_SHIFT = 0.001
_READABLE_LENGTH = 16  # a post shorter than this rarely says what it is about
_COPY_OVERLAP = 0.6


class WordShift(Struct, frozen=True):
    word: str
    shift: float


class SamplePost(Struct, frozen=True):
    id: str
    created_at: str | None
    text: str


class Reasons(NamedTuple):
    words: tuple[WordShift, ...]  # from the largest gain to the largest loss
    samples: tuple[SamplePost, ...]


class Case(NamedTuple):
    """A question for `explain_cases`. Both sides are rows of its samples."""

    window: Integers
    baseline: Integers
    emotion: str
    depth: float = 1  # the part of the usual number of posts to read


Opening = tuple[Integers, Sequence[str]]
"""A new story's rows of some samples, and its words."""


def introduce(samples: pl.DataFrame, stories: Sequence[Opening]) -> list[Reasons]:
    """Each new story's words, and its first posts that have one.

    It has no baseline, so a word's shift is the share of these posts that have it.
    """
    if not stories:
        return []
    sizes = [len(rows) for rows, _ in stories]
    posts = samples.select("id", "time", "text")[np.concatenate([rows for rows, _ in stories])]
    posts = posts.with_columns(story=np.arange(len(sizes)).repeat(sizes))
    posts = posts.sort("story", "time", "id")
    shown = posts.select(
        "id", iso_time(pl.col("time")), "text", fold(posts["text"]).alias("folded")
    )
    remaining = iter(shown.rows())
    return [_introduction([*islice(remaining, len(rows))], words) for rows, words in stories]


def _introduction(posts: list[tuple[str, str | None, str, str]], words: Sequence[str]) -> Reasons:
    counts = (sum(word in post[-1] for post in posts) for word in words)
    shares = (round(max(count, 1) / max(len(posts), 1), 4) for count in counts)
    shifts = sorted(map(WordShift, words, shares), key=lambda word: -word.shift)
    telling = [post for post in posts if any(word in post[-1] for word in words)]
    first: dict[str, SamplePost] = {}
    for id_, time, text, _ in telling or posts:
        first.setdefault(text, SamplePost(id_, time, text[:_SAMPLE_LENGTH]))
    return Reasons(tuple(shifts), tuple(first.values())[:_SAMPLES])


def explain_cases(model: "Model", samples: pl.DataFrame, cases: Sequence[Case]) -> list[Reasons]:
    """Many at once. If the SAMPLES come with PROBABILITIES, only those that show enough are read.

    With an empty baseline, the shifts are simply the words that carry the emotion.
    """
    nothing = [Reasons((), ())] * len(cases)
    if not any(len(case.window) for case in cases):
        return nothing
    posts = _gather(samples, cases)
    if known := PROBABILITIES[0] in posts:
        posts = _showing(posts, posts.select(PROBABILITIES).to_numpy())
    readings, rows = model.reader.read_distinct(posts["text"])
    own = readings["own"]
    posts = posts.with_columns(row=rows, said=own.zip_with(own != "", readings["quoted"])[rows])
    if not known:
        posts = _showing(posts, model.probabilities(readings)[rows])
    if posts.is_empty():
        return nothing
    shown = posts["row"].unique().sort()
    readings, posts = readings[shown], posts.with_columns(row=shown.search_sorted(posts["row"]))
    parts = _parts(posts, model.contributions(readings))
    shifts = _shifts(parts.filter(_is_telling(readings)))
    return _reasons(
        len(cases), _largest(shifts).collect(), _typical(posts, parts, shifts).collect()
    )


def _reasons(cases: int, words: pl.DataFrame, candidates: pl.DataFrame) -> list[Reasons]:
    found: list[list[WordShift]] = [[] for _ in range(cases)]
    for case, word, shift in words.iter_rows():
        found[case].append(WordShift(word, shift))
    chosen: list[dict[frozenset[str], SamplePost]] = [{} for _ in range(cases)]
    for case, said, *post in candidates.iter_rows():
        if len(chosen[case]) < _SAMPLES:
            pairs = frozenset(map(str.__add__, said, said[1:] + " ")) or frozenset([post[-1]])
            if not any(_is_copy(pairs, other) for other in chosen[case]):
                chosen[case][pairs] = SamplePost(*post)
    return [Reasons(tuple(w), tuple(s.values())) for w, s in zip(found, chosen, strict=True)]


def _thin(rows: Integers, limit: int) -> Integers:
    """At most `limit`, evenly spaced."""
    return rows if len(rows) <= limit else rows[np.arange(limit) * len(rows) // limit]


def _gather(samples: pl.DataFrame, cases: Sequence[Case]) -> pl.DataFrame:
    """One row per case and post. `weight` takes the window's mean less the baseline's."""
    sides = [
        _thin(rows, round(limit * case.depth))
        for case in cases
        for rows, limit in ((case.window, _WINDOW_POSTS), (case.baseline, _BASELINE_POSTS))
    ]
    sizes, rows = np.array([len(side) for side in sides]), np.concatenate(sides)
    side = np.repeat(np.arange(len(sides)), sizes)
    label = np.array([LABELS.index(case.emotion) for case in cases])[side // 2]
    posts = samples.select(
        "id", "time", "text", *(name for name in PROBABILITIES if name in samples)
    )
    return posts[rows].with_columns(
        pl.col("text").str.head(_READ_LENGTH),
        case=side // 2,
        label=label,
        weight=np.where(side % 2, -1, 1) / sizes[side],
    )


def _showing(posts: pl.DataFrame, probabilities: Vectors) -> pl.DataFrame:
    """Those with enough `probability` of their case's emotion, each with its number as `post`."""
    own = probabilities[np.arange(len(posts)), posts["label"].to_numpy()]
    posts = posts.with_columns(probability=own / np.maximum(probabilities.sum(axis=1), 1))
    return posts.filter(pl.col("probability") >= _LEAST_PROBABILITY).with_row_index("post")


def _parts(posts: pl.DataFrame, contributions: pl.DataFrame) -> pl.DataFrame:
    """Each word's part of its post's probability."""
    scores = contributions.select(LABELS).to_numpy()
    # Squaring gives the credit to the few words that decided a post, not to its many small ones.
    credit = np.maximum(scores - scores.mean(axis=1, keepdims=True), 0) ** 2
    words = contributions.select("row", "word").with_row_index("entry")
    pairs = posts.select("post", "case", "row", "label", "weight", "probability").join(
        words, on="row", maintain_order="left_right"
    )
    pairs = pairs.with_columns(credit=credit[pairs["entry"].to_numpy(), pairs["label"].to_numpy()])
    return (
        pairs.lazy()
        .filter(pl.col("credit") > 0)
        .with_columns(
            part=pl.col("probability") * pl.col("credit") / pl.col("credit").sum().over("post")
        )
        .select("post", "case", "word", "weight", "part")
        .collect()
    )


def _is_telling(readings: pl.DataFrame) -> pl.Expr:
    """Particles and pronouns do sway the scorer, but tell the reader nothing."""
    columns = ("words", "own_emoticons", "quoted_emoticons")
    content = pl.concat([readings[column].explode() for column in columns])
    return pl.col("word").is_in(content.implode()) | pl.col("word").str.contains(r"\w{3}")


def _shifts(parts: pl.DataFrame) -> pl.DataFrame:
    shift = (pl.col("part") * pl.col("weight")).sum()
    return parts.group_by("case", "word").agg(shift=shift.round(4), posts=pl.col("post").n_unique())


def _largest(shifts: pl.DataFrame) -> pl.LazyFrame:
    # One post's word is an anecdote, and a loss matters less to the reader than a gain.
    shift = pl.col("shift")
    rank = pl.max_horizontal(shift, -shift / 2) * (1 - 0.6 / pl.col("posts"))
    return (
        shifts.lazy()
        .filter(shift.abs() >= _LEAST_SHIFT)
        .sort(rank, "word", descending=[True, False])
        .filter(pl.int_range(pl.len()).over("case") < _WORDS)
        .sort("shift", "word", descending=[True, False])
        .select("case", pl.col("word").str.head(_WORD_LENGTH), "shift")
    )


def _typical(posts: pl.DataFrame, parts: pl.DataFrame, shifts: pl.DataFrame) -> pl.LazyFrame:
    """The window's posts that show the emotion, in the words that gained, and say enough."""
    gains = (
        parts.lazy()
        .join(shifts.lazy(), on=["case", "word"])
        .group_by("post")
        .agg(
            gain=pl.col("shift").max().clip(lower_bound=0),
            chief=pl.col("word").sort_by("shift", "word").last(),
        )
    )
    length = pl.col("said").str.len_chars().clip(1, _READABLE_LENGTH)
    merit = pl.col("probability") ** 2 * (pl.col("gain").fill_null(0) + 0.01).sqrt() * length
    text = pl.col("text")
    shortened = text.str.head(_SAMPLE_LENGTH - 1) + "…"
    return (
        posts.lazy()
        .filter(pl.col("weight") > 0)
        .filter(pl.col("probability") > pl.col("probability").max().over("case") / 2)
        .unique(["case", "said"], keep="first", maintain_order=True)
        .join(gains, on="post", how="left")
        .sort(merit, "id", descending=[True, False])
        .with_row_index("place")
        # Copies share their chief word, and must not crowd all other posts out.
        .with_columns(lap=(pl.col("place").rank("ordinal").over("case", "chief") - 1) // _SAMPLES)
        .sort("lap", "place")
        .filter(pl.int_range(pl.len()).over("case") < _CANDIDATES)
        .select(
            "case",
            pl.col("said").str.head(_SAMPLE_LENGTH),
            "id",
            iso_time(pl.col("time")),
            pl.when(text.str.len_chars() > _SAMPLE_LENGTH).then(shortened).otherwise(text),
        )
    )


def _is_copy(pairs: frozenset[str], other: frozenset[str]) -> bool:
    """Whether most character pairs of the shorter post are in the longer."""
    return len(pairs & other) >= _COPY_OVERLAP * min(len(pairs), len(other))
