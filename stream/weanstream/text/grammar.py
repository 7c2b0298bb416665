"""The closed classes of Chinese words, which are never network nodes."""

NOT = "不"
"""Every negated node starts with this, whichever negator the author used."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


NEGATORS = _words(
    """不 没 别 未 勿 甭 没有 木有 不是 不要 不会 不再 不用 不必 不太 不大 不够 不算 不怎么 并不
    并非 并未 毫不 毫无 从不 从未 从没 绝不 决不 没什么 没啥 不曾 未曾 无需 无须 不可能 不至于"""
)
DEGREES = _words(
    """很 太 好 真 挺 超 最 更 蛮 怎么 那么 这么 非常 特别 十分 真的 有点 有些 觉得 感到 感觉 再 会
    是 敢 能"""
)
"""What may stand between a negator and the word that it negates."""

FUNCTION_CHARACTERS = frozenset(
    """的了着过地得之所是有在和与及或而但却并且也都就还又才只已曾将要能会可该应让叫使被把给对向从由
    为以于比跟同像如若因则即虽仍便再总刚正越较极颇甚稍竟挺蛮很太真最更超好
    我你他她它您咱俺偶们谁啥这那哪此其某每各另自么咋怎何
    一二两三四五六七八九十百千万亿几多些个位名条件种次点年月日号岁元张份第
    上下里中前后来去到出等时无非
    啊呀吧吗呢啦哦哟喔噢嘛呗嗯哇呐哒咯喽嘞咧滴诶欸耶额呃哈呵嘿唉哎嗨吖丫阿俩至共仅亦乃"""
)
PLAIN_CHARACTERS = frozenset("人说看想做听用吃喝买卖找走问请事话钱死")
"""So common as words that they are nodes alone, and are not taken for part of an unknown word."""

EMPTY_WORDS = _words(
    """可以 可能 应该 应当 能够 需要 就是 还是 只是 也是 都是 真是 算是 像是 有人 还有 只有 只能
    不能 成为 作为 进行 起来 出来 下来 上来 过来 下去 出去 开始 时候 东西 样子 好像 是不是 有没有
    能不能 会不会 知道 我会 看来 还好 不了 不到 才能 就算 是否 所有 认为 看到 看看 来说 话说
    the and for you that this with are was not to of in is no oh or it on at my me be so we an"""
)

BEFORE = tuple(sorted(_words("很 太 好 真 挺 最 更 非常 十分 有点 不 不太 没 别")))
AFTER = ("了", "的", "着", "极了")
"""What jieba's dictionary ties to emotion words, in entries such as 太高兴 and 有点烦."""
