"""Groups of documents on their way to being stories: their terms and their times."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array, hstack

from weanstream.settings import HOUR
from weanstream.stories.catalog import Profile
from weanstream.stories.documents import Documents
from weanstream.stories.match import USUAL_LENGTH, Scorer, by_term, incidence
from weanstream.stories.terms import IN_HASHTAG, Floats, Integers

MAX_TERMS = 100
_MEMORY = 50
"""Documents that a story's earlier profile is worth at most, so that it can follow the news."""
_DISCOUNT = 0.97
"""Taken off each term's count: one use says little."""
_LEAST_WEIGHT = 1.5
_ODDS = 3
"""A term must be so much commoner in a cluster than in the rest of the feed, unless it is in much
of the cluster. Otherwise a feed's own habits of speech would draw all its chatter into a story."""
_FEW = 20
_OWNED, _MOST, _OWNING = 1.5, 0.7, 200
"""A term weighs more if it is in most of a cluster, which has so many more uses of it than all the
rest of the feed. For now it means that story, whatever it means at other times."""
_EDGE = 0.05
"""The share of a cluster's documents at each end of its time that count as stragglers."""


@dataclass(frozen=True)
class Corpus:
    """The documents of one round of learning, beside the profiles that earlier rounds left."""

    documents: Documents
    earlier: Sequence[Profile]
    terms: Integers
    rates: Floats
    """Of each term in chatter."""

    @cached_property
    def columns(self) -> Integers:
        """Of the documents' terms."""
        return self.terms.searchsorted(self.documents.terms)

    @cached_property
    def matrix(self) -> csr_array:
        own = self.documents.matrix
        shape = len(self.documents), len(self.terms)
        return csr_array((own.data, self.columns[own.indices], own.indptr), shape)

    @cached_property
    def counts(self) -> Floats:
        return np.asarray(self.matrix.sum(axis=0))

    @cached_property
    def shares(self) -> csr_array:
        rows, terms, shares = by_term(self.earlier, "shares")
        shape = len(self.earlier), len(self.terms)
        return csr_array((shares, (rows, self.terms.searchsorted(terms))), shape)


@dataclass(frozen=True)
class Clusters:
    corpus: Corpus
    members: csr_array
    """A row for each document and a column for each cluster. A document may be in several."""
    seeds: Integers
    """The cluster that each seed is now part of. The first seeds are the earlier stories."""
    remembered: Floats
    """The documents that each earlier story has had, and that are no longer at hand."""

    def __len__(self) -> int:
        return int(self.members.shape[1])

    def with_seeds(self, members: csr_array) -> Self:
        if not members.shape[1]:
            return self
        added = np.arange(len(self), len(self) + members.shape[1])
        both = csr_array(hstack([self.members, members], format="csr"))
        return replace(self, members=both, seeds=np.append(self.seeds, added))

    def joined(self, targets: Integers) -> Self:
        """With each cluster made part of its target."""
        kept, numbers = np.unique(targets, return_inverse=True)
        if np.array_equal(targets, np.arange(len(self))):
            return self
        members = self.members @ incidence(np.arange(len(self)), numbers, (len(self), len(kept)))
        members.data[:] = 1
        return replace(self, members=members, seeds=numbers[self.seeds])

    @cached_property
    def _carried(self) -> csr_array:
        """A row for each cluster, with what each earlier story's profile is worth in it."""
        count = len(self.remembered)
        worth = self.remembered.clip(max=_MEMORY)
        return csr_array((worth, (self.seeds[:count], np.arange(count))), (len(self), count))

    @cached_property
    def sizes(self) -> Floats:
        """Documents, whether at hand or remembered."""
        past = np.bincount(self.seeds[: len(self.remembered)], self.remembered, len(self))
        return np.asarray(self.members.sum(axis=0) + past)

    @cached_property
    def telling(self) -> tuple[csr_array, csr_array]:
        """The shares and the weights of each cluster's most telling terms."""
        corpus, carried = self.corpus, self._carried
        totals = self.members.T.tocsr() @ corpus.matrix
        totals = totals + carried @ corpus.shares if corpus.earlier else totals
        own = np.asarray(self.members.sum(axis=0))
        documents = own + carried.sum(axis=1)
        lengths = (totals.sum(axis=1) / documents.clip(1e-9)).clip(USUAL_LENGTH)
        rows = np.arange(len(self)).repeat(np.diff(totals.indptr))
        repeated = np.flatnonzero(totals.data > (documents >= 3)[rows])
        rows, terms, counts = rows[repeated], totals.indices[repeated], totals.data[repeated]

        sizes, shares = documents[rows], counts / documents[rows]
        trusted = np.maximum(counts - _DISCOUNT, counts * (1 - _DISCOUNT)) / (sizes + 1)
        weights = np.log(trusted / (corpus.rates[terms] * lengths[rows]))
        others = corpus.counts[terms] - counts
        elsewhere = others / (len(corpus.documents) - own[rows] + _FEW)
        distinctive = shares >= np.minimum(_ODDS * elsewhere, IN_HASHTAG)
        kept = np.flatnonzero((weights >= _LEAST_WEIGHT) & distinctive)
        weights += _OWNED * ((shares >= _MOST) & (counts >= others + _OWNING))

        kept = kept[np.lexsort((terms[kept], -(trusted * weights)[kept], rows[kept]))]
        kept = kept[np.arange(len(kept)) - rows[kept].searchsorted(rows[kept]) < MAX_TERMS]
        at, shape = (rows[kept], terms[kept]), totals.shape
        return csr_array((shares[kept], at), shape), csr_array((weights[kept], at), shape)

    @cached_property
    def spans(self) -> tuple[Integers, Integers]:
        """When each cluster was talked about. Documents are in order of time."""
        columns, times = self.members.tocsc(), np.append(self.corpus.documents.times, 0)
        columns.sort_indices()
        counts, rows = np.diff(columns.indptr), np.append(columns.indices, -1)
        skipped = (counts * _EDGE).astype(np.int64)
        first = times[rows[columns.indptr[:-1] + skipped]]
        last = times[rows[columns.indptr[1:] - 1 - skipped]]
        for cluster, profile in zip(self.seeds, self.corpus.earlier, strict=False):
            if not counts[cluster]:
                first[cluster], last[cluster] = profile.first, profile.last
        return first, last

    @cached_property
    def priors(self) -> Floats:
        first, last = self.spans
        times, counts = self.corpus.documents.times, np.asarray(self.members.sum(axis=0))
        around = times.searchsorted(last + HOUR // 2) - times.searchsorted(first - HOUR // 2)
        priors: Floats = np.log((counts + 1e-9) / (around + USUAL_LENGTH))
        for cluster, profile in zip(self.seeds, self.corpus.earlier, strict=False):
            if not counts[cluster]:
                priors[cluster] = profile.prior
        return priors

    def scorer(self) -> Scorer:
        return Scorer(self.corpus.terms, self.telling[1], *self.spans, self.priors)

    def profile(self, cluster: int) -> Profile:
        shares, weights = self.telling
        part = slice(shares.indptr[cluster], shares.indptr[cluster + 1])
        order = np.argsort(-shares.data[part] * weights.data[part], kind="stable")
        first, last = self.spans
        return Profile(
            terms=self.corpus.terms[shares.indices[part][order]].tolist(),
            shares=shares.data[part][order].round(4).tolist(),
            weights=weights.data[part][order].round(2).tolist(),
            documents=float(self.sizes[cluster]),
            first=int(first[cluster]),
            last=int(last[cluster]),
            prior=round(float(self.priors[cluster]), 2),
        )
