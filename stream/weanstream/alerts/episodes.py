"""From detections to records: one firing and one resolved record per episode, and no flapping.

Windows may be judged again, as they are on a stream whenever they grow. A subject's records only
move forward in time, so judging again never repeats one. Only posts move time on: no clock is read.
"""

import hashlib
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
from msgspec.structs import replace

from weanstream.alerts.kinds import DETECTORS, Detection, Observation
from weanstream.alerts.record import Alert, iso
from weanstream.alerts.state import AlertState, Episode
from weanstream.alerts.timeline import Integers
from weanstream.records import EMOTIONS
from weanstream.settings import DAY
from weanstream.watchlist import Policy

_MEMORY = 4  # baselines
_STRAY = 365 * DAY  # a window this far beyond an alert is a wrong date, and proves no silence
_MOST_ACTIVE = 500_000  # windows


class Transition(NamedTuple):
    """A new record, so far without reasons, on the window at `start`."""

    alert: Alert
    start: int
    episode: Episode
    detection: Detection | None = None
    """What fired it."""


def memory(policy: Policy) -> int:
    """For how many windows an alert bears on the next, or outlasts a feed with no posts at all."""
    return max(_MEMORY * policy.baseline_windows, policy.cooldown_windows, policy.quiet_windows)


@dataclass(frozen=True)
class Activity:
    """The windows in which the feed had posts, of any event.

    An event is silent only in those. In the others, the crawler or the broker may have been down.
    """

    starts: Integers = field(default_factory=lambda: np.zeros(0, dtype=np.int64))

    def including(self, starts: Integers) -> "Activity":
        """Itself, if it has them all."""
        new = np.unique(starts)
        places = self.starts.searchsorted(new)
        unknown = places == self.starts.searchsorted(new, side="right")
        if not unknown.any():
            return self
        return Activity(np.insert(self.starts, places[unknown], new[unknown])[-_MOST_ACTIVE:])

    def after(self, start: int, limit: int) -> list[int]:
        first = self.starts.searchsorted(start, side="right")
        return list(self.starts[first : first + limit].tolist())


class Episodes:
    """Moves one event's state on, in place."""

    def __init__(
        self, event: str, state: AlertState, policy: Policy, length: int, activity: Activity
    ) -> None:
        self._event, self._state, self._policy, self._length = event, state, policy, length
        self._activity, self._memory = activity, memory(policy) * length

    def follow(self, observations: Iterable[Observation], end: float) -> Iterator[Transition]:
        """Take in the event's windows, and the feed's silences, that start before `end`."""
        state = self._state
        for seen in observations:
            if seen.start >= end:
                break
            if state.firing:
                yield from self._lapse(seen.start)
                yield from self._update(seen)
            for detection in (*self._resumed(seen), *seen.detections):
                subject = DETECTORS[detection.kind].subject or EMOTIONS[detection.emotion]
                if self._is_news(subject, detection, seen.start):
                    yield self._fire(subject, detection, seen.start)
        yield from self._lapse(end - 1)

    def _lapse(self, time: float) -> Iterator[Transition]:
        """Resolve what has been silent for too long by the window at `time`."""
        windows = self._policy.quiet_windows
        for subject, episode in list(self._state.firing.items()):
            last = episode.seen + windows * self._length
            if time <= last:
                continue
            later = self._activity.after(episode.seen, windows + 1)
            silent = [start - episode.seen for start in later if start <= time]
            too_old = any(self._memory < age <= _STRAY for age in silent)
            if too_old or len(silent) > windows:
                self._state.lapsed[subject] = episode
                yield self._resolve(subject, last, "quiet")

    def _update(self, seen: Observation) -> Iterator[Transition]:
        for subject, episode in list(self._state.firing.items()):
            if seen.start < episode.seen:
                continue
            alert, sample = episode.latest, seen.latest
            over = DETECTORS[alert.kind].is_over(episode, seen, self._policy)
            if over or seen.start > episode.seen:
                episode.windows += seen.start > episode.seen
                episode.seen = seen.start
                episode.latest = replace(
                    alert,
                    share=round(sample.shares[EMOTIONS.index(alert.emotion)], 4),
                    posts=sample.posts,
                    usual_posts=round(episode.usual * sample.windows, 1),
                )
            if over:
                yield self._resolve(subject, seen.start, "calm")

    def _resumed(self, seen: Observation) -> Iterator[Detection]:
        for subject, episode in list(self._state.lapsed.items()):
            detector = DETECTORS[episode.latest.kind]
            if seen.latest.since <= episode.seen:
                continue
            if seen.start > episode.seen + self._memory or detector.is_over(
                episode, seen, self._policy
            ):
                del self._state.lapsed[subject]
            elif detection := detector.resume(episode, seen, self._policy):
                yield detection

    def _is_news(self, subject: str, detection: Detection, start: int) -> bool:
        firing, ended, lapsed = self._state.firing, self._state.ended, self._state.lapsed
        if detection.kind == "negative":
            # It only says that things are bad, which any recent alert on an emotion has said.
            if any(emotion in firing for emotion in EMOTIONS):
                return False
            last = max(EMOTIONS, key=lambda emotion: ended.get(emotion, -math.inf))
            if last in lapsed:
                return detection.sample.since > lapsed[last].seen
            return ended.get(last, -math.inf) < start - self._memory
        if subject in lapsed:
            return detection.since > lapsed[subject].seen
        rested = min(start - self._policy.cooldown_windows * self._length, detection.since)
        return subject not in firing and ended.get(subject, -math.inf) < rested

    def _fire(self, subject: str, detection: Detection, start: int) -> Transition:
        name, sample = f"{self._event}\n{subject}\n{start}".encode(), detection.sample
        alert = Alert(
            id=hashlib.blake2b(name, digest_size=10).hexdigest(),
            event=self._event,
            kind=detection.kind,
            emotion=EMOTIONS[detection.emotion],
            state="firing",
            window_start=iso(start),
            window_end=iso(start + self._length),
            since=iso(detection.since),
            share=round(sample.shares[detection.emotion], 4),
            baseline=round(detection.baseline, 4),
            posts=sample.posts,
            usual_posts=round(detection.usual * sample.windows, 1),
        )
        episode = Episode(alert, start, start, detection.level, detection.line, detection.usual)
        self._state.firing[subject] = episode
        self._state.lapsed.pop(subject, None)
        return Transition(alert, start, episode, detection)

    def _resolve(self, subject: str, start: int, cause: Literal["calm", "quiet"]) -> Transition:
        episode = self._state.firing.pop(subject)
        self._state.ended[subject] = start
        alert = replace(
            episode.latest,
            state="resolved",
            cause=cause,
            window_start=iso(start),
            window_end=iso(start + self._length),
        )
        return Transition(alert, start, episode)
