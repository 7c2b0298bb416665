"""Which words of a post become network nodes: nouns, verbs, adjectives and slang.

Each token is rewritten once into a piece of marked text. What depends on a token's neighbours,
negation and unknown words, is then a few replacements over the whole batch.
"""

import re

import polars as pl

from weanstream.text import grammar
from weanstream.text.memo import Memo
from weanstream.text.normalize import HAN
from weanstream.text.segment import END, Segmenter

MAX_NODES = 64
"""A post's first distinct nodes. Its edges grow with the square of this."""

_LONGEST_NODE = 16
_RARE = 20
"""Occurrences in jieba's dictionary, of some 60 million."""

_NEGATOR, _DEGREE, _NEGATABLE, _RARE_START, _RARE_END = "\x01\x02\x03\x04\x05"
_NEGATABLE_TAGS = ("v", "a", "i", "l", "z")
_CONTENT_TAGS = (*_NEGATABLE_TAGS, "n", "j", "s", "b", "o", "x")
_CHINESE = re.compile(f"[{HAN}]")
_ELONGATED = re.compile(r"([a-z])\1\1")
_LATIN_WORD = re.compile("[a-z][a-z0-9]+")


class NodeFinder:
    def __init__(self, segmenter: Segmenter) -> None:
        self._segmenter = segmenter
        self._listed = (
            dict.fromkeys(grammar.EMPTY_WORDS | grammar.FUNCTION_CHARACTERS, " ")
            | dict.fromkeys(grammar.DEGREES, _DEGREE)
            | dict.fromkeys(grammar.NEGATORS, f" {_NEGATOR}")
            | {word: f"{_NEGATABLE}{word} " for word in segmenter.words}
            | {END: END}
        )
        self._pieces = Memo(self._marked)

    def find(self, texts: pl.Series) -> pl.Series:
        """The distinct nodes of each cleaned text."""
        marked = self._segmenter.rewrite(texts, self._pieces)
        negation = f"{_NEGATOR}{_DEGREE}*"
        # Two negators cancel, and one that reaches no verb or adjective is dropped.
        text = pl.first().str.replace_all(f"{negation}(?: {negation}| |$)", " ")
        text = text.str.replace_all(f"{negation}{_NEGATABLE}?", grammar.NOT)
        text = text.str.replace_many(
            [_RARE_END + _RARE_START, _DEGREE, _NEGATABLE, _RARE_START, _RARE_END],
            [" ", " ", " ", "", ""],
            leftmost=True,
        )
        nodes = text.str.extract_all(f"[^ ]{{1,{_LONGEST_NODE}}}").list.unique(maintain_order=True)
        return marked.to_frame().select(nodes.list.head(MAX_NODES)).to_series()

    def _marked(self, token: str) -> str:
        parts = self._segmenter.parts(token)
        return self._piece(token) if len(parts) == 1 else "".join(map(self._piece, parts))

    def _piece(self, token: str) -> str:
        """A node between spaces; a bare character, to run together with others; or a mark."""
        if token in self._listed:
            return self._listed[token]
        if not _CHINESE.search(token):
            return self._latin_piece(token)
        if len(token) == 1:
            return f" {token} " if token in grammar.PLAIN_CHARACTERS else token
        return self._dictionary_piece(token)

    def _latin_piece(self, token: str) -> str:
        if len(token) > _LONGEST_NODE or not _LATIN_WORD.fullmatch(token):
            return " "
        if not _ELONGATED.search(token):
            return f" {token} "
        plain = (_ELONGATED.sub(short, token) for short in (r"\1", r"\1\1"))
        return f" {next((word for word in plain if word in self._segmenter.words), token)} "

    def _dictionary_piece(self, word: str) -> str:
        jieba = self._segmenter.jieba
        tag = jieba.tag(word, False)[0][1]
        if not tag.startswith(_CONTENT_TAGS):
            return " "
        # Coined words often hold a sound or a rare name: 咕噜 + 帕.
        if len(word) == 2 and (tag == "o" or jieba.suggest_freq(word) <= _RARE):
            return f"{_RARE_START}{word}{_RARE_END}"
        return f"{_NEGATABLE}{word} " if tag.startswith(_NEGATABLE_TAGS) else f" {word} "
