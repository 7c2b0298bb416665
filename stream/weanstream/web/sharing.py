"""Lets viewers share an answer, so that the store's load does not grow with their number."""

import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from math import inf
from threading import Lock
from typing import Generic, TypeVar

FRESH = 0.5
"""Seconds for which an answer is given again."""
_DEAR, _REST = 0.02, 50

_Value = TypeVar("_Value")


@dataclass
class _Entry:
    lock: Lock = field(default_factory=Lock)
    answer: bytes = b""
    until: float = inf
    error: Exception | None = None


class SharedAnswers:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._lock = clock, Lock()
        self._entries: dict[Hashable, _Entry] = {}

    def get(self, question: Hashable, work: Callable[[], bytes]) -> bytes:
        """Those who ask while it is worked out wait for it. Only they share a failure."""
        with self._lock:
            now = self._clock()
            self._entries = {key: held for key, held in self._entries.items() if held.until > now}
            entry = self._entries.setdefault(question, _Entry())
        with entry.lock:
            if entry.until == inf:
                try:
                    entry.answer, entry.until = work(), self._clock() + FRESH
                except Exception as error:
                    entry.error, entry.until = error, -inf
        if entry.error:
            raise entry.error
        return entry.answer

    def forget(self) -> None:
        with self._lock:
            self._entries = {}


class Rationed(Generic[_Value]):
    """A value whose cost grows with the group. The dearer it was, the longer it is kept, so it
    never takes more than a small part of the time.
    """

    def __init__(self) -> None:
        self._lock, self._stale_at = Lock(), -inf
        self._value: _Value

    def get(self, work: Callable[[], _Value]) -> _Value:
        with self._lock:
            if time.monotonic() >= self._stale_at:
                began = time.thread_time()
                self._value = work()
                cost = time.thread_time() - began
                self._stale_at = time.monotonic() + _REST * cost if cost > _DEAR else -inf
            return self._value
