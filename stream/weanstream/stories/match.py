"""Placing documents in stories: by a hashtag, else by their words and their time."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np
import polars as pl
from scipy.sparse import csc_array, csr_array

from weanstream.settings import HOUR
from weanstream.stories.catalog import IDLE, Profile, Story
from weanstream.stories.documents import Documents
from weanstream.stories.terms import Floats, Integers, places

NOWHERE = -1
USUAL_LENGTH = 25
"""Terms in a document. A longer one has more chances to share a term with a story."""

_NORM = 2.0
"""Weights add up as a vector's length, since the terms of one name or phrase are one clue."""
_THRESHOLD = 4.0
"""The score that a document needs, in roughly the log of the odds that it is the story's."""
_STORIES_A_TERM = 40
"""A term speaks only for its likeliest stories, which bounds the work for each document."""
_CERTAIN = 1e3


def by_term(profiles: Sequence[Profile], values: str) -> tuple[Integers, Integers, Floats]:
    """The profile, the term and the share or weight, for each term of each."""
    rows = np.arange(len(profiles)).repeat([len(each.terms) for each in profiles])
    terms = np.fromiter(chain.from_iterable(each.terms for each in profiles), np.int64)
    found = np.fromiter(chain.from_iterable(getattr(each, values) for each in profiles), float)
    return rows, terms, found


@dataclass(frozen=True)
class Scorer:
    terms: Integers
    weights: csr_array
    """A row for each story, and a column for each of the terms."""
    first: Integers
    last: Integers
    prior: Floats

    def place(self, documents: Documents, claims: csr_array) -> Integers:
        """Each document's story, or NOWHERE. One that `claims` give stories gets one of those."""
        weights = self.weights.tocoo()
        columns = places(documents.terms, self.terms[weights.col])
        used = np.flatnonzero(columns >= 0)
        merit = weights.data[used] + self.prior[weights.row[used]]
        used = used[np.lexsort((weights.row[used], -merit, weights.col[used]))]
        terms = weights.col[used]
        used = used[np.arange(len(used)) - terms.searchsorted(terms) < _STORIES_A_TERM]
        powers = csc_array(
            (weights.data[used] ** _NORM, (columns[used], weights.row[used])),
            (len(documents.terms), len(self.prior)),
        )
        sums = (documents.by_term @ powers + (claims > 0) * _CERTAIN**_NORM).tocoo()
        hopeful = sums.data > (_THRESHOLD - self.prior[sums.col] - 1).clip(0) ** _NORM
        document, story, power = sums.row[hopeful], sums.col[hopeful], sums.data[hopeful]
        claimed = power >= _CERTAIN**_NORM
        score = (power - claimed * _CERTAIN**_NORM) ** (1 / _NORM)

        time, first, last = documents.times[document], self.first[story], self.last[story]
        away = np.maximum(first - time, time - last).clip(0)
        score += self.prior[story] - np.log1p(away / (HOUR + (last - first) / 4))
        length = np.maximum(documents.lengths[document], USUAL_LENGTH / np.e)
        score -= np.log(length / USUAL_LENGTH)
        score = np.where(claimed, score + _CERTAIN, np.where(away > IDLE, 0, score))

        best = np.full(len(documents), float(_THRESHOLD))
        np.maximum.at(best, document, score)
        chosen = np.flatnonzero(score == best[document])
        found = np.full(len(documents), len(self.prior))
        np.minimum.at(found, document[chosen], story[chosen])
        return np.where(found < len(self.prior), found, NOWHERE)


def incidence(rows: Integers, columns: Integers, shape: tuple[int, int]) -> csr_array:
    """1 at each of these places, however often it is named."""
    counted = csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape)
    counted.data[:] = 1
    return counted


def named(stories: Sequence[Story], places: Integers) -> pl.Series:
    """Each place as its story's name, or null."""
    names = pl.Series("story", [*(story.name for story in stories), None], pl.String)
    return names.gather(np.where(places == NOWHERE, len(stories), places))


def hashtag_table(stories: Sequence[Story]) -> pl.DataFrame:
    rows = [(key, number) for number, story in enumerate(stories) for key in story.hashtags]
    return pl.DataFrame(rows, {"key": pl.String, "story": pl.Int64}, orient="row")


@dataclass(frozen=True)
class Matcher:
    """Stories that have been learned, ready for batch after batch."""

    scorer: Scorer
    hashtags: pl.DataFrame
    stories: Sequence[Story]

    @classmethod
    def of(cls, stories: Sequence[Story]) -> Self:
        profiles = [story.profile for story in stories]
        rows, terms, weights = by_term(profiles, "weights")
        terms, columns = np.unique(terms, return_inverse=True)
        scorer = Scorer(
            terms,
            csr_array((weights, (rows, columns)), (len(stories), len(terms))),
            np.array([each.first for each in profiles], np.int64),
            np.array([each.last for each in profiles], np.int64),
            np.array([each.prior for each in profiles], float),
        )
        return cls(scorer, hashtag_table(stories), stories)

    def place(self, documents: Documents) -> Integers:
        tagged = documents.hashtags.join(self.hashtags, "key")
        shape = len(documents), len(self.stories)
        claims = incidence(tagged["document"].to_numpy(), tagged["story"].to_numpy(), shape)
        return self.scorer.place(documents, claims)
