"""Cutting cleaned text into words."""

import re
import threading
from collections.abc import Iterable
from itertools import product
from typing import cast

import polars as pl
import rjieba

from weanstream.text import grammar
from weanstream.text.bundled import bundled_models
from weanstream.text.lexicon import Lexicon
from weanstream.text.memo import Memo
from weanstream.text.normalize import HAN

END = "\n"
"""The token between two texts. Cleaned text holds none, and no tab."""

_RUN = re.compile(f"(?s:.{{0,8000}})[^{END}]*{END}")
"""Texts for one cut. More would push their tokens out of the processor's cache."""
_EMOTION_WORD_FREQUENCY = 800
"""jieba counted its words in news, where feelings are rare: it would cut 真心塞 as 真心, 塞."""
_HAS_HAN = re.compile(f"[{HAN}]")
_lock = threading.Lock()
_shared: list["Segmenter"] = []


class Segmenter:
    """jieba's dictionary, plus emotion words that must come out whole.

    jieba's hidden Markov model is off. It ties particles and adverbs to unknown words, so one
    piece of slang would come out in many forms; `nodes` finds unknown words instead.
    """

    def __init__(self, jieba: rjieba.Jieba, words: Iterable[str]) -> None:
        self.jieba = jieba
        self.words = frozenset(words)
        # Latin words are whole already, and as entries they would cut longer ones apart.
        for word in sorted(filter(_HAS_HAN.search, self.words), key=lambda word: (len(word), word)):
            jieba.add_word(word, max(jieba.suggest_freq(word), _EMOTION_WORD_FREQUENCY), None)
        self._parted = Memo(lambda token: "".join(f"{part}\t" for part in self.parts(token)))

    def rewrite(self, texts: pl.Series, memo: Memo) -> pl.Series:
        """Each text with its tokens put through `memo`, which must keep END.

        A call for many texts costs half as much as a call for each.
        """
        if texts.is_empty():
            return texts
        joined = texts.str.join(END).item() + END
        cuts = ["\t".join(self.jieba.cut(run, False)) for run in _RUN.findall(joined)]
        pieces = memo.of(pl.Series(cuts).str.split("\t").explode())
        return pieces.str.join("").str.split(END).explode().head(-1)

    def tokens(self, texts: pl.Series) -> pl.DataFrame:
        """Every token but white space, in order, as a frame of row and word."""
        one_line = texts.fill_null("").str.replace_all(r"[\r\n\t]", " ")
        words = self.rewrite(one_line, self._parted).str.split("\t")
        flat = pl.DataFrame({"word": words}).with_row_index("row").explode("word")
        return flat.filter(~pl.col("word").is_in(["", " "]))

    def parts(self, token: str) -> list[str]:
        """A token, or the emotion word inside it and what the dictionary had tied to that."""
        if token in self.words or not (
            token.startswith(grammar.BEFORE) or token.endswith(grammar.AFTER)
        ):
            return [token]
        befores = ("", *filter(token.startswith, grammar.BEFORE))
        for before, after in product(befores, ("", *filter(token.endswith, grammar.AFTER))):
            word = token.removeprefix(before).removesuffix(after)
            if word in self.words:
                return list(filter(None, token.partition(word)))
        return [token]

    def is_new(self, words: pl.Series) -> pl.Series:
        """Whether each node is a word that neither the dictionary nor the thesaurus has.

        >>> shared_segmenter().is_new(pl.Series(["暴雨", "不开心", "叭噗"])).to_list()
        [False, False, True]
        """
        new = [word for word in words.drop_nulls().unique() if not self._knows(word)]
        return words.is_in(new)

    def _knows(self, node: str) -> bool:
        forms = (node, node.removeprefix(grammar.NOT))
        return any(not word or word in self.words or self.jieba.has_word(word) for word in forms)


def shared_segmenter() -> Segmenter:
    """The segmenter of the bundled thesaurus.

    It adds its words to rjieba's default dictionary, as a second one costs 0.1 s and 25 MB.
    """
    with _lock:
        if not _shared:
            thesaurus = Lexicon.of_model(bundled_models())
            _shared.append(Segmenter(cast(rjieba.Jieba, rjieba), thesaurus.table["word"]))
        return _shared[0]


def segmenter_for(thesaurus: Lexicon) -> Segmenter:
    """Another lexicon gets a dictionary of its own, so that no reader changes another's cuts."""
    words = frozenset(thesaurus.table["word"])
    shared = shared_segmenter()
    return shared if words == shared.words else Segmenter(rjieba.Jieba(), words)


def tokens(texts: pl.Series) -> pl.DataFrame:
    """Every token of already cleaned texts, in order, as a frame of row and word.

    >>> tokens(pl.Series(["今天太高兴了", "", "绝绝子"])).rows()
    [(0, '今天'), (0, '太'), (0, '高兴'), (0, '了'), (2, '绝绝子')]
    """
    return shared_segmenter().tokens(texts)
