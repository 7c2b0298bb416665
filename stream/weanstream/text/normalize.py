"""One spelling for each way of writing the same thing: width, case, script, spacing, length."""

import re
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

HAN = "\u3400-\u4dbf\u4e00-\u9fff"
"""For use inside a character class."""

LONGEST_RUN = 3
"""A letter or mark repeated more often than this is cut down to it."""

# Control and format characters, accents left over by NFKC, variation selectors, private use and
# skin tones. The zero-width joiner stays for now, since it holds an emoji sequence together.
_INVISIBLE = r"[\p{Cf}\p{M}\p{Co}\p{Cc}\u1160\x{1f3fb}-\x{1f3ff}--\u200d\t\n\r]+"
# Most texts hold only characters that `_folding_table` folds one for one.
_BEYOND_THE_TABLE = f"[^\t\n\r -~！-～{HAN}。、“”《》【】]"
_END = "\x00"

_H = f"[{HAN}]"
_PAUSE = "[ .~·*_/|-]{1,3}"
_MARK = "[ .~·*_/|。,、!-]{1,3}"
_MAYBE_SPACED = f"{_H}{_MARK}{_H}{_MARK}{_H}|(?:^|[^{HAN}]){_H}{_PAUSE}{_H}(?:$|[^{HAN}])"
_SPACED = re.compile(
    f"(?<!{_H}){_H}(?:{_MARK}{_H}(?!{_H})){{2,}}"  # three or more lone characters, however parted
    f"|{_H}({_PAUSE}){_H}(?:\\1{_H})+"  # evenly parted, perhaps from inside a longer word
    f"|(?<!{_H}){_H}{_PAUSE}{_H}(?!{_H})"
)
_NOT_HAN = re.compile(f"[^{HAN}]+")


def masked_apply(
    texts: pl.Series, mask: pl.Series, change: Callable[[pl.Series], pl.Series]
) -> pl.Series:
    """A search costs as much in a text that it leaves alone, so dear ones get only likely texts.

    >>> texts = pl.Series(["a", "b"])
    >>> masked_apply(texts, texts == "b", lambda few: few + "!").to_list()
    ['a', 'b!']
    """
    rows = mask.arg_true()
    return texts if rows.is_empty() else texts.clone().scatter(rows, change(texts.gather(rows)))


def unmasked(values: pl.Series, mask: pl.Series, default: object) -> pl.Series:
    """The values in turn where the mask is set, and elsewhere the default.

    >>> unmasked(pl.Series(["a", "b"]), pl.Series([True, False, True]), "").to_list()
    ['a', '', 'b']
    """
    choices = pl.concat([pl.Series(values.name, [default], values.dtype), values], rechunk=True)
    return choices.gather(mask.cum_sum() * mask)


def fold(texts: pl.Series) -> pl.Series:
    """Half width, lower case, simplified characters, and nothing invisible. Null becomes empty.

    >>> fold(pl.Series(["ＨＡＰＰＹ，好開\u200b心"])).item()
    'happy,好开心'
    """
    return _from_codes(_folded_codes(texts), texts)


def fold_and_shorten(texts: pl.Series) -> pl.Series:
    """`fold`, with elongation cut to three. Numbers and emoji keep their length.

    >>> fold_and_shorten(pl.Series(["哈哈哈哈哈哈！！！！10000"])).item()
    '哈哈哈!!!10000'
    """
    codes = _folded_codes(texts)
    same = codes[1:] == codes[:-1]
    run = same[LONGEST_RUN - 1 :].copy()
    for back in range(1, LONGEST_RUN):
        run &= same[LONGEST_RUN - 1 - back : -back]
    repeats = np.flatnonzero(run) + LONGEST_RUN
    code = codes[repeats]
    ascii_mark = (code > 0) & (code < 0x80) & ((code < ord("0")) | (code > ord("9")))
    chinese = (code >= 0x3000) & (code <= 0x9FFF)
    return _from_codes(np.delete(codes, repeats[ascii_mark | chinese]), texts)


def close_up(texts: pl.Series) -> pl.Series:
    """Join characters that were spaced out for emphasis.

    >>> close_up(pl.Series(["气 死 我 了!", "好.害.怕", "今天 很好"])).to_list()
    ['气死我了!', '好害怕', '今天 很好']
    """
    # Few texts are spaced out, and only those pay for Python's look-around.
    return masked_apply(texts, texts.str.contains(_MAYBE_SPACED), _close_up)


def _close_up(texts: pl.Series) -> pl.Series:
    return pl.Series([_SPACED.sub(_han_only, text) for text in texts.to_list()])


def _fold_any(texts: pl.Series) -> pl.Series:
    text = pl.first().str.normalize("NFKC").str.to_lowercase().str.replace_all(_INVISIBLE, "")
    return texts.to_frame().select(text).to_series()


def _han_only(match: re.Match[str]) -> str:
    return _NOT_HAN.sub("", match[0])


def _folded_codes(texts: pl.Series) -> NDArray[np.uint32]:
    """The whole batch as one array of code points, with a zero between texts."""
    texts = texts.cast(pl.String).fill_null("")
    return common_codes(masked_apply(texts, texts.str.contains(_BEYOND_THE_TABLE), _fold_any))


def common_codes(texts: pl.Series) -> NDArray[np.uint32]:
    """The same, folding only width, Latin case and script. The texts must hold no zero."""
    codes = _codes(texts.str.join(_END).item())
    folded = _folding_table().take(codes, mode="clip")
    beyond = np.flatnonzero(codes > 0xFFFF)
    folded[beyond] = codes[beyond]
    return folded


def _codes(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le"), np.uint32)


def _from_codes(codes: NDArray[np.uint32], like: pl.Series) -> pl.Series:
    joined = pl.Series(like.name, [str(codes.data, "utf-32-le")])
    return joined.str.split(_END).explode().head(len(like))


@cache
def _folding_table() -> NDArray[np.uint32]:
    lines = Path(__file__).with_name("traditional.txt").read_text("utf-8").splitlines()
    pairs = _codes("".join(line.replace(" ", "") for line in lines if not line.startswith("#")))
    table = np.arange(0x10000, dtype=np.uint32)
    table[pairs[::2]] = pairs[1::2]
    table[ord("A") : ord("Z") + 1] += ord("a") - ord("A")
    table[ord("！") : ord("～") + 1] = table[ord("!") : ord("~") + 1]
    return table
