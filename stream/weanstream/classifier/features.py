"""What the prior measures of a text. Its scores are these features times its weights."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from weanstream.classifier.grammar import CUES, Parse
from weanstream.classifier.passages import Indexes, Passages
from weanstream.classifier.trie import Trie
from weanstream.network.graph import Matrix
from weanstream.records import EMOTIONS, Vectors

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


def longest_ngrams(ngrams: Trie, passages: Passages) -> Matrix:
    """A row for each passage and an entry for each position: the longest n-gram that starts there.

    Times `ngrams.prefixes`, it counts every n-gram.
    """
    everywhere = np.arange(len(passages.codes))
    lengths = passages.lengths
    emphasis = _OPENING.take(everywhere - passages.bounds[:-1].repeat(lengths), mode="clip")
    emphasis += _CLOSING.take(passages.bounds[1:].repeat(lengths) - everywhere, mode="clip")
    emphasis /= np.sqrt(lengths + 4, dtype=np.float32).repeat(lengths)
    entries = (emphasis, ngrams.longest(passages.codes), passages.bounds)
    return sparse.csr_array(entries, shape=(len(passages), len(ngrams)))


def emoticon_entries(known: pl.Enum, names: pl.Series) -> Entries:
    """Each list's known emoticons, once. [微笑] means more than its six values in the table say."""
    rows = np.arange(len(names)).repeat(names.list.len().to_numpy())
    columns = names.explode().drop_nulls().cast(known, strict=False).to_physical()
    places = columns.is_not_null().to_numpy().nonzero()[0]
    found = columns.drop_nulls().to_numpy().astype(np.int64)
    # In order of column, so that a row is summed in the same order in any batch.
    _, firsts = np.unique(found << 32 | rows[places], return_index=True)
    places = places[firsts]
    return Entries(rows[places], found[firsts], np.full(len(places), _EMOTICON), places)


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
