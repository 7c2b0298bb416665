"""What the pipeline asks of a method. Nothing outside this package knows which one it has."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
import polars as pl
from numpy.typing import NDArray

from weanstream.network.graph import Graph
from weanstream.network.words import NetworkFeatures, Solution, WordEmotions
from weanstream.records import Vectors


class Classified(NamedTuple):
    """What some texts show by themselves: a row for each."""

    probabilities: Vectors
    links: Vectors
    """What each adds to the edges between its words."""
    updates_network: NDArray[np.bool_]


@dataclass(frozen=True)
class Context:
    """What surrounds some posts in their events: a row for each."""

    network: NetworkFeatures
    neighbours: Vectors
    """The summed probabilities of the posts just before and after it."""


class Solver(Protocol):
    def solve(self, graph: Graph, warm: WordEmotions) -> Solution: ...


@runtime_checkable
class IncrementalSolver(Solver, Protocol):
    def extend(self, graph: Graph, stored: WordEmotions) -> Solution:
        """The words of some new posts, with all that earlier posts told them held as it is."""


class Method(Protocol):
    @property
    def solver(self) -> Solver: ...

    @property
    def probabilistic(self) -> bool:
        """Whether a post's vector sums to 1."""

    @property
    def uses_network(self) -> bool:
        """Whether `adapt` changes anything."""

    @property
    def network_alone(self) -> bool:
        """Whether a post has no emotion but what its network gives it."""

    def classify(self, readings: pl.DataFrame) -> Classified: ...

    def adapt(self, probabilities: Vectors, context: Context) -> Vectors:
        """Each post's vector in its event."""

    def contributions(self, readings: pl.DataFrame) -> pl.DataFrame:
        """What each word adds to each label, before any network: row, word, LABELS."""
