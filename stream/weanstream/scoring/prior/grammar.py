"""Negation, contrast, degree and names, which n-grams cannot learn from the posts we have.

An emotion word that does not speak for the author is replaced by a placeholder before the
classifier reads the text. So the classifier learns once what "a negated joy word" means, and that
holds for every such word. The words themselves are data, stored with the weights.
"""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from weanstream.records import EMOTIONS, Vectors
from weanstream.scoring.prior.passages import END, Indexes, Passages
from weanstream.scoring.prior.trie import Trie

Mask = NDArray[np.bool_]


class Role(IntEnum):
    PLAIN = 1  # 不仅, 恐怕: hides the shorter words inside it
    BREAK = 2  # ，。
    NAME = 3  # 哀牢山
    PLACE = 4  # 小区, 公司: makes a name of the emotion word before it
    TITLE = 5  # 《
    CONTRAST = 6  # 但是: overrules what came before
    DENIAL = 7  # 才怪, 不起来: negates the emotion word before it
    # Negation passes along an unbroken run of the roles from here on.
    BRIDGE = 8  # 觉得, 什么
    SLIGHT = 9  # 有点
    INTENSE = 10  # 非常
    NEGATOR = 11  # 不, 没有
    DISTANT = 12  # 并没有, 犯不着: a negator that reaches over other words
    RHETORICAL = 13  # 谁, 怎能: a negator that reaches over other words only to cancel another
    FEELING = 14  # 生气: names an emotion
    HINT = 15  # 混蛋: goes with one


CUES = 2 * len(EMOTIONS)
"""Columns of cue strengths: the feelings, then the hints."""

_NAME, _DEGREE, _AFFIRMED = 1, 2, 3
_NEGATED, _OVERRULED = 4, 4 + len(EMOTIONS)
_CONTRAST_REACH = 24
_NEGATION_REACH = 10
_STRENGTH = np.ones(max(Role) + 1, np.float32)
_STRENGTH[[Role.SLIGHT, Role.INTENSE]] = 0.7, 1.5


@dataclass(frozen=True)
class Parse:
    passages: Passages
    kept: Mask
    """Which positions of the original passages remain."""
    cue_starts: Indexes
    cue_rows: Indexes
    cue_columns: Indexes
    cue_strengths: Vectors

    @property
    def cues(self) -> Vectors:
        cells = self.cue_rows * CUES + self.cue_columns
        sums = np.bincount(cells, self.cue_strengths, len(self.passages) * CUES)
        return sums.reshape(-1, CUES).astype(np.float32)


@dataclass(frozen=True)
class Grammar:
    words: Trie
    roles: NDArray[np.int8]
    """By node; 0 where no word ends."""
    emotions: NDArray[np.int8]

    def parse(self, passages: Passages) -> Parse:
        marks = self._marks(passages.codes)
        role, is_cue = marks.role, marks.role >= Role.FEELING
        negated, cancelled = marks.negation()
        named = is_cue & ((marks.next_role == Role.PLACE) | marks.in_title())
        overruled = is_cue & marks.before_contrast()
        live = is_cue & ~(negated | named | overruled)
        is_degree = (role == Role.SLIGHT) | (role == Role.INTENSE)

        placeholders = np.zeros(len(role), np.int8)
        placeholders[is_degree & (marks.next_role >= Role.FEELING)] = _DEGREE
        placeholders[cancelled] = _AFFIRMED
        placeholders[overruled] = _OVERRULED + marks.emotion[overruled]
        placeholders[negated] = _NEGATED + marks.emotion[negated]
        placeholders[named | (role == Role.NAME)] = _NAME
        rewritten, kept = marks.replace(passages, placeholders)

        cues = live.nonzero()[0]
        return Parse(
            rewritten,
            kept,
            cue_starts=marks.start[cues],
            cue_rows=passages.bounds.searchsorted(marks.start[cues], "right") - 1,
            cue_columns=marks.emotion[cues] + len(EMOTIONS) * (role[cues] == Role.HINT),
            cue_strengths=_STRENGTH[marks.previous_role[cues]],
        )

    def _marks(self, codes: Indexes) -> "_Marks":
        """The longest word at each position, less those that start inside an earlier one."""
        longest = self.words.initials.take(codes)
        sizes = (self.roles.take(longest) != 0).astype(np.int8)
        for size, (starts, nodes) in enumerate(self.words.walk(codes), 2):
            whole = (self.roles.take(nodes) != 0).nonzero()[0]
            longest[starts[whole]], sizes[starts[whole]] = nodes[whole], size
        starts = ((sizes != 0) | (codes == END)).nonzero()[0]
        ends = starts + sizes.take(starts)
        # In 没有一点, 一点 overlaps only 有一点, which is itself dropped; so it gets a second try.
        clear = _is_clear(starts, ends * _is_clear(starts, ends))
        clear &= _is_clear(starts, ends * clear)
        starts, ends = starts.compress(clear), ends.compress(clear)
        nodes = longest.take(starts)
        return _Marks(starts, ends, self.roles.take(nodes), self.emotions.take(nodes))


class _Marks:
    """The grammar's words in a batch, in order. Each passage closes with a mark of role 0."""

    def __init__(
        self, start: Indexes, end: Indexes, role: NDArray[np.int8], emotion: NDArray[np.int8]
    ) -> None:
        self.start, self.end, self.role, self.emotion = start, end, role, emotion
        touching = start[1:] == end[:-1]
        self.previous_role, self.next_role = np.zeros((2, len(role)), np.int8)
        self.previous_role[1:] = role[:-1] * touching
        self.next_role[:-1] = role[1:] * touching

    def negation(self) -> tuple[Mask, Mask]:
        """The emotion words that are negated, and the negators that cancel each other."""
        role, previous = self.role, self.previous_role
        is_cue = role >= Role.FEELING
        is_negator = (role >= Role.NEGATOR) & ~is_cue
        opens = (previous < Role.BRIDGE) | ((previous >= Role.FEELING) & ~is_cue)
        run_starts, cues = opens.nonzero()[0], is_cue.nonzero()[0]
        first = run_starts[run_starts.searchsorted(cues, "right") - 1]
        seen = is_negator.cumsum()
        negators = seen[cues] - seen[first] + is_negator[first]

        reaching = is_negator & (role != Role.NEGATOR)
        stops = (reaching | (role == Role.BREAK) | (role == 0)).nonzero()[0]
        # Before the first stop, this wraps round to the batch's closing mark.
        opener = stops[stops.searchsorted(cues) - 1]
        # 并没有去成好难过 starts afresh at 好, and 从没这么开心 denies only the degree.
        afresh = (previous[cues] == Role.INTENSE) | (previous[cues] == Role.PLAIN)
        reached = reaching[opener] & (opener < first)
        reached &= self.start[cues] - self.end[opener] <= _NEGATION_REACH
        reached &= (negators == 1) | ((role[opener] == Role.DISTANT) & (negators == 0) & ~afresh)
        denied = self.next_role[cues] == Role.DENIAL
        odd = (negators + reached + denied) % 2 == 1

        negated, cancelled = np.zeros((2, len(role)), np.bool_)
        negated[cues[odd]] = True
        affirmed = ~odd & (negators > 0)
        cancelled[_ranges(first[affirmed], cues[affirmed])] = True
        cancelled &= is_negator
        cancelled[cues[affirmed & denied] + 1] = True
        return negated, cancelled

    def in_title(self) -> Mask:
        inside = np.zeros(len(self.role), np.bool_)
        stops = ((self.role == Role.BREAK) | (self.role == 0)).nonzero()[0]
        titles = (self.role == Role.TITLE).nonzero()[0]
        # Only the first of several openers counts, so that the ranges cannot overlap.
        closers, firsts = np.unique(stops[stops.searchsorted(titles)], return_index=True)
        inside[_ranges(titles[firsts], closers)] = True
        return inside

    def before_contrast(self) -> Mask:
        stops = ((self.role == Role.CONTRAST) | (self.role == 0)).nonzero()[0]
        cues = (self.role >= Role.FEELING).nonzero()[0]
        stop = stops[stops.searchsorted(cues)]
        near = self.start[stop] - self.end[cues] <= _CONTRAST_REACH
        before = np.zeros(len(self.role), np.bool_)
        before[cues[near & (self.role[stop] == Role.CONTRAST)]] = True
        return before

    def replace(self, passages: Passages, placeholders: NDArray[np.int8]) -> tuple[Passages, Mask]:
        """Put its placeholder, where it has one, in place of each mark."""
        chosen = (placeholders != 0).nonzero()[0]
        codes = passages.codes.copy()
        codes[self.start[chosen]] = placeholders[chosen]
        dropped = _ranges(self.start[chosen] + 1, self.end[chosen])
        kept = np.ones(len(codes), np.bool_)
        kept[dropped] = False
        return Passages(codes[kept], passages.bounds - dropped.searchsorted(passages.bounds)), kept


def _is_clear(starts: Indexes, ends: Indexes) -> Mask:
    clear = np.ones(len(starts), np.bool_)
    clear[1:] = starts[1:] >= np.maximum.accumulate(ends)[:-1]
    return clear


def _ranges(starts: Indexes, stops: Indexes) -> Indexes:
    """
    >>> _ranges(np.array([1, 7]), np.array([3, 8]))
    array([1, 2, 7])
    """
    sizes = stops - starts
    ranges: Indexes = np.arange(sizes.sum()) + np.repeat(stops - sizes.cumsum(), sizes)
    return ranges
