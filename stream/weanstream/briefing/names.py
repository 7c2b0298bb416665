"""Which people, bodies and places an event's posts name, and in which spellings.

jieba's tagger proposes names. It cuts unknown ones apart and takes many plain words for names, so
pieces that keep company are joined, and a person's name must look like one.
"""

import re
from collections import Counter
from itertools import pairwise

import polars as pl
import rjieba

from weanstream.briefing import vocabulary
from weanstream.briefing.speech import EMOTICON
from weanstream.text import grammar
from weanstream.text.segment import Segmenter

_TAGGED_CHARACTERS = 250_000
_FEWEST = 2
_COHESION = 0.6
_PERSON_TAGS, _OTHER_TAGS = ("nr", "nrt", "nrfg"), ("ns", "nt")
_REGIONS = ("香港", "澳门", "台湾")
_INITIAL = re.compile("[a-z]")
_NO_PART = (
    grammar.FUNCTION_CHARACTERS - vocabulary.TRANSLITERATING
    | grammar.NEGATORS
    | grammar.PLAIN_CHARACTERS
)

Token = tuple[str, str]


def find_names(speech: pl.Series, segmenter: Segmenter) -> dict[str, str | None]:
    """Each spelling's name. A word that only holds a name, as 中国人 does, has None."""
    texts = speech.unique(maintain_order=True).str.replace_all(EMOTICON, " ")
    step = int(texts.str.len_chars().sum()) // _TAGGED_CHARACTERS + 1
    tokens: list[Token] = segmenter.jieba.tag("\n".join(texts.gather_every(step)), True)
    tagged = Counter(tokens)
    counts = Counter(word for word, _ in tokens)
    found = Counter(
        {
            word: counts[word]
            for word, tag in tagged
            if counts[word] >= _FEWEST and word not in segmenter.words and _is_name(word, tag)
        }
    )
    for (first, second), count in Counter(pairwise(tokens)).items():
        if count > _FEWEST and _are_one(first, second, count, counts, found):
            found[first[0] + second[0]] = count
            found.subtract({word: count for word, _ in (first, second) if word in found})
    # The tagger now and then ties the next character to a name: 马航旧 in 马航旧广告.
    kept = {word: n for word, n in found.items() if n >= _FEWEST and found[word[:-1]] < 5 * n}
    names = _merged(kept)
    names |= {word: word for word in vocabulary.BODIES | vocabulary.CROWDS if word not in names}
    names |= vocabulary.ROLES
    others = pl.Series([word for word in counts if word not in names], dtype=pl.String)
    holders = others.filter(others.str.contains_any(list(names)))
    return {word: None for word in holders if segmenter.jieba.has_word(word)} | names


def _is_name(word: str, tag: str) -> bool:
    if len(set(word)) < 2 or word in vocabulary.NOT_NAMES or tag not in _PERSON_TAGS + _OTHER_TAGS:
        return False
    if set(word) <= vocabulary.TRANSLITERATING:
        return True
    if word[0] in "太真好" or word[-1] in "的了吧啊吗呢是也都就不没你我他说":
        return False
    if tag in _OTHER_TAGS:
        return tag == "nt" or bool(rjieba.has_word(word))
    return len(word) <= 3 and word[0] in vocabulary.SURNAMES and not set(word[1:]) & _NO_PART


def _are_one(
    first: Token, second: Token, together: int, counts: Counter[str], names: Counter[str]
) -> bool:
    """Whether two tokens are pieces of one name: 马 蒂诺, 叶 诗文, c 罗, 蛟龙 号."""
    (a, _), (b, _) = first, second
    bound_a, bound_b = (together >= _COHESION * counts[word] for word in (a, b))
    if b in vocabulary.NAME_ENDINGS:
        return a in names and together >= 0.2 * counts[a]
    if set(a + b) <= vocabulary.TRANSLITERATING and len(a + b) > 2:
        return (bound_a and len(a) > 1) or (bound_b and len(b) > 1)
    if _INITIAL.fullmatch(a):
        return b in vocabulary.SURNAMES and bound_a
    if a in vocabulary.SURNAMES and len(b) == 2:
        return bound_a and bound_b and together >= 5 and b.isalpha() and not set(a + b) & _NO_PART
    return len(a) == 2 and a in names and len(b) == 1 and bound_a and bound_b and b not in _NO_PART


def _merged(counts: dict[str, int]) -> dict[str, str | None]:
    """A long form and the short form in it are one name, under the commoner spelling."""
    names: dict[str, str | None] = {word: word for word in counts}
    for long in sorted(counts, key=lambda word: (-counts[word], word)):
        for short in (long[:-2], long[:-1], long[1:], long.removeprefix("中国"), long[:2]):
            ending = long.removeprefix(short)
            clipped = ending in ("国际", "号", "会", "市", "省", "县") or (
                long.endswith(short) and (long[0] in vocabulary.SURNAMES or short in _REGIONS)
            )
            clipped |= (
                len(long) > 3 and short == long[:2] and set(long) <= vocabulary.TRANSLITERATING
            )
            if short != long and short in counts and clipped and names[short] == short:
                names[short] = names[long] = max(long, short, key=counts.__getitem__)
    return names
