"""Shen et al.'s spam filter: adverts, promotions, check-in bots and calls to get in touch.

It judges one text alone and errs toward letting a post through, since a filtered post is left out
of every share. So many people writing the same short reaction are not spam; floods are the
network's concern. The patterns see cleaned text.
"""

import polars as pl

_CONTACT = r"(?:微信|威信|薇信|微x|v信|vx|wx|qq|扣扣|[微薇vq])"
_NUMBER = r"[0-9一二两三四五六七八九十百千]+"

_CERTAIN = "|".join(
    [
        # Calls to get in touch.
        rf"(?:加|咨询|联系)我?{_CONTACT}[号群]?[ :]{{0,2}}[a-z_]{{0,10}}[0-9]{{3}}",
        rf"加我?{_CONTACT}.{{0,8}}(?:领取|咨询|详聊|了解|下单|购买|免费)",
        r"(?:有意|有意向|需要|想要|感兴趣|有兴趣|想了解)(?:者|的|的话|的亲|的朋友|的宝子)?[ ,]?"
        r"(?:可|可以|请|速|欢迎)?(?:私信|私聊|私我|滴滴我|戳我|加微|加v|加q|加我微|看我?主页)",
        r"详情(?:请)?(?:私信|私聊|加微|加v|加q|咨询客服)",
        # Jobs, loans and fakes.
        r"(?:招|招聘|诚招|诚聘|急招|招募)(?:网络|淘宝)?(?:兼职|代理|打字员|刷单|刷手)",
        r"代开发票|专业(?:刷粉|刷单|代写|办证)|无抵押.{0,6}(?:放款|下款|秒批)|黑户可",
        # Sales.
        r"点击?(?:下方|主页)?链接(?:即可|免费|立即)?(?:领|购|抢|下单|报名|注册|下载)|券后(?:价|仅|只要|[0-9])",
        r"复制(?:这条|这段|此条|本条)(?:信息|消息|口令|内容)|现货供应|厂家直[销供]|一件代发|欢迎(?:选|订|抢)购",
        r"扫码(?:即可|免费|立即)?(?:领取|领券|下单|进群)|全场(?:包邮|[0-9一二三四五六七八九.]+折)",
        # Draws, and what apps post on a user's behalf.
        r"(?:关注.{0,8}转发|转发.{0,8}关注|转发(?:本条|此条|此|本)微博).{0,16}(?:抽|有机会|即可获|赢取|送出)",
        rf"连续(?:签到|打卡)了?第?{_NUMBER}天.{{0,12}}(?:获得|积分|领|奖励)|已连续签到|签到(?:领|赢|得)(?:积分|红包|金币|好礼)",
        r"我(?:正在|刚刚)(?:参加|参与).{0,16}(?:抽奖|签到|领)|我(?:刚刚)?(?:获得|领取|得到|点亮)了.{0,16}勋章",
        r"(?:快来|一起来|你也来|也快来|赶快来?)(?:领取|抽奖|抢红包|试试手气)|帮我(?:砍一刀|助力)",
    ]
)
_SUGGESTIVE = "|".join(
    [
        r"包邮|秒杀|特价|特惠|促销|清仓|甩卖|现货|正品|代购|批发|拼团|团购|抢购|预售|开售|热卖|爆款|新品",
        r"优惠|领券|折扣|返现|立减|直降|低至|仅需|仅售|到手价|限时|限量|先到先得|名额有限|手慢无|数量有限",
        rf"满{_NUMBER}元?[减送]|[0-9一二三四五六七八九]折|买{_NUMBER}送|免费(?:领|送|试用|试听|咨询|体验)",
        r"下单|进店|本店|店铺|旗舰店|直播间|点击|戳链接|扫码|二维码|订购|加盟|招商|热线|欢迎(?:咨询|光临|来电)",
        r"兼职|日结|日赚|月入过万|在家(?:就能|可做)|宝妈|刷单|佣金|零门槛|无需经验|包教包会|轻松赚",
        r"私信|私聊|加我|加微|加群|进群|看我?主页|互粉|互关|必回|涨粉|刷粉",
        r"抽奖|奖品|大奖|好礼|赢取|有机会|签到|积分|领取|低息|秒到账|无抵押|资料合集",
    ]
)
_SUGGESTIONS_NEEDED = 2
_LONG_TEXT = 50
"""Each of this many characters asks for one more suggestive phrase, as news has some by chance."""

# Someone who complains about an advert, warns of one, tells of buying or asks for help is not
# advertising.
_ABOUT_ADVERTS = (
    r"骗|广告|垃圾|骚扰|举报|投诉|套路|坑|假货|假的|虚假|谣|警方|警惕|上当|别信|不要信|轻信|烦|恶心|气死"
    r"|无语|讨厌|滚|拉黑|退款|不发货|结果|居然|竟然|根本|凭什么|为什么|没抢到|抢不到|抢到了|买到了|终于"
    r"|请教|请问|求助|求教|怎么(?:办|回事|设置|弄|解决)|打不开|扫不[了出开上]|用不了|失效|失败"
    r"|吓|害怕|难过|心疼|后悔|哈哈|呜呜|笑死|他妈|尼玛|卧槽"
)


def is_spam(texts: pl.Series) -> pl.Series:
    """
    >>> is_spam(pl.Series(["招兼职,有意私信", "天天收到招兼职的短信,烦死了", "加油"])).to_list()
    [True, False, False]
    """
    suspect = texts.str.contains(f"{_CERTAIN}|{_SUGGESTIVE}")
    if not suspect.any():
        return suspect
    text = pl.first()
    suggestions = (
        text.str.replace_all("二维码", "扫码").str.extract_all(_SUGGESTIVE).list.n_unique()
    )
    suggestive = suggestions >= _SUGGESTIONS_NEEDED + text.str.len_chars() // _LONG_TEXT
    spam = (text.str.contains(_CERTAIN) | suggestive) & ~text.str.contains(_ABOUT_ADVERTS)
    verdicts = texts.filter(suspect).to_frame().select_seq(spam).to_series()
    return suspect.scatter(suspect.arg_true(), verdicts)
