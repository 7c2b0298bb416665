"""Iterating word emotions to a fixed point, and Jiang et al.'s Algorithm 1."""

from collections.abc import Callable

import numpy as np

from weanstream.records import Vectors

Step = Callable[[Vectors], Vectors]

MAX_ITERATIONS = 200
_TOLERANCE = 1e-4
_SPARK = 0.05


def settle(step: Step, start: Vectors, tolerance: float) -> tuple[Vectors, int]:
    """Apply `step` until no value moves by more than `tolerance`. Also counts the steps."""
    current, iterations = start, 0
    while iterations < MAX_ITERATIONS:
        previous, current = current, step(current)
        iterations += 1
        change = current - previous
        if max(change.max(initial=0), -change.min(initial=0)) <= tolerance:
            break
    return current, iterations


def propagate(spread: Step, epsilon: Vectors, start: Vectors) -> tuple[Vectors, int]:
    """Algorithm 1: `V ← f(V·W/ε)`, where `f(x) = (1 − e⁻ˣ)/(1 + e⁻ˣ) = tanh(x/2)` (Eq. 3 to 6).

    The map is monotone and concave, so every positive start reaches the same limit. Zero is a
    fixed point too, which is why a warm start is first lifted off it.

    >>> weights = np.array([[0, 4], [4, 0]], np.float32)
    >>> values, _ = propagate(lambda v: weights @ v, np.float32(1), np.zeros(2, np.float32))
    >>> values.round(2)
    array([0.96, 0.96], dtype=float32)
    """
    scale = 0.5 / epsilon
    return settle(
        lambda values: np.tanh(spread(values) * scale), np.maximum(start, _SPARK), _TOLERANCE
    )
