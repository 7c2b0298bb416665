"""Faces drawn with characters. Each family goes by one name in the emoticon table.

The patterns see folded text, and must mean the same to Python's `re` and to polars.
Cheeks, arms and brackets round a face need no pattern: they go out with the other symbols.
"""

import re
from functools import lru_cache

_FAMILIES = {
    "T_T": r"\b(?:t[_^.o]{1,3}t|t t|tat|tvt|qaq|qwq|qvq|q_q)\b|t[口ω▽△д]t|:'\("
    r"|[╥┬ㄒ〒ಥ;┭][_^oω▽△д口益]{1,3}[╥┬ㄒ〒ಥ;┮]|[இ´][д_]இ",
    "^_^": r"\^[_▽ω∀∇ワ◇o0vuw.-]{1,3}\^|\^ ?\^|[≧≥][▽ω∇∀◡ov_]{1,2}[≦≤]|∩_{1,3}∩"
    r"|o\(∩_{1,3}∩\)o|[・•◕✪°] ?[▽∀∇◡‿ㅂワ] ?[・•◕✪°]|\( ?[*o]? ?[▽∀∇] ?[*o]? ?\)|\bxd{1,3}\b",
    ":)": r"[:;=]-?\){1,3}|:-?[dp](?: |$)",
    ":(": r":-\({1,3}|:\({1,3}(?: |$)",
    "<3": r"<3(?: |$)|[✪♥♡❤][ω▽_‿][✪♥♡❤]|[ (][ε3з] ?\)づ|づ ?[ε3з] ?\)?づ?|\^3\^",
    ">_<": r">[_.~^]{1,3}<|[≧≥][_口][≦≤]|╯[_︿^]{1,2}╰|●︿●|\bo[rt]z\b",
    "-_-": r"-_{1,3}-|=[_.。 ]{1,2}=|-[.。]-|→_→|←_←|¬_¬|ಠ_ಠ",
    "O_O": r"\b[o0]_{1,3}[o0]\b|\bo\.o\b|⊙[_o0.口д▽]{1,2}⊙|[σ∑] ?\(|[°゜] ?[д口△ロo] ?[°゜]"
    r"|=口=|\( ?д ?\)",
    ">:(": r">:-?\(|┻[━─]{1,3}┻|╰_╯|[▼`‵ ][皿益][▼´′ ]|╬|凸[(_^-]{1,3}",
}

NAMES = list(_FAMILIES)
PATTERN = "|".join(_FAMILIES.values()).replace(r"\b", r"(?-u:\b)")
"""Any face, for polars."""


@lru_cache(maxsize=4096)
def face_name(face: str) -> str | None:
    """
    >>> face_name("qaq"), face_name("^▽^"), face_name("[泪]")
    ('T_T', '^_^', None)
    """
    return next((name for name, shape in _FAMILIES.items() if re.fullmatch(shape, face)), None)
