"""Everything that training learns, and its file."""

import zipfile
import zlib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from weanstream.errors import InputError
from weanstream.records import LABELS, Vectors
from weanstream.scoring.prior.classifier import Convolution, Ngrams
from weanstream.scoring.prior.grammar import Grammar, Parse
from weanstream.scoring.prior.passages import Passages
from weanstream.scoring.prior.trie import Trie

FILE = "prior.npz"
_FORMAT = 1


def signals(parse: Parse, emoticons: Vectors) -> Vectors:
    """Cue and emoticon sums. The root makes a second sign of one emotion count for less."""
    return np.sqrt(np.hstack([parse.cues, emoticons]), dtype=np.float32)


@dataclass(frozen=True)
class Weights:
    grammar: Grammar
    ngrams: Ngrams
    convolution: Convolution
    signals: Vectors
    """Label, signal."""
    bias: Vectors

    def scores(self, passages: Passages, measured: Vectors) -> Vectors:
        """Log-odds of each label, from parsed passages and their `signals`."""
        scores: Vectors = np.einsum("ps,ls->pl", measured, self.signals)
        scores += self.ngrams.scores(passages)
        scores += self.convolution.scores(passages)
        return scores + self.bias

    def scaled(self, factor: float) -> "Weights":
        """Weights whose every score is `factor` times as large."""
        return Weights(
            self.grammar,
            replace(self.ngrams, weights=self.ngrams.weights * factor),
            replace(self.convolution, weights=self.convolution.weights * factor),
            self.signals * factor,
            self.bias * factor,
        )

    def save(self, folder: Path) -> None:
        np.savez(
            folder / FILE,
            format=_FORMAT,
            labels=LABELS,
            grammar_edges=self.grammar.words.edges,
            roles=self.grammar.roles,
            emotions=self.grammar.emotions,
            ngram_edges=self.ngrams.trie.edges,
            ngram_weights=self.ngrams.weights.astype(np.float16),
            characters=self.convolution.characters.astype(np.uint16),
            tables=self.convolution.tables.astype(np.int8),
            thresholds=self.convolution.thresholds,
            filter_weights=self.convolution.weights,
            signals=self.signals,
            bias=self.bias,
        )

    @classmethod
    def load(cls, folder: Path) -> tuple["Weights", str]:
        """The weights, and a checksum of them."""
        path = folder / FILE
        try:
            with path.open("rb") as file, np.lib.npyio.NpzFile(file) as stored:
                if stored["format"] != _FORMAT or tuple(stored["labels"]) != LABELS:
                    raise InputError(f"{path} is in another format; train the model again")
                weights = cls(
                    Grammar(Trie(stored["grammar_edges"]), stored["roles"], stored["emotions"]),
                    Ngrams(Trie(stored["ngram_edges"]), stored["ngram_weights"].astype(np.float32)),
                    Convolution(
                        stored["characters"].astype(np.int64),
                        stored["tables"].astype(np.int16),
                        stored["thresholds"],
                        stored["filter_weights"],
                    ),
                    stored["signals"],
                    stored["bias"],
                )
                assert stored.zip is not None
                checksums = np.array([part.CRC for part in stored.zip.infolist()], "<u4")
        except (OSError, KeyError, ValueError, IndexError, zipfile.BadZipFile) as error:
            raise InputError(f"cannot read the model {path}: {error}") from error
        return weights, f"{zlib.crc32(checksums.tobytes()):08x}"
