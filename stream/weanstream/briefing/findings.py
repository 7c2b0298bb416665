"""What a briefing finds, in no language. `rows` are places in `Corpus.posts`, the best first."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from weanstream.records import EMOTIONS, LABELS

ROWS_KEPT = 30

Rows = tuple[int, ...]


def first_rows(posts: pl.DataFrame) -> Rows:
    return tuple(posts["row"].unique(maintain_order=True).head(ROWS_KEPT))


class Mix(NamedTuple):
    """A number of posts, and their share of each label."""

    posts: float
    shares: dict[str, float]

    @classmethod
    def of(cls, posts: pl.DataFrame) -> Self:
        """Of weighted posts."""
        sums = posts.select((pl.col(LABELS) * pl.col("weight")).sum()).row(0)
        return cls.of_sums(float(posts["weight"].sum()), np.array(sums))

    @classmethod
    def of_totals(cls, totals: pl.DataFrame) -> Self:
        sums = totals.select(pl.col(LABELS).sum()).row(0)
        return cls.of_sums(float(totals["posts"].sum()), np.array(sums))

    @classmethod
    def of_sums(cls, posts: float, sums: np.ndarray) -> Self:
        return cls(posts, dict(zip(LABELS, (sums / (sums.sum() or 1)).tolist(), strict=True)))

    @classmethod
    def pooled(cls, mixes: Sequence[Self]) -> Self:
        sums = [sum(mix.posts * mix.shares[label] for mix in mixes) for label in LABELS]
        return cls.of_sums(sum(mix.posts for mix in mixes), np.array(sums))

    @property
    def negative(self) -> float:
        return self.shares["anger"] + self.shares["sad"] + self.shares["fear"]

    @property
    def ranked(self) -> list[str]:
        """The six emotions, strongest first."""
        return sorted(EMOTIONS, key=lambda emotion: -self.shares[emotion])


class Quote(NamedTuple):
    row: int
    text: str
    """An unbroken stretch of the post, with … where a sentence was cut."""

    def echoes(self, text: str) -> bool:
        """Whether most characters of the shorter are in the longer."""
        own, other = set(self.text), set(text)
        return len(own & other) > 0.7 * min(len(own), len(other))


class Word(NamedTuple):
    text: str
    posts: float
    rows: Rows


@dataclass(frozen=True)
class Phase:
    start: int
    end: int
    mix: Mix
    hourly: float
    """Posts an hour, while the middle four fifths of them came."""
    words: list[Word]
    openers: list[Quote]
    typical: list[Quote]
    """Of the emotion that rose in it, or else of its strongest."""
    marker: tuple[str, str, float] | None
    """A dimension, a value that is far commoner here than elsewhere, and its share of posts."""
    rows: Rows


@dataclass(frozen=True)
class Name:
    text: str
    mix: Mix
    """Posts that name it, and the emotion of the clauses that do."""
    blamed: float
    """Posts that are angry at it, and not on its behalf."""
    by_phase: list[Mix]
    rows: Rows
    blaming_rows: Rows


@dataclass(frozen=True)
class Viewpoint:
    words: list[Word]
    mix: Mix
    quotes: list[Quote]
    rows: Rows


@dataclass(frozen=True)
class Demand:
    kind: str
    posts: float
    quotes: list[Quote]
    rows: Rows


@dataclass(frozen=True)
class Driver:
    author: str | None
    quote: Quote
    reach: float
    """The platform's count of reposts, or the posts here that answer or quote it if more."""
    response: Mix
    """Of the posts here that answer or quote it."""
    rows: Rows


class Split(NamedTuple):
    value: str
    mix: Mix
    rows: Rows


@dataclass(frozen=True)
class Burst:
    copies: bool
    """Near-copies, or else paraphrases."""
    start: int
    end: int
    mix: Mix
    accounts: int | None
    quote: Quote
    rows: Rows


class Written(NamedTuple):
    """By a language model, in the briefing's language. `titles` go by place among viewpoints."""

    model: str
    opening: str
    titles: dict[int, str]


@dataclass(frozen=True)
class Findings:
    mix: Mix
    phases: list[Phase]
    names: list[Name]
    viewpoints: list[Viewpoint]
    demands: list[Demand]
    drivers: list[Driver]
    splits: dict[str, list[Split]]
    bursts: list[Burst]
    uncoordinated: Mix
    """`mix`, less the posts of every burst."""
    read: int
    """How many posts the words, names and viewpoints rest on."""
    covered: float
    """How many those stand for."""
    written: Written | None = None
