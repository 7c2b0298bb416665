"""Seeds with no hashtag: terms that are far more common than in chatter, and that keep company.

New slang is common too, but goes with anything. A name in the news comes with other rare terms.
"""

from collections.abc import Iterable
from itertools import accumulate

import numpy as np
from scipy.sparse import csr_array

from weanstream.stories.catalog import IDLE
from weanstream.stories.documents import Documents
from weanstream.stories.match import USUAL_LENGTH
from weanstream.stories.seeds import Mask
from weanstream.stories.terms import Floats, Integers, spell
from weanstream.text.segment import shared_segmenter

BURST_POSTS = 15
_FEWEST_DOCUMENTS = 3
_USUAL_LIFT = 10
"""Feeds differ, so a term may be this much commoner than in the background with no news."""
_LEAST_SURPRISE = 5
_STRETCHES, _STRETCH_TERMS = 16, 15_000
_SUDDEN = 25
"""Documents in a stretch. With fewer, the aspects of one event would each begin a story."""
_MOST_CANDIDATES = 1_500
_COMPANION_SHARE, _COMPANION_WEIGHT, _COMPANION_ODDS = 0.15, 2.0, 2.5
_COHESION = 2.5
_CONTEXTS, _AROUND = 7, 5
_THREADS_SURPRISE = 10
"""A term that leads many threads needs no company, since each tells of it in its own way."""


def find_bursts(documents: Documents, rates: Floats, free: Mask) -> list[tuple[int, Integers]]:
    """Each burst's term and its documents, among the free ones. The strongest choose first."""
    rows = np.flatnonzero(free)
    presence = documents.presence[rows]
    counts = np.asarray(presence.sum(axis=0))
    expected = _expected(presence, counts, rates)
    surprise = _surprise(counts, expected)
    enough = (counts >= _FEWEST_DOCUMENTS) & (documents.posts[rows] @ presence >= BURST_POSTS)
    candidates = np.flatnonzero(enough & (surprise >= _LEAST_SURPRISE))
    candidates = candidates[np.argsort(-surprise[candidates], kind="stable")[:_MOST_CANDIDATES]]
    holders = presence[:, candidates].T.tocsr()
    ties = _ties(holders, presence, rates)

    found, taken = [], np.zeros(len(rows), bool)
    for number, column in enumerate(candidates.tolist()):
        own = holders.indices[holders.indptr[number] : holders.indptr[number + 1]]
        left = own[~taken[own]]
        if 2 * len(left) <= len(own) or _surprise(len(left), expected[column]) < _LEAST_SURPRISE:
            continue
        left = left[_longest_run(documents.times[rows[left]])]
        part, term = slice(*ties.indptr[number : number + 2]), int(documents.terms[column])
        company = dict(zip(documents.terms[ties.indices[part]], ties.data[part], strict=True))
        threads = int(documents.followed[rows[left]].sum())
        news = len(left) >= _FEWEST_DOCUMENTS and (
            _surprise(threads, expected[column]) >= _THREADS_SURPRISE
            or _beyond_phrase(term, company) >= _COHESION
        )
        if news and not _bridges(spell(term), documents.table["text"][rows[left[:_CONTEXTS]]]):
            taken[left] = True
            found.append((term, rows[left]))
    return found


def _expected(presence: csr_array, counts: Floats, rates: Floats) -> Floats:
    """Each term's count in chatter. If it has most of its uses in a short stretch of the feed,
    that alone is counted, or a busy feed would drown a burst's first few dozen posts."""
    expected = rates * max(presence.nnz, 1)
    if (count := min(_STRETCHES, presence.nnz // _STRETCH_TERMS)) > 2:
        parts = np.array_split(presence.indices, count)
        before = most = np.bincount(parts[0][:0], minlength=len(rates))
        for uses in (np.bincount(part, minlength=len(rates)) for part in parts):
            before, most = uses, np.maximum(most, before + uses)
        expected *= np.where(most >= np.maximum(0.8 * counts, _SUDDEN), 2 / count, 1)
    return expected


def _surprise(count: Floats | int, expected: Floats) -> Floats:
    return np.asarray(count * np.log(np.maximum(count, 1) / (_USUAL_LIFT * expected)))


def _ties(holders: csr_array, presence: csr_array, rates: Floats) -> csr_array:
    """For each candidate, the terms that its documents have more often than chatter does, and
    than the other documents do. A tie is the term's share times its weight."""
    together = (holders @ presence).tocoo()
    sizes = np.diff(holders.indptr)[together.row]
    lengths = (holders @ np.diff(presence.indptr))[together.row] / sizes
    shares = (together.data - 1) / sizes
    others = np.asarray(presence.sum(axis=0))[together.col] - together.data
    elsewhere = others / (presence.shape[0] - sizes + BURST_POSTS)
    elsewhere += 2 * np.sqrt(elsewhere / sizes)
    weights = np.log(shares / (rates[together.col] * lengths.clip(USUAL_LENGTH)) + 1e-9)
    tied = shares >= np.maximum(_COMPANION_SHARE, _COMPANION_ODDS * elsewhere)
    tied &= weights >= _COMPANION_WEIGHT
    places = together.row[tied], together.col[tied]
    return csr_array(((shares * weights)[tied], places), together.shape)


def _bridges(pair: str, texts: Iterable[str]) -> bool:
    """Whether a term is mostly the end of one word and the start of the next.

    >>> _bridges("想手", ["我不想手机坏了"]), _bridges("岚屿", ["听说岚屿地震了"])
    (True, False)
    """
    votes, jieba = 0, shared_segmenter().jieba
    for before, found, after in (text.partition(pair) for text in texts if not pair.isascii()):
        if found:
            tokens = jieba.cut(before[-_AROUND:] + pair + after[:_AROUND], False)
            ends, middle = set(accumulate(map(len, tokens), initial=0)), len(before[-_AROUND:]) + 1
            # A name that the dictionary lacks comes out as single characters.
            votes += 1 if middle in ends and not {middle - 1, middle + 1} <= ends else -1
    return votes > 0


def _longest_run(times: Integers) -> slice:
    """Of ordered times, with no gap in which a story would have ended."""
    cuts = np.concatenate([[0], np.flatnonzero(np.diff(times) > IDLE) + 1, [len(times)]])
    longest = np.diff(cuts).argmax()
    return slice(cuts[longest], cuts[longest + 1])


def _beyond_phrase(term: int, ties: dict[int, float]) -> float:
    """The ties to terms other than the rest of the term's own word or idiom."""
    spelled = {spell(int(each)): tie for each, tie in ties.items() if each != term}
    ends = starts = {spell(term)}
    for _ in range(3):
        ends = {pair for pair in spelled if any(pair[0] == end[-1] for end in ends)}
        starts = {pair for pair in spelled if any(pair[-1] == start[0] for start in starts)}
        for pair in ends | starts:
            del spelled[pair]
    return sum(spelled.values())
