"""Watches for posts whose dates keep them from alerting, as a wrong time zone does silently."""

import logging

import numpy as np

from weanstream.alerts.timeline import Integers
from weanstream.pipeline.changes import CLOCK_SLACK
from weanstream.ports import Monitor
from weanstream.records import BEIJING_OFFSET
from weanstream.settings import HOUR, MINUTE

log = logging.getLogger(__name__)

UNDATED = 0
"""The time under which a file's undated posts are stored, in a report and by `feed`."""

_FEWEST_POSTS = 20
_REPEAT = 10 * MINUTE
_AHEAD = "are dated ahead, by about %s. They raise no alerts and move no event up the list"
_BEHIND = "are dated in the past, by about %s. Their alerts are recorded, and sent to nobody"
_HINTS = {
    _AHEAD: ". Beijing times marked `Z` look like this",
    _BEHIND: ". UTC times with no zone look like this, since they are read as Beijing time",
}


class DateCheck:
    """Counts such posts, and says so in the log when they are most of the feed."""

    def __init__(self, max_age: int, monitor: Monitor) -> None:
        self._max_age, self._monitor = max_age, monitor
        self._posts, self._astray = 0, dict.fromkeys(_HINTS, 0)
        self._warned: dict[str, int] = {}

    def add(self, times: Integers, now: int) -> None:
        """Of posts that have just been counted."""
        ages = now - times[times > UNDATED]
        ahead, behind = -ages[ages < -CLOCK_SLACK], ages[ages > self._max_age]
        self._posts += len(ages)
        for metric, problem, offsets in (
            ("posts_dated_ahead", _AHEAD, ahead),
            ("posts_dated_long_ago", _BEHIND, behind),
        ):
            if len(offsets):
                self._monitor.count(metric, len(offsets))
                self._astray[problem] += len(offsets)
                if self._astray[problem] > max(self._posts / 2, _FEWEST_POSTS / 2):
                    self._warn(problem, float(np.median(offsets)), now)
        if self._posts >= _FEWEST_POSTS:
            self._posts, self._astray = 0, dict.fromkeys(_HINTS, 0)

    def _warn(self, problem: str, offset: float, now: int) -> None:
        if problem in self._warned and now - self._warned[problem] < _REPEAT:
            return
        self._warned[problem] = now
        hours = offset / HOUR
        amount = f"{hours:.0f} h" if hours < 48 else f"{hours / 24:,.0f} days"
        hint = _HINTS[problem] if abs(offset - BEIJING_OFFSET) < HOUR else ""
        log.warning("most new posts " + problem + hint, amount)
