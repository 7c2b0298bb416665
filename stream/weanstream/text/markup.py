"""What a site adds to an author's words: hashtags, mentions, links, repost chains, boilerplate."""

import polars as pl

from weanstream.text.normalize import HAN, masked_apply, unmasked

_PATH = r"[0-9A-Za-z._~%?&=+:-]+"
# Never two slashes in a row, so that a link does not swallow the `//@` after it.
_LINK = rf"(?:https?://|www\.|t\.cn/){_PATH}(?:/{_PATH})*(?:/?#[/!0-9A-Za-z_=&?-]+)?"
HASHTAG = "|".join(
    [
        r"[#＃][^#＃\r\n]{0,63}[^#＃\s][#＃]",
        r"[#＃][^#＃\r\n]{1,64}[#＃](?:\s|$)",  # otherwise, in `#雨 #救援`, that # opens a tag
        r"(?-u:\B)[#＃][0-9]{0,8}\p{L}[\p{L}0-9_·]{1,31}([\s\u200b@\[]|$)",
    ]
)
"""Closed, or open as Douyin writes it. A match may end in the character after the tag."""
_LINK_OR_HASHTAG = f"{_LINK}|{HASHTAG}"
_TAG_KIND = r"\[(?:话题|超话|地点)\]"
_EDGES = "#＃@[ \r\n\t\u3000\xa0\u200b\ufeff\ue627"

_LETTER = rf"0-9a-z{HAN}\u00c0-\u024f\u0370-\u04ff\u3040-\u30ff\uac00-\ud7af"
_NAME = rf"@[_-]{{0,4}}[{_LETTER}][{_LETTER}_·-]{{0,29}}"
SOMEONE = "用户"
CHAIN = r"// ?@"
"""Opens each quotation of a repost."""
WHOLE_CHAIN = f"(?s){CHAIN}.*"
_MENTION = rf"(?:回[复覆] ?|我参与了 ?)?{_NAME}(?: 的(?:表态|赞|评论))?(?: ?:)?"
_BOILERPLATE = "|".join(
    [
        r"(?:转发|快转)微博|^转发[。.]?$|(?-u:\b)repost(?: weibo)?(?-u:\b)|转发理由:",
        r"o?网页链接|展开全文c?|收起全文d?|\.\.\. ?全文:?|\[(?:话题|超话|图片|视频|地点)\]",
        r"\[组图共\d+张\]",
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

# Saved as GBK, the zero-width marks that end a post become ` ???`. Question marks that follow
# a question, a name or nothing are the author's.
_ASKING = (
    "[吗么呢啥谁哪怎咋]|[为如]何|难道|多[少久]|是不是|有没有|能不能|真的假的|就这|也[行配]|[居竟]然"
)
_ASKED = rf"(?:(?:{_ASKING})[^\s。！!，,？?#]{{0,20}}|@[^\s:：]{{1,30}}[:：]?|^)\s+\?+"
_LOST_MARKS = rf"({_ASKED})|(?:\s+\?+)+(\s|#|$)"
# The icon before a post's location is the digit 2 in Weibo's own font.
_MEASURES = "个年月日号天次位人分秒点元块万亿千百岁周倍张条只件本名家层楼米斤小孩辆例场种遍句份"
_PLACE = rf"[{HAN}--了的吗啊呢吧啦么不好没很我你他她是]"
_LOCATION = (
    rf"\s2(?:[{HAN}]{{2,12}}·\S{{1,40}}|{_PLACE}{{1,10}}[省市县区州]|天津|日本"
    rf"|[{_PLACE}--{_MEASURES}]{_PLACE}{{1,3}})[\s\u200b?]*$"
)


def without_residue(raw: pl.Series) -> pl.Series:
    """Less what a crawler made of the page's icons and invisible marks.

    >>> texts = pl.Series(["通了 ???", "真的吗 ???", "停水 2青禾镇·广场", "等了 2小时"])
    >>> without_residue(texts).to_list()
    ['通了', '真的吗 ???', '停水', '等了 2小时']
    """

    def clean(texts: pl.Series) -> pl.Series:
        return texts.str.replace(_LOCATION, "").str.replace_all(_LOST_MARKS, "${1}${2}")

    return masked_apply(raw, raw.str.contains_any([" ?", " 2"]), clean)


def hashtags(raw: pl.Series) -> pl.Series:
    """Each text's distinct hashtags, as written. A link's `#fragment` is none."""
    tagged = raw.str.contains("[#＃]").fill_null(False)
    bare = pl.first().str.replace_all(_LINK, " ").str.replace_all(_TAG_KIND, "")
    names = bare.str.extract_all(HASHTAG).list.eval(pl.element().str.strip_chars(_EDGES))
    distinct = names.list.filter(pl.element() != "").list.unique(maintain_order=True)
    return unmasked(raw.filter(tagged).to_frame().select(distinct).to_series(), tagged, [])


def without_hashtags(folded: pl.Series) -> pl.Series:
    """Links go too, since one's `#fragment` would pair with the next mark."""
    likely = folded.str.contains(r"#|/|www\.")
    return masked_apply(folded, likely, lambda few: few.str.replace_all(_LINK_OR_HASHTAG, " $1"))


def without_accounts(raw: pl.Expr) -> pl.Expr:
    """Text as written, with SOMEONE for each account's name, and with no link's address.

    >>> pl.select(without_accounts(pl.lit("回复@Li_明:对//@小王:看 http://t.cn/a"))).item()
    '回复@用户:对//@用户:看 网页链接'
    """
    unlinked = raw.str.replace_all(f"(?i:{_LINK})", "网页链接")
    unnamed = unlinked.str.replace_all(r"[@＠][\w·-]+", f"@{SOMEONE}")
    return unnamed.str.replace_all(
        r"(^|[\sL])[\w·-]{1,30}(的(?:微博|秒拍)视频)", f"${{1}}{SOMEONE}${{2}}"
    )


def split_chain(folded: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The author's text, and the quoted chain or null. Each quotation in it ends in 。

    >>> [part.item() for part in split_chain(pl.Series(["对//@甲:好//@乙:真的"]))]
    ['对', '@甲:好。@乙:真的']
    """
    quoting = folded.str.contains(CHAIN)
    parted = folded.filter(quoting).str.replace(CHAIN, "\x00@").str.splitn("\x00", 2)
    own, chain = parted.struct.unnest()
    quoted = unmasked(chain.str.replace_all(CHAIN, "。@"), quoting, None)
    return masked_apply(folded, quoting, lambda _: own), quoted


def without_markup(parts: pl.Series) -> pl.Series:
    """Parts of `split_chain` less names, links and boilerplate."""
    words = parts.str.replace_all(_NOT_WORDS, " ")
    videos = words.str.contains("视频", literal=True)
    return masked_apply(words, videos, lambda few: few.str.replace_all(_VIDEO, " "))


def tidy(text: pl.Series) -> pl.Series:
    """Keep letters, numbers and the punctuation that carries emotion or ends a clause."""
    joined = text.str.contains("\u200d", literal=True)
    whole = masked_apply(text, joined, lambda few: few.str.replace_all("\u200d", ""))
    spaced = whole.str.replace_all(f"[^{_KEPT}]+", " ")
    return spaced.str.strip_chars_start(" 。,:;、").str.strip_chars_end(" ")
