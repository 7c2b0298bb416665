"""The main things that people say: clusters in the network of words that posts with feeling use.

A node is a word together with its post's tone, so that hoping he plays and raging that he did not
are apart. A viewpoint grows from the most telling node that earlier ones have left, and takes the
nodes that keep the same company. A post holds one viewpoint at most.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from weanstream.briefing.findings import Mix, Quote, Viewpoint, first_rows
from weanstream.briefing.speech import quote
from weanstream.briefing.terms import keyness, word
from weanstream.records import EMOTIONS
from weanstream.text.reader import TextReader

MOST_VIEWPOINTS = 12

_NODES = 600
_FEWEST_POSTS = 4
_LEAST_FEELING = 0.5
_WORDS = 6
_RELATED = 0.25
_QUOTES = 3
_WARM, _COLD = EMOTIONS[:2], EMOTIONS[2:]

Floats = NDArray[np.float64]


def find_viewpoints(
    posts: pl.DataFrame, terms: pl.DataFrame, reader: TextReader
) -> list[Viewpoint]:
    """From posts with `speech` and `clarity`, and their terms. The most held come first."""
    purity = _purity(posts, terms)
    warm = pl.sum_horizontal(_WARM) > pl.sum_horizontal(_COLD)
    felt = pl.sum_horizontal(EMOTIONS) >= _LEAST_FEELING
    posts = posts.filter(felt).with_columns(warm=warm).with_row_index("post")
    uses = terms.join(posts.select("row", "post", "warm", "copies"), on="row").sort("post", "term")
    # Copies of one text speak once, and a long post spreads its one voice over its words.
    uses = uses.with_columns(
        voice=1 / pl.col("copies") / (pl.len().over("post") / 4).clip(1) ** 0.5
    )
    nodes = uses.group_by("term", "warm").agg(
        pl.col("is_name").any(), posts=(1 / pl.col("copies")).sum(), voice=pl.col("voice").sum()
    )
    nodes = nodes.filter(pl.col("posts") >= _FEWEST_POSTS - 1)
    nodes = nodes.sort("voice", "term", "warm", descending=True).head(_NODES).with_row_index("node")
    if nodes.is_empty():
        return []
    uses = uses.join(
        nodes.select("term", "warm", "node"), on=["term", "warm"], maintain_order="left"
    )
    places = (np.asarray(uses["post"], np.int64), np.asarray(uses["node"], np.int64))
    voices = sparse.coo_array((uses["voice"].to_numpy(), places), (len(posts), len(nodes))).tocsc()
    nodes = nodes.join(purity, on=["term", "warm"], maintain_order="left")
    key = keyness(nodes, len(uses), reader).clip(0, 4)
    telling = (key * nodes["purity"] ** 3 * ~nodes["is_name"]).to_numpy()
    related = _relatedness(voices, nodes["term"].to_list())
    clusters = _clusters(voices, telling, related, nodes["warm"].to_numpy())
    if not clusters:
        return []
    support = np.column_stack(
        [voices[:, np.array(cluster)] @ telling[cluster] for cluster in clusters]
    )
    found = []
    for at, cluster in enumerate(clusters):
        held = (support.argmax(axis=1) == at) & (support[:, at] > 0)
        if held.sum() >= _FEWEST_POSTS:
            own = uses.filter(pl.col("node").is_in(cluster), pl.Series(held).gather(uses["post"]))
            holders = posts.with_columns(typical=_typicality(voices, held)).filter(held)
            found.append(_viewpoint(holders, own))
    return sorted(found, key=lambda viewpoint: -viewpoint.mix.posts)


def _purity(posts: pl.DataFrame, terms: pl.DataFrame) -> pl.DataFrame:
    """The share of each term's leading emotion of either tone, among all posts that use it.

    A word that only gives the subject is as common in news and in the other tone, so it has little.
    """
    uses = terms.join(posts.select("row", "copies", *EMOTIONS), on="row")
    voice = 1 / pl.col("copies")
    shares = uses.group_by("term").agg((pl.col(EMOTIONS) * voice).sum() / (voice.sum() + 2))
    return pl.concat(
        shares.select("term", warm=warm, purity=pl.max_horizontal(emotions).round(6))
        for warm, emotions in ((True, _WARM), (False, _COLD))
    )


def _relatedness(voices: sparse.csc_array, terms: list[str]) -> Floats:
    """Two nodes are related if they come together, or have the same neighbours."""
    root = voices.sqrt()
    together = (root.T @ root).toarray()
    alone = together.diagonal().copy()
    direct = together / np.sqrt(np.outer(alone, alone))
    expected = np.outer(together.sum(axis=0), together.sum(axis=0)) / together.sum()
    company = np.log(np.maximum(together / (expected + 0.3), 1))
    np.fill_diagonal(company, company.max(axis=1, where=~np.eye(len(terms), dtype=bool), initial=0))
    company /= np.maximum(np.linalg.norm(company, axis=1, keepdims=True), 1e-9)
    letters = [set(term) - set("不人") for term in terms]
    akin = np.array([[bool(a & b) for b in letters] for a in letters])
    # Words that share a character, as 退钱 and 退票 do, are often one word to the reader.
    return np.asarray(np.maximum(direct, company @ company.T * 0.7) * np.where(akin, 1.6, 1))


def _clusters(
    voices: sparse.csc_array, telling: Floats, related: Floats, warm: NDArray[np.bool_]
) -> list[list[int]]:
    free, found = np.ones(voices.shape[0], bool), list[list[int]]()
    while len(found) < MOST_VIEWPOINTS:
        cluster = _next_cluster(voices.T @ free * telling, related, warm)
        if not cluster:
            break
        free &= voices[:, np.array(cluster)].sum(axis=1) == 0
        found.append(cluster)
    return found


def _next_cluster(worth: Floats, related: Floats, warm: NDArray[np.bool_]) -> list[int]:
    joins = np.where((related >= _RELATED) & (warm[:, None] == warm) & (worth > 0), related, 0)
    np.fill_diagonal(joins, 0)
    gains = joins.clip(max=1) * np.minimum(worth, worth[:, None])
    others = np.argsort(-gains, axis=1, kind="stable")[:, : _WORDS - 1]
    seed = int(np.argmax(worth + np.take_along_axis(gains, others, axis=1).sum(axis=1)))
    return [seed, *(int(node) for node in others[seed] if gains[seed, node])] * bool(worth[seed])


def _typicality(voices: sparse.csc_array, held: NDArray[np.bool_]) -> Floats:
    """How much of each post is words that this viewpoint's posts use more than others do."""
    inside = voices.T @ held
    lift = inside / inside.sum() * np.log(np.maximum(inside / held.mean() / voices.sum(axis=0), 1))
    return np.asarray(voices @ np.sqrt(lift))


def _viewpoint(posts: pl.DataFrame, uses: pl.DataFrame) -> Viewpoint:
    mix = Mix.of(posts)
    words = [
        word(term, posts.join(rows, on="row", how="semi"))
        for (term,), rows in uses.group_by("term", maintain_order=True)
    ]
    words.sort(key=lambda found: -found.posts)
    merit = pl.col("typical") * pl.col("clarity") ** 2 * pl.col(mix.ranked[0])
    posts = posts.sort(-merit, "row")
    quotes: list[Quote] = []
    for row, text in posts.select("row", "text").head(10 * _QUOTES).iter_rows():
        found = quote(row, text, [each.text for each in words])
        if len(quotes) < _QUOTES and not any(found.echoes(other.text) for other in quotes):
            quotes.append(found)
    return Viewpoint(words, mix, quotes, first_rows(posts))
