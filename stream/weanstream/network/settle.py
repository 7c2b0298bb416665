"""Iterating a contraction to its fixed point."""

from collections.abc import Callable

from weanstream.records import Vectors

_MAX_ITERATIONS = 200


def settle(
    step: Callable[[Vectors], Vectors], start: Vectors, tolerance: float
) -> tuple[Vectors, int]:
    """Apply `step` until no value moves by more than `tolerance`. Also counts the steps.

    >>> import numpy as np
    >>> settle(lambda v: v / 2 + 1, np.zeros(1), 0.01)
    (array([1.9921875]), 8)
    """
    current, iterations = start, 0
    while iterations < _MAX_ITERATIONS:
        previous, current = current, step(current)
        iterations += 1
        change = current - previous
        if max(change.max(initial=0), -change.min(initial=0)) <= tolerance:
            break
    return current, iterations
