"""The kinds of alert: what starts each one, and what shows that it is over.

A new kind is a class here with its entry in `DETECTORS`, a name in `watchlist.Kind`, and its
wording in `receivers.message` and in the page's strings.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np

from weanstream.alerts.rolling import USUAL_DISPERSION, angle
from weanstream.alerts.state import Episode
from weanstream.alerts.statistics import RECENT, Sample, Spans, Statistics, samples
from weanstream.methods.shares import Floats
from weanstream.records import EMOTIONS
from weanstream.watchlist import Kind, Policy

_NEGATIVE = np.isin(EMOTIONS, ("anger", "sad", "fear"))
_DRIFT = 0.012**2  # shares wander by this much however many posts there are
_LONE_WINDOW = 0.5  # more sigmas: most false alarms are one odd window, and the next one will tell
_SLOW = 6  # windows; longer spans are there for waves that build over hours
_SLOW_SIGMAS = 0.4  # more, since each further span gives chance another try
_CHANGE_SIGMAS = 1.5  # to end or resume an alert: a few posts can cross its line by chance
_ALONE = 0.75  # of `negative_share`, which one emotion must reach by itself
_SURGE_HISTORY = 3  # windows with posts
_NEW = 12  # windows in which a story must gather its posts, and for which its alert lasts


class Detection(NamedTuple):
    """A test that the windows from `since` passed. `level` and `line` are as in `Episode`."""

    kind: Kind
    emotion: int
    since: int
    baseline_start: int  # `since`, where there is no baseline
    sample: Sample  # the posts whose figures the alert gives
    baseline: float
    usual: float  # posts a window
    level: float
    line: float


class Observation(NamedTuple):
    """One judged window, with the entries of `Statistics` that a firing alert is followed by."""

    start: int
    latest: Sample
    recent: Sample
    complete: Sample
    usual: float
    detections: list[Detection]


class Detector(Protocol):
    subject: str | None
    """An event has one alert at a time on a subject. None stands for the alert's emotion."""
    least_depth: float
    """Explaining a post costs several times as much as scoring it, so a crowd of alerts shares
    one alert's posts, down to this part.
    """

    def detect(self, found: Statistics) -> Iterator[tuple[int, Detection]]:
        """With the place of each one's window. A window's strongest comes first."""

    def is_over(self, episode: Episode, seen: Observation, policy: Policy) -> bool:
        """Whether posts from after the alert fired show it to be over."""

    def resume(self, episode: Episode, seen: Observation, policy: Policy) -> Detection | None:
        """For an alert that lapsed in silence, if `detect` would not find it again by itself."""


def _watched(policy: Policy) -> list[bool]:
    return [emotion in policy.emotions for emotion in EMOTIONS]


def _margin(level: float, posts: int) -> float:
    return _CHANGE_SIGMAS * math.sqrt(max(level * (1 - level), 0) / posts)


class _OnEmotion:
    subject: str | None = None

    def is_over(self, episode: Episode, seen: Observation, policy: Policy) -> bool:
        recent = seen.recent
        if recent.since <= episode.start or recent.posts < policy.min_posts:
            return False
        emotion = EMOTIONS.index(episode.latest.emotion)
        clearly_down = recent.levels[emotion] < episode.level - _margin(episode.level, recent.posts)
        return (
            clearly_down and max(recent.levels[emotion], seen.latest.levels[emotion]) < episode.line
        )

    def resume(self, episode: Episode, seen: Observation, policy: Policy) -> Detection | None:
        return None


class Rise(_OnEmotion):
    """An emotion is above its baseline, beyond chance and by enough to matter."""

    least_depth = 0.4

    def detect(self, found: Statistics) -> Iterator[tuple[int, Detection]]:
        spans, min_posts = found.spans, found.policies(lambda p: p.min_posts)
        spans = spans.where(
            np.minimum(spans.now.posts, spans.before.posts) >= min_posts[spans.judged]
        )
        policies = found.policies[spans.judged]
        excess = self._sigmas(spans) - policies(lambda p: p.sigmas)[:, None]
        passed, emotions = np.nonzero(policies(_watched) & (excess >= 0))
        strongest = np.argsort(-excess[passed, emotions], kind="stable")
        spans, emotions = spans.where(passed[strongest]), emotions[strongest]

        judged, length, now, before = spans
        own = np.arange(len(judged)), emotions
        window, min_rise = found.window[judged], found.policies[judged](lambda p: p.min_rise)
        baseline, base, level = before.shares[own], before.levels[own], now.levels[own]
        line = base + np.minimum(level - base, min_rise) / 2
        # A window with posts enough speaks for itself, as it does in its event record.
        alone = window.posts >= min_posts[judged]
        matters = np.where(alone, window.shares[own], now.shares[own]) - baseline >= min_rise
        # A long span can hold a wave that has passed, or a drift and one odd window.
        matters &= found.latest[judged].levels[own] >= line
        matters &= (length <= _SLOW) | (now.shares[own] - baseline >= min_rise * 2 / 3)
        kept = np.flatnonzero(matters)
        since, baseline_start, usual = now.first, before.first, before.volume
        pairs = zip(kept.tolist(), samples(window[kept]), samples(now[kept]), strict=True)
        for at, single, together in pairs:
            times = map(int, (emotions[at], since[at], baseline_start[at]))
            figures = map(float, (baseline[at], usual[at], level[at], line[at]))
            sample = single if alone[at] else together
            yield int(judged[at]), Detection._make(("rise", *times, sample, *figures))

    @staticmethod
    def _sigmas(spans: Spans) -> Floats:
        _, length, now, before = spans
        chance = before.dispersion * (now.variance + before.variance)
        noise = np.sqrt(np.maximum(chance, before.wander) + _DRIFT)
        handicap = _LONE_WINDOW * (length == 1) + _SLOW_SIGMAS * (length > _SLOW)
        sigmas: Floats = (angle(now.levels) - angle(before.levels)) / noise - handicap[:, None]
        return sigmas

    def resume(self, episode: Episode, seen: Observation, policy: Policy) -> Detection | None:
        """Its own posts are in the baseline by now, so the one that it fired against is used."""
        alert, sample = episode.latest, seen.latest
        emotion = EMOTIONS.index(alert.emotion)
        clear = sample.levels[emotion] >= episode.line + _margin(episode.line, sample.posts)
        if not clear or sample.shares[emotion] - alert.baseline < policy.min_rise:
            return None
        figures = (alert.baseline, seen.usual, episode.level, episode.line)
        return Detection("rise", emotion, sample.since, sample.since, sample, *figures)


class Negative(_OnEmotion):
    """The event has been negative all along, so it has no calm baseline to rise from."""

    least_depth = 0.15  # most of its posts show why

    def detect(self, found: Statistics) -> Iterator[tuple[int, Detection]]:
        whole, policies = found.whole, found.policies
        watched, limit = policies(_watched) & _NEGATIVE, policies(lambda p: p.negative_share)
        # Beyond chance means beyond two thirds of the limit; the limit itself is checked next.
        noise = np.sqrt(USUAL_DISPERSION * whole.variance[:, 0] + _DRIFT)
        sigmas = (angle(self._strength(whole.levels * watched)) - angle(limit * 2 / 3)) / noise
        enough = whole.posts >= policies(lambda p: p.min_posts)
        rows = np.flatnonzero(enough & (sigmas >= policies(lambda p: p.sigmas)))
        for totals in (whole, found.latest):
            rows = rows[self._strength(totals[rows].shares * watched[rows]) >= limit[rows]]

        leaders = (whole.levels[rows] * watched[rows]).argmax(axis=1)
        level = whole.levels[rows, leaders]
        line, usual = np.minimum(level, limit[rows]) / 2, found.before[rows].volume
        columns = (rows, leaders, whole.first[rows], usual, level, line)
        for sample, row, leader, since, *figures in zip(
            samples(found.latest[rows]), *(column.tolist() for column in columns), strict=True
        ):
            yield row, Detection("negative", leader, since, since, sample, 0.0, *figures)

    @staticmethod
    def _strength(negative: Floats) -> Floats:
        together: Floats = np.maximum(negative.sum(axis=1), negative.max(axis=1) / _ALONE)
        return together


class Surge:
    """Volume is a multiple of the usual."""

    subject: str | None = "volume"
    least_depth = 0.2

    def detect(self, found: Statistics) -> Iterator[tuple[int, Detection]]:
        judged, length, now, before = found.spans
        policies = found.policies[judged]
        least = policies(lambda p: p.surge_posts) * np.minimum(length, 2)
        needed = policies(lambda p: p.surge_factor) * before.volume
        passed = (now.posts >= least) & (now.volume >= needed) & (before.windows >= _SURGE_HISTORY)
        # A long span can hold a wave that has passed.
        passed &= found.latest.volume[judged] >= needed
        judged, _, now, before = found.spans.where(passed)
        leaders = now.shares.argmax(axis=1)
        baseline = before.shares[np.arange(len(judged)), leaders]
        columns = (judged, leaders, before.first, baseline, before.volume)
        for sample, row, leader, first, share, usual in zip(
            samples(now), *(column.tolist() for column in columns), strict=True
        ):
            yield row, Detection("surge", leader, sample.since, first, sample, share, usual, 0, 0)

    def is_over(self, episode: Episode, seen: Observation, policy: Policy) -> bool:
        complete = seen.complete
        if complete.since <= episode.start or complete.windows < RECENT:
            return False
        # A volume that has lasted for a whole baseline is the usual one now.
        lasted = episode.windows > policy.baseline_windows
        line = max(episode.usual, seen.usual * lasted) * math.sqrt(policy.surge_factor)
        return (
            max(complete.posts / complete.windows, seen.latest.posts / seen.latest.windows) < line
        )

    def resume(self, episode: Episode, seen: Observation, policy: Policy) -> Detection | None:
        return None


class NewStory:
    """A story has many posts at its very start, when there is no usual volume to surge from."""

    subject: str | None = "volume"
    least_depth = 0.0  # it is told by its own words and first posts

    def detect(self, found: Statistics) -> Iterator[tuple[int, Detection]]:
        judged, length, now, before = found.spans
        least = found.policies[judged](lambda p: p.story_posts)
        passed = found.in_story[judged] & (length <= _NEW) & (now.posts >= least)
        # Once it has had so many it is new no longer, so it fires once.
        judged, _, now, _ = found.spans.where(passed & (before.posts < least))
        columns = (judged.tolist(), now.shares.argmax(axis=1).tolist())
        for sample, row, leader in zip(samples(now), *columns, strict=True):
            yield row, Detection("story", leader, sample.since, sample.since, sample, 0, 0, 0, 0)

    def is_over(self, episode: Episode, seen: Observation, policy: Policy) -> bool:
        return episode.windows >= _NEW

    def resume(self, episode: Episode, seen: Observation, policy: Policy) -> Detection | None:
        return None


DETECTORS: dict[Kind, Detector] = {
    "rise": Rise(),
    "negative": Negative(),
    "story": NewStory(),
    "surge": Surge(),
}
