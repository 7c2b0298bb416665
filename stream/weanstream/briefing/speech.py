"""An author's own words: to count, and to quote."""

import re
from collections.abc import Sequence

import polars as pl

from weanstream.briefing.findings import Quote
from weanstream.text import markup
from weanstream.text.markup import WHOLE_CHAIN
from weanstream.text.normalize import fold, fold_and_shorten

EMOTICON = r"\[[^\[\]]{1,10}\]"
SHORTEST_QUOTE, QUOTE_LENGTH = 6, 60

_READ_LENGTH = 600
_HASHTAG = r"[#＃][^#＃\r\n]{1,64}[#＃]|[#＃]\w+"
_CHAIN = re.compile(WHOLE_CHAIN)
_NOT_SPEECH = re.compile(
    rf"{_HASHTAG}|https?:[!-~]*|(?:回[复覆] ?)?@[\w·-]+ ?[:：]?|[\r\n【】]"
    r"|\w{0,30}的(?:微博|秒拍)视频|评论配图|O?网页链接|展开全文c?|收起全文d?"
)
_SENTENCE = re.compile(r"[^。！？!?；;]+[。！？!?；;”」]*")
_CLAUSE = re.compile(r"[^，, ]+[，, ]*")
_TRAILING = re.compile(rf"({EMOTICON}|[^\w\s…。.])\1{{2,}}$")
_WORDY = re.compile(rf"{EMOTICON}|(\w)")


def speech(texts: pl.Series) -> pl.Series:
    """Folded, less the repost chain, hashtags, account names and links. Emoticons stay.

    >>> speech(pl.Series(["#暴雨#回复@小王:太吓人了[泪]//@小李:真的"])).item()
    '太吓人了[泪]'
    """
    folded = fold_and_shorten(markup.without_residue(texts).str.head(_READ_LENGTH))
    own, _ = markup.split_chain(markup.without_hashtags(folded))
    return markup.without_markup(own).str.strip_chars()


def quote(row: int, text: str, words: Sequence[str] = ()) -> Quote:
    """The stretch of the author's words that holds most of these folded words.

    >>> quote(0, "#停电#等了一夜。物业必须给个说法！//@小李:唉", ["说法"]).text
    '等了一夜。物业必须给个说法！'
    """
    pieces = [piece.strip() for piece in _NOT_SPEECH.split(_CHAIN.sub("", text[:_READ_LENGTH]))]
    stretches = [found for piece in pieces for found in _stretches(piece)]
    if not stretches:
        return Quote(row, text[:QUOTE_LENGTH] + "…" * (len(text) > QUOTE_LENGTH))
    merits = [_merit(folded, words) for folded in fold(pl.Series(stretches))]
    return Quote(row, _TRAILING.sub(r"\1", stretches[merits.index(max(merits))]))


def _merit(folded: str, words: Sequence[str]) -> tuple[bool, int, int]:
    length = len("".join(_WORDY.findall(folded)))
    return length >= SHORTEST_QUOTE, sum(word in folded for word in words), min(length, 20)


def _stretches(piece: str) -> list[str]:
    """From each sentence, as many whole ones as fit; in a long sentence, the same of clauses."""
    found = []
    sentences = _SENTENCE.findall(piece)
    for at, sentence in enumerate(sentences):
        if len(sentence) <= QUOTE_LENGTH:
            found.append(_fill(sentences[at:]).strip())
            continue
        clauses = _CLAUSE.findall(sentence)
        for first in range(len(clauses)):
            part = _fill(clauses[first:])
            cut = not sentence.endswith(part)
            found.append("…" * bool(first) + part.rstrip("，, ") + "…" * cut)
    return [stretch for stretch in found if stretch.strip("… ") in piece]


def _fill(parts: list[str]) -> str:
    text = parts[0][:QUOTE_LENGTH]
    for part in parts[1:]:
        if len(text) + len(part) > QUOTE_LENGTH:
            break
        text += part
    return text
