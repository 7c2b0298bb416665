"""From signs to records: one firing and one resolved record per episode, and no flapping.

Windows may be judged again, as they are on a stream whenever they grow. A subject's records only
move forward in time, so a second look never repeats one.
"""

import hashlib
import math
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from msgspec.structs import replace

from weanstream.alerts.record import Alert, iso
from weanstream.alerts.signs import RECENT, Look, Sign
from weanstream.alerts.state import AlertState, Episode
from weanstream.records import EMOTIONS
from weanstream.watchlist import Policy

_VOLUME = "volume"
_RETELL = 4  # baselines with no alert on an emotion, before a negative event is news again
_CALM_SIGMAS = 1.5


class Turn(NamedTuple):
    """A new record, so far without reasons, on the windows from `since` to `start`."""

    alert: Alert
    since: int
    start: int
    episode: Episode
    earliest: int = 0
    """Where a firing record's baseline begins."""


def memory(policy: Policy) -> int:
    """For how many windows a resolved alert can hold back another."""
    return max(_RETELL * policy.baseline_windows, policy.cooldown_windows)


class Episodes:
    """Moves one event's state on, in place."""

    def __init__(self, event: str, state: AlertState, policy: Policy, length: int) -> None:
        self._event, self._state, self._policy, self._length = event, state, policy, length

    def follow(self, looks: Iterable[Look]) -> Iterator[Turn]:
        for look in looks:
            if self._state.firing:
                yield from self.expire(look.start)
                yield from self._update(look)
            for sign in look.signs:
                subject = _VOLUME if sign.kind == "surge" else EMOTIONS[sign.emotion]
                if self._is_news(subject, sign, look.start):
                    yield self._fire(subject, sign, look)

    def deadline(self) -> float:
        """The time at which the first firing alert will have gone quiet."""
        return min(map(self._quiet_at, self._state.firing.values()), default=math.inf)

    def expire(self, time: int) -> Iterator[Turn]:
        """Resolve what has been quiet for too long by `time`."""
        for subject, episode in list(self._state.firing.items()):
            if (deadline := self._quiet_at(episode)) <= time:
                yield self._resolve(subject, deadline - self._length, "quiet")

    def _quiet_at(self, episode: Episode) -> int:
        return episode.seen + (self._policy.quiet_windows + 1) * self._length

    def _update(self, look: Look) -> Iterator[Turn]:
        for subject, episode in list(self._state.firing.items()):
            calm = look.start >= episode.seen and self._is_calm(episode, look)
            if calm or look.start > episode.seen:
                share = round(look.shares[EMOTIONS.index(episode.latest.emotion)], 4)
                episode.latest = replace(episode.latest, share=share, posts=look.posts)
                episode.seen = look.start
            if calm:
                yield self._resolve(subject, look.start, "calm")

    def _is_calm(self, episode: Episode, look: Look) -> bool:
        waited = (look.start - episode.start) // self._length
        if episode.latest.kind == "surge":
            usual = max(episode.latest.usual_posts, look.usual)
            return waited > RECENT and look.volume < usual * math.sqrt(self._policy.surge_factor)
        share = look.recent[EMOTIONS.index(episode.latest.emotion)]
        if waited < RECENT or look.recent_posts < self._policy.min_posts or share >= episode.line:
            return False
        # A few posts can dip under the line by chance.
        noise = math.sqrt(max(episode.level * (1 - episode.level), 0) / look.recent_posts)
        return episode.level - share >= _CALM_SIGMAS * noise

    def _is_news(self, subject: str, sign: Sign, start: int) -> bool:
        firing, ended = self._state.firing, self._state.ended
        if sign.kind != "negative":
            rested = start - self._policy.cooldown_windows * self._length
            return subject not in firing and ended.get(subject, -math.inf) < rested
        rested = start - memory(self._policy) * self._length
        return not any(e in firing or ended.get(e, -math.inf) >= rested for e in EMOTIONS)

    def _fire(self, subject: str, sign: Sign, look: Look) -> Turn:
        name = f"{self._event}\n{subject}\n{look.start}".encode()
        alert = Alert(
            id=hashlib.blake2b(name, digest_size=10).hexdigest(),
            event=self._event,
            kind=sign.kind,
            emotion=EMOTIONS[sign.emotion],
            state="firing",
            window_start=iso(look.start),
            window_end=iso(look.start + self._length),
            since=iso(sign.since),
            share=round(look.shares[sign.emotion], 4),
            baseline=round(sign.baseline, 4),
            posts=look.posts,
            usual_posts=round(look.usual, 1),
        )
        episode = Episode(alert, look.start, look.start, sign.level, sign.line)
        self._state.firing[subject] = episode
        earliest = sign.since - self._policy.baseline_windows * self._length
        return Turn(alert, sign.since, look.start, episode, earliest)

    def _resolve(self, subject: str, start: int, cause: Literal["calm", "quiet"]) -> Turn:
        episode = self._state.firing.pop(subject)
        self._state.ended[subject] = start
        alert = replace(
            episode.latest,
            state="resolved",
            cause=cause,
            window_start=iso(start),
            window_end=iso(start + self._length),
        )
        return Turn(alert, start, start, episode)
