"""A story's words and its name, from a few of its texts."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from itertools import accumulate, islice

from weanstream.stories.catalog import Profile
from weanstream.stories.terms import spell
from weanstream.text import grammar
from weanstream.text.normalize import HAN
from weanstream.text.segment import shared_segmenter

MAX_WORDS = 6
_TERMS = 24
FEW_TEXTS = 3
_LONGEST_WORD = 5
_CONTEXT = 5
_LONGEST_NAME = 30
_USUALLY = 0.7
_PARTNERS, _JOINED = 5, 0.1
_HAN = re.compile(f"[{HAN}]+")
_HEADLINE = re.compile(r"^.{0,12}?【([^【】]{6,})】")
_CLAUSE = re.compile(r"(?:[^,，.。!！?？;；:：【】#＃\n]|(?<=\d)[.:](?=\d))+")
_NOT_NAME = re.compile(r"https?://[!-~]+|@[\w-]+|\[[^\[\]\s]{1,8}\]|[\x00-\x09\x0b-\x1f\u200b]")


def key_words(profile: Profile, texts: Sequence[str]) -> list[str]:
    """The most telling terms, each as the word that it is part of in the plain texts."""
    whole, words = "\n".join(["", *texts, ""]), list[str]()
    pairs: Iterable[str] = map(spell, profile.terms)
    if len(texts) < FEW_TEXTS:
        # Within one text, the terms that it repeats are its subject.
        pairs = sorted(pairs, key=lambda pair: -whole.count(pair))
    for pair in islice(pairs, _TERMS):
        if any(pair in word for word in words) or pair not in whole:
            continue
        word = _word(pair, whole)
        idle = word in grammar.EMPTY_WORDS or set(word) <= grammar.FUNCTION_CHARACTERS
        if not idle and not any(word in other or other in word for other in words):
            words.append(word)
        if len(words) == MAX_WORDS:
            break
    return words


def _word(pair: str, whole: str) -> str:
    """The pair with the characters that usually come with it, or if those run on, the dictionary's
    word there. Empty if the pair only bridges two words.

    >>> _word("禾镇", "\\n青禾镇又停水\\n是青禾镇吗\\n"), _word("厂发", "\\n自来水厂发生事故\\n")
    ('青禾镇', '')
    """
    if pair.isascii():
        return str(Counter(re.findall(f"{pair}[a-z0-9]*", whole)).most_common(1)[0][0])
    enough = _USUALLY * whole.count(pair)
    grown, start = _grown(pair, whole, enough)
    tokens = shared_segmenter().jieba.cut(grown, True)
    if len(grown) <= _LONGEST_WORD and not {tokens[0], tokens[-1]} & grammar.FUNCTION_CHARACTERS:
        return str(grown)
    ends = zip(tokens, accumulate(map(len, tokens)), strict=True)
    token, end = next((token, end) for token, end in ends if end > start)
    return str(token) if end >= start + len(pair) else ""


def _grown(pair: str, whole: str, enough: float) -> tuple[str, int]:
    """The longest run of Chinese around the pair that occurs often `enough`, and its place there.

    It is tried at the pair's first and last places, since a usual run is nearly always at one.
    """

    def usual(run: str) -> bool:
        return bool(_HAN.fullmatch(run)) and (enough < 1 or whole.count(run) >= enough)

    best = pair, 0
    for place in {whole.find(pair), whole.rfind(pair)}:
        start, end = place, place + len(pair)

        while place - start < _CONTEXT and usual(whole[start - 1 : end]):
            start -= 1
        while end - place < _CONTEXT + len(pair) and usual(whole[start : end + 1]):
            end += 1
        best = max(best, (whole[start:end], place - start), key=lambda run: (len(run[0]), run))
    return best


def title(text: str) -> str:
    """What a text has in its opening 【】, if anything."""
    found = _HEADLINE.match(text)
    return _clauses(found[1], _LONGEST_NAME) if found else ""


def opening(text: str) -> str:
    """
    >>> opening("快讯:今天早晨,青禾镇水厂发生事故,全镇停水。")
    '快讯 今天早晨 青禾镇水厂发生事故'
    """
    return _clauses(text, _LONGEST_NAME // 2)


def _clauses(text: str, enough: int) -> str:
    name = ""
    for clause in _CLAUSE.findall(_NOT_NAME.sub(" ", text)):
        longer = " ".join([*name.split(), *clause.split()])
        if len(name) >= enough or (len(longer) > _LONGEST_NAME and len(name) >= enough // 2):
            break
        name = longer
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"


def phrase(words: Sequence[str], texts: Sequence[str]) -> str:
    """The first word, with the one that is most often written beside it, or else with the second.

    >>> phrase(["地震", "救援", "青禾"], ["青禾地震了", "救援队到了青禾地震现场"])
    '青禾地震'
    >>> phrase(["mu37", "返航"], ["MU37 已返航"])
    'MU37 返航'
    """
    whole = "\n".join(texts)
    first, *others = (
        Counter(re.findall(re.escape(word), whole, re.IGNORECASE) or [word]).most_common(1)[0][0]
        for word in words[:_PARTNERS]
    )
    joined = [_joined(*pair) for other in others for pair in ((first, other), (other, first))]
    usual = max(joined, key=whole.count, default=first)
    if whole.count(usual) >= max(1, _JOINED * whole.count(first)) or not others:
        return str(usual)
    second = others[0]
    before = sum(0 <= text.find(second) < text.find(first) for text in texts)
    after = sum(0 <= text.find(first) < text.find(second) for text in texts)
    return f"{second} {first}" if before > after else f"{first} {second}"


def _joined(first: str, second: str) -> str:
    """
    >>> _joined("青禾镇", "镇政府")
    '青禾镇政府'
    """
    shared = max(size for size in range(len(second)) if first.endswith(second[:size]))
    return first + second[shared:]


def unique(name: str, taken: Container[str]) -> str:
    """
    >>> unique("停水", {"停水", "停水 (2)"})
    '停水 (3)'
    """
    found, number = name, 1
    while found in taken:
        found = f"{name} ({(number := number + 1)})"
    return found
