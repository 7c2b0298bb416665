"""The grammar's words where they stand in a batch, and which of them bear on which."""

from enum import IntEnum, auto

import numpy as np
from numpy.typing import NDArray

from weanstream.classifier.passages import Indexes, Mask, Passages, ranges

# In characters.
_CONTRAST_REACH = 24
_NEGATION_REACH = 10


class Role(IntEnum):
    PLAIN = auto()  # 不仅, 恐怕: hides the shorter words inside it
    BREAK = auto()  # ，。
    NAME = auto()  # 哀牢山
    PLACE = auto()  # 小区, 公司: makes a name of the emotion word before it
    TITLE = auto()  # 《
    CONTRAST = auto()  # 但是: overrules what came before
    DENIAL = auto()  # 才怪, 不起来: negates the emotion word before it
    EXCLAIMING = auto()  # 好, 真: intense, and beyond the reach of a negator before it
    # Negation passes along an unbroken run of the roles from here on.
    BRIDGE = auto()  # 觉得, 什么
    SLIGHT = auto()  # 有点
    INTENSE = auto()  # 非常
    NEGATOR = auto()  # 不, 没有
    DISTANT = auto()  # 并没有, 犯不着: a negator that reaches over other words
    RHETORICAL = auto()  # 谁, 怎能: a negator that reaches over other words only to cancel another
    FEELING = auto()  # 生气: names an emotion
    HINT = auto()  # 混蛋: goes with one


_AFRESH = np.isin(np.arange(max(Role) + 1), [Role.PLAIN, Role.EXCLAIMING, Role.INTENSE])


class Marks:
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
        """The emotion words that are negated, and the words that do or undo the negating."""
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
        # 并没有去成很难过 starts afresh at 很, and 从没这么开心 denies only the degree.
        afresh = _AFRESH[previous[cues]]
        reached = reaching[opener] & (opener < first)
        reached &= self.start[cues] - self.end[opener] <= _NEGATION_REACH
        reached &= (negators == 1) | ((role[opener] == Role.DISTANT) & (negators == 0) & ~afresh)
        denied = self.next_role[cues] == Role.DENIAL
        odd = (negators + reached + denied) % 2 == 1

        negated, scope = np.zeros((2, len(role)), np.bool_)
        negated[cues[odd]] = True
        # Only the last emotion word of a run is traced back, so that the ranges cannot overlap.
        traced = (negators > 0) & (self.next_role[cues] < Role.FEELING)
        first_negator = seen.searchsorted(seen[cues[traced]] - negators[traced] + 1)
        scope[ranges(first_negator, cues[traced])] = True
        scope[cues[denied] + 1] = scope[opener[reached]] = True
        return negated, scope & ~is_cue

    def in_title(self) -> Mask:
        inside = np.zeros(len(self.role), np.bool_)
        stops = ((self.role == Role.BREAK) | (self.role == 0)).nonzero()[0]
        titles = (self.role == Role.TITLE).nonzero()[0]
        # Only the first of several openers counts, so that the ranges cannot overlap.
        closers, firsts = np.unique(stops[stops.searchsorted(titles)], return_index=True)
        inside[ranges(titles[firsts], closers)] = True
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
        dropped = ranges(self.start[chosen] + 1, self.end[chosen])
        kept = np.ones(len(codes), np.bool_)
        kept[dropped] = False
        return Passages(codes[kept], passages.bounds - dropped.searchsorted(passages.bounds)), kept
