"""Negation, contrast, degree and names, which n-grams cannot learn from the posts we have.

An emotion word that does not speak for the author is replaced by a placeholder before the
n-grams are read. So the prior learns once what "a negated joy word" means, and that
holds for every such word. The words themselves are data, stored with the weights.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from weanstream.classifier.marks import Marks, Role
from weanstream.classifier.passages import END, Indexes, Mask, Passages
from weanstream.classifier.trie import Trie
from weanstream.records import EMOTIONS, Vectors

CUES = 2 * len(EMOTIONS)
"""Columns of cue strengths: the feelings, then the hints."""

# The placeholders. Negated love and joy have their own, since they alone imply another emotion.
_NAME, _UNLOVED, _UNHAPPY, _UNMOVED, _SCOPE, _DEGREE, _OVERRULED = range(1, 8)
_NEGATED = np.array([_UNLOVED, _UNHAPPY, *[_UNMOVED] * 4], np.int8)
_NAMES_PLACES = np.isin(EMOTIONS, ["joy", "sad", "surprise"])
"""幸福小区 is a name, but 感谢医院, 垃圾公司 and 害怕学校 are not."""
_STRENGTH = np.ones(max(Role) + 1, np.float32)
_STRENGTH[[Role.SLIGHT, Role.INTENSE, Role.EXCLAIMING]] = 0.6, 1.5, 1.5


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

    @property
    def subtle(self) -> Mask:
        """The passages with a name or a negation that bears on an emotion word."""
        codes = self.passages.codes
        rows = self.passages.rows[(codes >= _NAME) & (codes <= _SCOPE)]
        return np.bincount(rows, minlength=len(self.passages)) > 0


@dataclass(frozen=True)
class Grammar:
    words: Trie
    roles: NDArray[np.int8]
    """By node; 0 where no word ends."""
    emotions: NDArray[np.int8]

    def parse(self, passages: Passages) -> Parse:
        marks = self._marks(passages.codes)
        role, is_cue = marks.role, marks.role >= Role.FEELING
        negated, scope = marks.negation()
        degree = _STRENGTH[marks.previous_role]
        placed = (marks.next_role == Role.PLACE) & (degree == 1)
        named = is_cue & ((placed & _NAMES_PLACES[marks.emotion]) | marks.in_title())
        overruled = is_cue & marks.before_contrast()
        live = is_cue & ~(negated | named | overruled)
        is_degree = _STRENGTH[role] != 1

        placeholders = np.zeros(len(role), np.int8)
        placeholders[is_degree & (marks.next_role >= Role.FEELING)] = _DEGREE
        placeholders[scope] = _SCOPE
        placeholders[overruled] = _OVERRULED + marks.emotion[overruled]
        placeholders[negated] = _NEGATED[marks.emotion[negated]]
        placeholders[named | (role == Role.NAME)] = _NAME
        rewritten, kept = marks.replace(passages, placeholders)

        cues = live.nonzero()[0]
        return Parse(
            rewritten,
            kept,
            cue_starts=marks.start[cues],
            cue_rows=passages.bounds.searchsorted(marks.start[cues], "right") - 1,
            cue_columns=marks.emotion[cues] + len(EMOTIONS) * (role[cues] == Role.HINT),
            cue_strengths=degree[cues],
        )

    def _marks(self, codes: Indexes) -> Marks:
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
        return Marks(starts, ends, self.roles.take(nodes), self.emotions.take(nodes))


def _is_clear(starts: Indexes, ends: Indexes) -> Mask:
    clear = np.ones(len(starts), np.bool_)
    clear[1:] = starts[1:] >= np.maximum.accumulate(ends)[:-1]
    return clear
