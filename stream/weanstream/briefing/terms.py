"""The words and names in each author's own speech, and how telling each is."""

import re
from collections import Counter
from collections.abc import Mapping

import numpy as np
import polars as pl

from weanstream.briefing import mentions, vocabulary
from weanstream.briefing.findings import Word, first_rows
from weanstream.briefing.speech import EMOTICON
from weanstream.text import grammar, markup
from weanstream.text.reader import TextReader

_CORPUS_WORDS = 60_000_000
"""The size of the text that jieba's dictionary was counted in."""
_RAREST = 200
"""Below this count in jieba's dictionary, words are taken to be equally rare."""


def find_terms(
    posts: pl.DataFrame, spellings: Mapping[str, str | None], reader: TextReader
) -> pl.DataFrame:
    """For posts with `row` and `marked`: row, term and is_name, once for each term of a post."""
    nameless = mentions.without_names(posts["marked"])
    plain = reader.emoticons.without(nameless.str.replace_all(EMOTICON, " "))
    nodes = reader.nodes.find(markup.tidy(plain))
    words = posts.select("row", term=nodes, is_name=False).explode("term")
    term = pl.col("term")
    vague = term.str.strip_prefix(grammar.NOT).is_in(vocabulary.VAGUE) | term.is_in(
        vocabulary.VAGUE
    )
    words = words.filter(term.str.len_chars() > 1, ~vague)
    names = posts.select("row", term=mentions.named(posts["marked"]), is_name=True).explode("term")
    names = names.drop_nulls().with_columns(term.replace(dict(spellings)))
    return pl.concat([names, words]).unique(["row", "term"], keep="first", maintain_order=True)


def keyness(counts: pl.DataFrame, total: int, reader: TextReader) -> pl.Series:
    """log of how much commoner each `term` is here, in `posts` of `total` terms, than in news."""
    known = reader.segmenter.jieba.suggest_freq
    usual = [max(known(term.removeprefix(grammar.NOT) or term), _RAREST) for term in counts["term"]]
    ratio = counts["posts"].to_numpy() / total / (np.array(usual) / _CORPUS_WORDS)
    return pl.Series("keyness", np.log(ratio))


def word(term: str, posts: pl.DataFrame) -> Word:
    """A term as most of these posts wrote it: a node such as 不找到 may stand for 没找到."""
    text = term
    if term.startswith(grammar.NOT):
        pattern = re.compile(rf"[不没别未勿甭木毫无]\w{{0,4}}?{re.escape(term[1:])}")
        written = Counter(
            found for said in posts["speech"].head(50) for found in pattern.findall(said)
        )
        text = written.most_common(1)[0][0] if written else term[1:] or term
    return Word(
        text, float(posts["weight"].sum()), first_rows(posts.sort(-pl.col("clarity"), "row"))
    )
