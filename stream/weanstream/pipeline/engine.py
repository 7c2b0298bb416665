"""Batches of posts in; records and state changes out. It does no I/O and reads no clock.

`observe` runs the stages that need no state: read, assign and classify. `score` is the adapt
stage, and needs its events' word emotions. Those come from `refresh`, over the rows that earlier
`changes`, the aggregate stage, put in the network. `schemas` declares what passes between them.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from weanstream.fingerprint import Fingerprint
from weanstream.methods.model import Model
from weanstream.methods.protocol import Context, IncrementalSolver
from weanstream.methods.shares import as_shares
from weanstream.network.edges import edges
from weanstream.network.graph import Graph
from weanstream.network.sampling import ranks, stable_hash
from weanstream.network.words import BASE_WORD, WordEmotions
from weanstream.pipeline import output
from weanstream.pipeline.assign import Assigner
from weanstream.pipeline.changes import Changes
from weanstream.pipeline.neighbours import Neighbours
from weanstream.pipeline.schemas import ADAPTED, ASSIGNED, CLASSIFIED, READ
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


class Engine:
    def __init__(self, model: Model, windows: Windows, watchlist: Watchlist | None = None) -> None:
        self.model = model
        self.windows = windows
        self.watchlist = watchlist or Watchlist()
        self.assigner = Assigner(self.watchlist, windows.events == "hashtags")

    def fingerprint(self, input_topic: str) -> Fingerprint:
        spans, model = self.windows, self.model
        return Fingerprint(
            spans.window, spans.network_window, model.method, model.name, input_topic, model.bundled
        )

    def observe(self, posts: pl.DataFrame, read: pl.DataFrame | None = None) -> pl.DataFrame:
        """POSTS with the READ, ASSIGNED and CLASSIFIED columns. They may have been `read` ahead."""
        posts = posts.with_columns(*(self.read(posts) if read is None else read))
        return posts.with_columns(*self._assign(posts))

    def read(self, posts: pl.DataFrame) -> pl.DataFrame:
        """The READ and CLASSIFIED columns, from the `id`, `author` and `text` alone."""
        # A quarter of real posts are copies, so each distinct text is read and classified once.
        readings, rows = self.model.reader.read_distinct(posts["text"])
        return self._read(posts, readings, rows).hstack(self._classify(readings)[rows])

    def _read(self, posts: pl.DataFrame, readings: pl.DataFrame, rows: pl.Series) -> pl.DataFrame:
        authors = posts["author"]
        anonymous = authors.null_count() == len(authors)
        read = readings.select("hashtags", "words", "spam")[rows].with_columns(
            rank=ranks(posts["id"]),
            account=pl.lit(0, pl.UInt32) if anonymous else stable_hash(authors.fill_null("")),
        )
        return read.cast(READ)

    def _assign(self, posts: pl.DataFrame) -> pl.DataFrame:
        return pl.DataFrame([self.assigner.events(posts, posts["hashtags"])], ASSIGNED)

    def _classify(self, readings: pl.DataFrame) -> pl.DataFrame:
        probabilities, links, updates = self.model.scorer.classify(readings)
        columns = [*probabilities.T, *links.T, ~readings["spam"] & pl.Series(updates)]
        return pl.DataFrame(columns, CLASSIFIED, orient="col")

    def score(
        self,
        observed: pl.DataFrame,
        emotions: WordEmotions,
        neighbours: Neighbours | None = None,
        networks: pl.Series | None = None,
    ) -> pl.DataFrame:
        """Add the ADAPTED columns. A post in several events gets the mean of its vectors.

        `neighbours` carries each event's latest posts from one batch to the next. `networks` names
        the network of each post in each of its events; by default, the event's.
        """
        scorer = self.model.scorer
        vectors = observed.select(PROBABILITIES).to_numpy(order="c")
        if scorer.uses_network and len(observed):
            counts = observed["events"].list.len().to_numpy()
            post = np.repeat(np.arange(len(observed)), counts)
            events = observed["events"].explode()
            members = observed.select("time", "words", "updates_network")[post]
            shown = vectors[post] * members["updates_network"].to_numpy()[:, None]
            context = Context(
                emotions.features(events if networks is None else networks, members["words"]),
                (neighbours or Neighbours()).around(events, members["time"], shown),
            )
            vectors = scorer.adapt(vectors[post], context)
            if len(post) > len(observed):
                firsts = np.cumsum(counts, dtype=np.intp) - counts
                vectors = np.add.reduceat(vectors, firsts) / counts[:, None].astype(np.float32)
        return self._adapted(observed, vectors)

    def _adapted(self, observed: pl.DataFrame, vectors: Vectors) -> pl.DataFrame:
        scorer = self.model.scorer
        if scorer.network_alone:
            # Its emoticons were only links, so shares and alerts must use the network's reading.
            shown = pl.DataFrame(as_shares(vectors), PROBABILITIES, orient="row")
            observed = observed.with_columns(*shown)
        exact = scorer.probabilistic
        rounded = output.round_shares(vectors) if exact else vectors.round(output.DECIMALS)
        label = pl.Series(LABELS).gather(rounded.argmax(axis=1))
        return observed.with_columns(*pl.DataFrame([*rounded.T, label], ADAPTED, orient="col"))

    def score_alone(self, posts: pl.DataFrame) -> pl.DataFrame:
        """Score POSTS as unrelated texts. Where that takes a network, each is one of its own."""
        observed = self.observe(posts)
        if not self.model.scorer.network_alone:
            return self._adapted(observed, observed.select(PROBABILITIES).to_numpy(order="c"))
        observed = observed.with_columns(events=pl.lit([OTHER_EVENT]))
        networks = pl.int_range(len(observed), eager=True)
        rows = observed.with_columns(event=networks, stands_for=pl.lit(1, pl.Float32))
        return self.score(observed, self.solve(rows.filter("updates_network")), networks=networks)

    def solve(self, rows: pl.DataFrame) -> WordEmotions:
        """The word emotions of the networks that these ROWS make, from a cold start."""
        # Unless it is all that a post has, a lone word only echoes its own post.
        scorer, thesaurus = self.model.scorer, self.model.reader.thesaurus.table["word"]
        graph = Graph.of(rows, None if scorer.network_alone else thesaurus)
        return WordEmotions.solved(graph, scorer.solver.solve(graph, WordEmotions.of()))

    def changes(self, scored: pl.DataFrame, now: int) -> Changes:
        return Changes.of(scored, self.windows, now)

    def refresh(self, rows: pl.DataFrame, stored: pl.DataFrame | None = None) -> Refreshed:
        """Propagate and refine the networks that these ROWS make, starting from stored WORDS."""
        graph = Graph.of(rows)
        solution = self.model.scorer.solver.solve(graph, WordEmotions.of(stored))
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
        return isinstance(self.model.scorer.solver, IncrementalSolver)

    def extend(self, rows: pl.DataFrame, stored: pl.DataFrame) -> Refreshed:
        """Fold a few new ROWS into stored WORDS. Gives only their words, and no edges."""
        assert isinstance(self.model.scorer.solver, IncrementalSolver)
        graph = Graph.of(rows)
        solution = self.model.scorer.solver.extend(graph, WordEmotions.of(stored))
        return Refreshed(solution.table(graph).cast(WORDS), EDGES.to_frame(), solution.iterations)

    def post_records(self, scored: pl.DataFrame) -> pl.DataFrame:
        return output.post_records(scored, self.model.name)

    def event_records(self, windows: pl.DataFrame) -> pl.DataFrame:
        return output.event_records(windows, self.windows.window, self.model.estimator)
