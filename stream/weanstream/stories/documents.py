"""Posts as the documents that are compared.

A thread is one document, its root's text, and so are the reposts that quote one text and a day's
copies of one text. So a thousand reposts weigh on a story's words no more than one post does.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csc_array, csr_array

from weanstream.records import floor_time
from weanstream.settings import DAY
from weanstream.stories.catalog import IDLE
from weanstream.stories.terms import Integers, term_matrix
from weanstream.text import markup
from weanstream.text.normalize import fold, masked_apply

MAX_CHARACTERS = 400
"""A longer text is known by its start."""
MAX_HASHTAGS = 10

_LAST_QUOTE = rf"(?s)^.*{markup.CHAIN}[^:：\s]{{0,30}} ?[:：]?"
_SHORTEST_QUOTE = 15
_FOLLOWERS = 5
_RETOLD_TERMS, _MOST_RETOLD = 8, 1_000
_NO_TERMS = r"\[[^\[\]\s]{1,8}\]|\x00"


def plain(texts: pl.Series) -> pl.Series:
    """Without names, links, boilerplate and emoticons."""
    return markup.without_markup(texts.str.to_lowercase()).str.replace_all(_NO_TERMS, " ")


def heads(posts: pl.DataFrame) -> pl.DataFrame:
    """The `text` and `time` that stand for each post: its root's, else what it quotes, else its
    own. `follows` says that the text is another's. A repost with a hashtag keeps its own.
    """
    text = posts["text"]
    found = posts.select("time", text=masked_apply(text, text.str.contains(markup.CHAIN), _quoted))
    follows = found["text"] != text
    if posts["root_id"].null_count() < len(posts):
        rows = posts.select(root_id="id", row=pl.row_index()).filter(
            found["text"].str.len_chars() > 1
        )
        roots = posts.select("root_id").join(rows, "root_id", "left", maintain_order="left")["row"]
        follows |= roots.is_not_null()
        found = found[roots.fill_null(pl.int_range(len(posts), dtype=pl.UInt32, eager=True))]
    return found.with_columns(follows=follows)


def _quoted(texts: pl.Series) -> pl.Series:
    quote = texts.str.replace(_LAST_QUOTE, "")
    tagged = texts.str.replace(markup.WHOLE_CHAIN, "").str.contains(markup.HASHTAG)
    return quote.zip_with((plain(quote).str.len_chars() >= _SHORTEST_QUOTE) & ~tagged, texts)


def distinct(texts: pl.DataFrame) -> tuple[pl.DataFrame, Integers]:
    """From `text` and `time`: each day's distinct ones with their `posts`, and which is each row's.

    They are in order of time and text, so nothing later depends on the order of the rows.
    """
    rows = texts.select("text", pl.col("time").fill_null(0), row=pl.row_index())
    grouped = rows.group_by("text", day=floor_time(pl.col("time"), DAY))
    found = grouped.agg(pl.min("time"), "row", posts=pl.len()).sort("time", "text")
    which = np.empty(len(texts), np.int64)
    which[found["row"].explode().drop_nulls()] = np.arange(len(found)).repeat(found["posts"])
    return found.select("text", "time", "posts"), which


@dataclass(frozen=True)
class Documents:
    table: pl.DataFrame
    """text, time, posts."""
    hashtags: pl.DataFrame
    """document (a row of the table), `written`, and `key`, which is that folded."""
    terms: Integers
    matrix: csr_array
    """A row for each document, and a column for each of the terms."""

    @classmethod
    def of(cls, table: pl.DataFrame) -> Self:
        text = table["text"]
        tags = markup.hashtags(text).list.head(MAX_HASHTAGS).to_frame("written")
        tagged = tags["written"].list.len() > 0
        bodies = masked_apply(text, tagged, lambda few: few.str.replace_all(markup.HASHTAG, " "))
        joined = tags["written"].list.join(" ").str.replace_all("\x00", " ", literal=True)
        terms, matrix = term_matrix(plain(bodies.str.head(MAX_CHARACTERS)), joined)
        flat = tags.with_row_index("document").filter(tagged).explode("written")
        flat = flat.with_columns(key=fold(flat["written"]))
        return cls(table, flat.unique(["document", "key"], maintain_order=True), terms, matrix)

    def without_retellings(self) -> tuple["Documents", Integers]:
        """With the threads that reword one text made one, and which document is each one's now.

        Otherwise a rumour that is posted five times would pass for five reports of one event.
        """
        rows = np.flatnonzero((self.lengths >= _RETOLD_TERMS) & self.followed)
        rows = rows[np.argsort(-self.posts[rows], kind="stable")[:_MOST_RETOLD]]
        shared = (self.presence[rows] @ self.presence[rows].T).tocoo()
        one, other = rows[shared.row], rows[shared.col]
        shorter = np.minimum(self.lengths[one], self.lengths[other])
        same = 2 * shared.data >= shorter + _RETOLD_TERMS / 2
        same &= abs(self.times[one] - self.times[other]) <= IDLE
        first = np.arange(len(self))
        if same.sum() == len(rows):
            return self, first
        from scipy.sparse.csgraph import connected_components  # it loads all of scipy.linalg

        links = csr_array((same[same], (one[same], other[same])), (len(self), len(self)))
        _, kept, which = np.unique(connected_components(links)[1], True, True)
        table = self.table[kept].with_columns(posts=np.bincount(which, self.posts).astype(int))
        tags = self.hashtags.with_columns(document=pl.Series(which[self.hashtags["document"]]))
        tags = tags.cast(self.hashtags.schema).unique(["document", "key"], maintain_order=True)
        return Documents(table, tags, self.terms, self.matrix[kept]), which

    def __len__(self) -> int:
        return len(self.table)

    @cached_property
    def times(self) -> Integers:
        return self.table["time"].to_numpy()

    @cached_property
    def posts(self) -> Integers:
        return self.table["posts"].to_numpy().astype(np.int64)

    @cached_property
    def followed(self) -> NDArray[np.bool_]:
        """Whether each is a thread, or has been copied as if it were."""
        return self.posts >= _FOLLOWERS

    @cached_property
    def lengths(self) -> Integers:
        return np.diff(self.matrix.indptr).astype(np.int64)

    @cached_property
    def presence(self) -> csr_array:
        """The matrix, with 1 for every term that a document has."""
        matrix = self.matrix
        return csr_array((np.ones_like(matrix.data), matrix.indices, matrix.indptr), matrix.shape)

    @cached_property
    def by_term(self) -> csc_array:
        """`presence`, for products that use few of its columns."""
        return self.presence.tocsc()
