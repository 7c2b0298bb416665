"""Edge weights (Jiang et al., Eq. 2), computed from an event's rows."""

import numpy as np
import polars as pl
from scipy.sparse import triu

from weanstream.network.graph import Graph, Indexes, Matrix, among, weighted
from weanstream.records import EDGES, EMOTIONS, Vectors


def _edges_among(graph: Graph, nodes: Indexes) -> pl.DataFrame:
    holds, posts = among(graph.holds, nodes)
    held_by, lengths = holds.T.tocsr(), np.diff(holds.indptr)
    links = graph.links[:, : len(EMOTIONS)] * graph.rows["stands_for"].to_numpy()[:, None]

    def network(values: Vectors) -> Matrix:
        return (held_by @ weighted(holds, np.repeat(values[posts], lengths))).sorted_indices()

    pairs = triu(network(links.sum(axis=1)), k=1).tocoo()
    if not pairs.nnz:
        return EDGES.to_frame()
    weights = {
        emotion: network(column)[pairs.row, pairs.col]
        for emotion, column in zip(EMOTIONS, links.T, strict=True)
    }
    ends = pl.DataFrame(
        {
            "event": graph.events.gather(graph.node_event[nodes[pairs.row]]),
            "a": graph.words.gather(nodes[pairs.row]),
            "b": graph.words.gather(nodes[pairs.col]),
            **weights,
        }
    )
    ordered = ends.with_columns(a=pl.min_horizontal("a", "b"), b=pl.max_horizontal("a", "b"))
    return strongest_first(ordered.cast(EDGES))


def strongest_first(edges: pl.DataFrame) -> pl.DataFrame:
    return edges.sort(pl.sum_horizontal(EMOTIONS), "a", "b", descending=[True, False, False])


def edges(graph: Graph, words: int | None = None) -> pl.DataFrame:
    """EDGES, strongest first: all, or those among each event's most used `words`."""
    nodes = graph.words.to_frame("word").with_row_index("node")
    if words is not None:
        uses = np.bincount(graph.holds.indices, minlength=len(nodes))
        place = pl.col("uses").rank("ordinal", descending=True).over("event")
        nodes = nodes.with_columns(uses=uses, event=graph.node_event).filter(place <= words)
    return _edges_among(graph, nodes["node"].to_numpy())
