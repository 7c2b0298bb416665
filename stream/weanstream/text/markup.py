"""What Weibo adds to an author's words: hashtags, mentions, links, repost chains, boilerplate."""

import polars as pl

from weanstream.text.normalize import HAN
from weanstream.text.sparing import change_where

_PATH = r"[0-9A-Za-z._~%?&=+:-]+"
# Never two slashes in a row, so that a link does not swallow the `//@` after it.
_LINK = rf"(?:https?://|www\.|t\.cn/){_PATH}(?:/{_PATH})*(?:/?#[/!0-9A-Za-z_=&?-]+)?"
_HASHTAG = r"[#＃][^#＃\r\n]{1,64}[#＃]"
_EDGES = "#＃ \t\u3000\xa0\u200b\ufeff\ue627"

_LETTER = rf"0-9a-z{HAN}\u00c0-\u024f\u0370-\u04ff\u3040-\u30ff\uac00-\ud7af"
_NAME = rf"@[_-]{{0,4}}[{_LETTER}][{_LETTER}_·-]{{0,29}}"
_CHAIN = r"// ?@"
_MENTION = rf"(?:回[复覆] ?|我参与了 ?)?{_NAME}(?: 的(?:表态|赞|评论))?(?: ?:)?"
_BOILERPLATE = "|".join(
    [
        r"(?:转发|快转)微博|^转发[。.]?$|(?-u:\b)repost(?: weibo)?(?-u:\b)|转发理由:",
        r"o?网页链接|展开全文c?|收起全文d?|\.\.\. ?全文:?|\[(?:超话|图片|视频|地点|组图共\d+张)\]",
        r"评论配图|图片评论|查看[图动]片|查看动图|分享(?:图片|视频)|显示地图|发布了头条文章:?",
        r"发起的投票 ?【[^】]{1,60}】,我投给了|这个选项,你也快来表态吧~?",
        r"https?:/{0,2}|&(?:amp|quot|nbsp|lt|gt);",  # what a cut or a crawler leaves behind
        r"抱歉,(?:此微博已被(?:作者)?删除|作者已设置仅展示半年内微博,此微博已不可见)。?(?:查看帮助:)?",
    ]
)
_NOT_WORDS = f"{_LINK}|{_MENTION}|{_BOILERPLATE}"
# A pass of its own: among the others, its open-ended name would make the search quadratic.
_VIDEO = rf"(?:[ l][{_LETTER}_-]+)?的(?:微博|秒拍)视频"
_KEPT = rf'{_LETTER},.!?;:。、~%"“”《》'


def hashtags(raw: pl.Expr) -> pl.Expr:
    """Each text's distinct hashtags, as written. A link's `#fragment` is none."""
    tagged = pl.when(raw.str.contains("#|＃")).then(raw)
    found = tagged.str.replace_all(_LINK, " ").str.extract_all(_HASHTAG)
    names = found.list.eval(pl.element().str.strip_chars(_EDGES))
    return names.list.filter(pl.element() != "").list.unique(maintain_order=True).fill_null([])


def split_chain(folded: pl.Expr) -> pl.Expr:
    """A struct of the author's text and the quoted chain, which is null where there is none."""
    parted = folded.str.replace_all(_CHAIN, "\x00@").str.splitn("\x00", 2)
    return parted.struct.rename_fields(["own", "quoted"])


def without_markup(parts: pl.Series) -> pl.Series:
    """Parts of `split_chain` less names, links and boilerplate. Each quotation ends in 。"""
    closed = parts.str.replace_all("\x00", "。", literal=True)
    words = closed.str.replace_all(_NOT_WORDS, " ")
    videos = words.str.contains("视频", literal=True)
    return change_where(words, videos, lambda few: few.str.replace_all(_VIDEO, " "))


def tidy(text: pl.Series) -> pl.Series:
    """Keep letters, numbers and the punctuation that carries emotion or ends a clause."""
    whole = text.str.replace_all("\u200d", "", literal=True)
    spaced = whole.str.replace_all(f"[^{_KEPT}]+", " ")
    return spaced.str.strip_chars_start(" 。,:;、").str.strip_chars_end(" ")
