"""Batches of posts in; records and state changes out. It does no I/O and reads no clock.

A post goes through `observe`, which needs no state, then `score`, which needs its events' word
emotions. Those come from `refresh`, over the rows that earlier `changes` put in the network.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from weanstream.fingerprint import Fingerprint
from weanstream.methods.adaptive import Adaptive
from weanstream.methods.model import Model, as_shares
from weanstream.network.edges import edges
from weanstream.network.graph import Graph
from weanstream.network.sampling import ranks, stable_hash
from weanstream.network.slices import LINKS
from weanstream.network.words import BASE_WORD, WordEmotions
from weanstream.pipeline import output
from weanstream.pipeline.assign import Assigner
from weanstream.pipeline.changes import Changes
from weanstream.records import EDGES, LABELS, OTHER_EVENT, PROBABILITIES, WORDS, Vectors
from weanstream.settings import Windows
from weanstream.watchlist import Watchlist

MAX_WORDS = 5_000
"""Word emotions kept for an event: its most used words'."""
MAX_EDGES = 60
_EDGE_WORDS = 40


@dataclass(frozen=True)
class Refreshed:
    words: pl.DataFrame
    edges: pl.DataFrame
    iterations: int


def _columns(vectors: Vectors, names: tuple[str, ...]) -> pl.DataFrame:
    return pl.DataFrame(vectors.astype(np.float32, copy=False), names, orient="row")


class Engine:
    def __init__(self, model: Model, windows: Windows, watchlist: Watchlist | None = None) -> None:
        self.model = model
        self.windows = windows
        self.watchlist = watchlist or Watchlist()
        self._assigner = Assigner(self.watchlist)

    def fingerprint(self, input_topic: str) -> Fingerprint:
        spans, model = self.windows, self.model
        return Fingerprint(
            spans.window, spans.network_window, model.method, model.name, input_topic, model.bundled
        )

    def observe(self, posts: pl.DataFrame) -> pl.DataFrame:
        """POSTS, with their events settled, their words, their evidence and their links."""
        readings, rows = self.model.reader.read_distinct(posts["text"])
        evidence = self.model.evidence(readings)
        updates_network = ~readings["spam"]
        if self.model.method == "paper":
            updates_network &= pl.Series(evidence[:, -1] == 0)
        found = readings.select("hashtags", "words", "spam", updates_network=updates_network)
        found = found.hstack(_columns(evidence, PROBABILITIES))
        found = found.hstack(_columns(self.model.links(evidence, readings), LINKS))[rows]
        authors = posts["author"]
        anonymous = authors.null_count() == len(authors)
        return posts.with_columns(
            *found.drop("hashtags"),
            events=self._assigner.events(posts, found["hashtags"]),
            rank=ranks(posts["id"]),
            account=pl.lit(0, pl.UInt32) if anonymous else stable_hash(authors.fill_null("")),
        )

    def score(
        self, observed: pl.DataFrame, emotions: WordEmotions, networks: pl.Series | None = None
    ) -> pl.DataFrame:
        """Add each post's vector and label. A post in several events gets the mean of its vectors.

        `networks` names the network of each post in each of its events; by default, the event's.
        """
        vectors = observed.select(PROBABILITIES).to_numpy(order="c")
        if self.model.uses_network and len(observed):
            counts = observed["events"].list.len().to_numpy()
            post = np.repeat(np.arange(len(observed)), counts)
            events, words = observed["events"].explode(), observed["words"].gather(post)
            features = emotions.features(events, words, networks)
            vectors = self.model.solver.combine(vectors[post], features)
            if len(post) > len(observed):
                firsts = np.cumsum(counts, dtype=np.intp) - counts
                vectors = np.add.reduceat(vectors, firsts) / counts[:, None].astype(np.float32)
        if self.model.method == "paper":
            # Here a post's vector is the network's word alone, so shares and alerts must use it.
            observed = observed.with_columns(*_columns(as_shares(vectors), PROBABILITIES))
        if self.model.probabilistic:
            rounded = output.round_shares(vectors).astype(np.float32)
        else:
            rounded = vectors.round(output.DECIMALS)
        label = pl.Series(LABELS).gather(rounded.argmax(axis=1))
        return observed.with_columns(*_columns(rounded, LABELS), label=label)

    def score_alone(self, posts: pl.DataFrame) -> pl.DataFrame:
        """Score POSTS as unrelated texts. Under `paper`, each is then a network of its own."""
        observed = self.observe(posts)
        if self.model.method != "paper":
            return self.score(observed, WordEmotions.of())
        observed = observed.with_columns(events=pl.lit([OTHER_EVENT]))
        networks = pl.int_range(len(observed), eager=True)
        rows = observed.with_columns(event=networks, stands_for=pl.lit(1, pl.Float32))
        return self.score(observed, self.solve(rows.filter("updates_network")), networks)

    def solve(self, rows: pl.DataFrame) -> WordEmotions:
        """The word emotions of the networks that these ROWS make, from a cold start."""
        # Under `paper` a lone word is part of Eq. 7. Otherwise it only echoes its own post.
        graph = Graph.of(rows, self.model.reader.thesaurus.table["word"] if self.extends else None)
        return WordEmotions.solved(graph, self.model.solver.solve(graph, WordEmotions.of()))

    def changes(self, scored: pl.DataFrame, now: int) -> Changes:
        return Changes.of(scored, self.windows, now)

    def refresh(self, rows: pl.DataFrame, stored: pl.DataFrame | None = None) -> Refreshed:
        """Propagate and refine the networks that these ROWS make, starting from stored WORDS."""
        graph = Graph.of(rows)
        solution = self.model.solver.solve(graph, WordEmotions.of(stored))
        weight = pl.when(pl.col("word") != BASE_WORD).then("posts").otherwise(float("inf"))
        most_used = weight.rank("ordinal", descending=True).over("event") <= MAX_WORDS
        strongest = pl.int_range(pl.len()).over("event") < MAX_EDGES
        return Refreshed(
            words=solution.table(graph).filter(most_used).cast(WORDS),
            edges=edges(graph, words=_EDGE_WORDS).filter(strongest),
            iterations=solution.iterations,
        )

    @property
    def extends(self) -> bool:
        return isinstance(self.model.solver, Adaptive)

    def extend(self, rows: pl.DataFrame, stored: pl.DataFrame) -> Refreshed:
        """Fold a few new ROWS into stored WORDS. Gives only their words, and no edges."""
        assert isinstance(self.model.solver, Adaptive)
        graph = Graph.of(rows)
        solution = self.model.solver.extend(graph, WordEmotions.of(stored))
        return Refreshed(solution.table(graph).cast(WORDS), EDGES.to_frame(), solution.iterations)

    def post_records(self, scored: pl.DataFrame) -> pl.DataFrame:
        return output.post_records(scored, self.model.name)

    def event_records(self, windows: pl.DataFrame) -> pl.DataFrame:
        return output.event_records(windows, self.windows.window, self.model.estimator)
