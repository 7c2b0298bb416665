"""A monitor that only remembers."""

from collections import defaultdict


class MemoryMonitor:
    def __init__(self) -> None:
        self.figures: defaultdict[str, float] = defaultdict(float)
        """Each counter's total, and the last value of everything else."""

    def count(self, name: str, amount: float = 1) -> None:
        self.figures[name] += amount

    def level(self, name: str, value: float) -> None:
        self.figures[name] = value

    observe = level
