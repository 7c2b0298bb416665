"""A worker's copy of the word emotions that its posts need."""

import polars as pl

from weanstream.network.words import WordEmotions
from weanstream.ports import StateView
from weanstream.records import WORDS

_MAX_WORDS = 100_000
"""Past this many, only the current batch's events are kept."""


class Vocabulary:
    def __init__(self, state: StateView) -> None:
        self._state = state
        self._versions: dict[str, str] = {}
        self._words = WORDS.to_frame()
        self._emotions = WordEmotions.of()

    def of(self, events: list[str]) -> WordEmotions:
        """Up to date for these events."""
        current = dict(zip(events, self._state.versions(events), strict=True))
        stale = [name for name in events if current[name] != self._versions.get(name, "")]
        if stale:
            fresh = self._state.words(stale)
            crowded = len(self._words) + len(self._versions) > _MAX_WORDS
            versions = current if crowded else self._versions | current
            self._versions = {name: version for name, version in versions.items() if version}
            kept = pl.col("event").is_in(list(self._versions.keys() - stale))
            self._words = pl.concat([self._words.filter(kept), fresh], rechunk=True)
            self._emotions = WordEmotions.of(self._words)
        return self._emotions
