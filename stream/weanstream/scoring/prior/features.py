"""What the prior measures of a text. Its scores are these features times its weights."""

from dataclasses import dataclass
from itertools import islice

import numpy as np
import polars as pl
from scipy import sparse

from weanstream.records import EMOTIONS, Vectors
from weanstream.scoring.prior.grammar import CUES, Parse
from weanstream.scoring.prior.passages import Indexes, Passages
from weanstream.scoring.prior.trie import Trie

LONGEST_NGRAM = 3
SUMS = CUES + len(EMOTIONS)
SIGNALS = 2 * SUMS + 2

# People open with their feeling or, more often, close with it.
_OPENING = (0.75 + 0.25 * np.exp(-np.arange(64) / 6)).astype(np.float32)
_CLOSING = (0.66 * np.exp(-np.arange(128) / 10)).astype(np.float32)
_EMOTICON = np.float32(0.3)
"""About what an n-gram counts for in a short post, so that one penalty suits both."""


@dataclass(frozen=True)
class Entries:
    """Sparse features: a value for each row and column that has one."""

    rows: Indexes
    columns: Indexes
    values: Vectors
    places: Indexes
    """Where in the batch each was found."""

    def matrix(self, rows: int, columns: int) -> "sparse.coo_array[np.float32, tuple[int, int]]":
        return sparse.coo_array((self.values, (self.rows, self.columns)), shape=(rows, columns))


def ngram_entries(ngrams: Trie, passages: Passages) -> Entries:
    """Each known character n-gram of each passage, at the place where it last starts."""
    everywhere = np.arange(len(passages.codes))
    found = [(everywhere, ngrams.initials.take(passages.codes))]
    found += islice(ngrams.walk(passages.codes), LONGEST_NGRAM - 1)
    keys = np.concatenate([nodes << 32 | starts for starts, nodes in found])
    nodes, rows, starts = _last_in_row(keys.compress(keys >= 1 << 32), passages.rows)

    lengths = passages.lengths
    emphasis = _OPENING.take(everywhere - passages.bounds[:-1].repeat(lengths), mode="clip")
    emphasis += _CLOSING.take(passages.bounds[1:].repeat(lengths) - everywhere, mode="clip")
    emphasis /= np.sqrt(lengths + 4, dtype=np.float32).repeat(lengths)
    return Entries(rows, nodes, emphasis.take(starts), starts)


def emoticon_entries(known: pl.Enum, names: pl.Series) -> Entries:
    """Each known emoticon of each list. [微笑] means more than its six values in the table say."""
    rows = np.arange(len(names)).repeat(names.list.len().to_numpy())
    columns = names.explode().drop_nulls().cast(known, strict=False).to_physical()
    places = columns.is_not_null().to_numpy().nonzero()[0]
    keys = columns.drop_nulls().to_numpy().astype(np.int64) << 32 | places
    found, rows, places = _last_in_row(keys, rows)
    return Entries(rows, found, np.full(len(rows), _EMOTICON), places)


def signals(parse: Parse, emoticon_sums: Vectors) -> Vectors:
    """Sums of cues and of emoticons by emotion, which let unseen ones count too.

    The root makes a second sign of one emotion count for less than the first. Each sum
    comes again times the passage's brevity, since one word decides more of a short text.
    """
    roots = np.sqrt(np.hstack([parse.cues, emoticon_sums]), dtype=np.float32)
    short = brevity(parse.passages)
    return np.hstack([roots, roots * short, short, short * short])


def brevity(passages: Passages) -> Vectors:
    """A column that falls from 1 towards 0 as a passage grows."""
    return np.divide(12, passages.lengths[:, None] + 12, dtype=np.float32)


def _last_in_row(keys: Indexes, rows: Indexes) -> tuple[Indexes, Indexes, Indexes]:
    """Columns, rows and places from keys of column << 32 | place, with no column twice in a row.

    They come in order of column, so a row is summed in the same order in any batch.
    """
    keys.sort()
    columns, places = keys >> 32, keys & 0xFFFFFFFF
    rows = rows.take(places)
    is_last = np.ones(len(keys), np.bool_)
    is_last[:-1] = (columns[:-1] != columns[1:]) | (rows[:-1] != rows[1:])
    last = is_last.nonzero()[0]
    return columns.take(last), rows.take(last), places.take(last)
