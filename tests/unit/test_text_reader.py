import random
import sys
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import jieba
import numpy as np
import polars as pl
import pytest
import rjieba
from hypothesis import example, given, settings
from hypothesis import strategies as st

from weanstream.errors import InputError
from weanstream.records import EMOTIONS, READINGS
from weanstream.text import segment
from weanstream.text.bundled import bundled_models
from weanstream.text.emoticons import EmoticonTable
from weanstream.text.memo import Memo
from weanstream.text.nodes import MAX_NODES
from weanstream.text.normalize import fold
from weanstream.text.reader import TextReader

READER = TextReader.load(bundled_models())


def read(text):
    return READER.read(pl.Series([text], dtype=pl.String)).row(0, named=True)


@pytest.mark.parametrize(
    ("text", "own"),
    [
        (None, ""),
        (" \u3000\u200b", ""),
        ("转发微博。", ""),
        ("轉發微博", ""),
        ("Repost", ""),
        ("好開心，愛妳", "好开心,爱你"),
        ("ＨＡＰＰＹ！", "happy!"),
        ("生\u200b气\u200d了\ufeff", "生气了"),
        ("气 死 我 了", "气死我了"),
        ("我真的气 死 我 了", "我真的气死我了"),
        ("好.害.怕", "好害怕"),
        ("震～惊～了～", "震惊了~"),
        ("太！开！心！了！", "太开心了!"),
        ("今天 很好", "今天 很好"),
        ("呜呜呜呜呜呜丢了10000元？？？？？", "呜呜呜丢了10000元???"),
        ("回复@悲伤示例号:地址在二楼", "地址在二楼"),
        ("@开心的示例号 @爱你-示例_号 明早集合", "明早集合"),
        ("课程表见 https://example.com/happy/love?sad=1#fear", "课程表见"),
        ("看这里 O网页链接 展开全文c", "看这里"),
        ("太好笑了L示例号的微博视频", "太好笑了"),
        ("#青禾镇暴雨#注意安全", "注意安全"),
        ("[通知]明天停水", "通知 明天停水"),
        ("安排如下:(1)签到", "安排如下: 1 签到"),
    ],
)
def test_own_text(text, own):
    assert read(text)["own"] == own


@pytest.mark.parametrize(
    ("text", "own", "quoted"),
    [
        ("太愤怒了//@示例甲:今天真高兴", "太愤怒了", "今天真高兴"),
        ("//@示例甲：今天真高兴", "", "今天真高兴"),
        ("唉 // @示例甲 :好//@示例乙:不好", "唉", "好。 不好"),
        ("看http://t.cn/abc//@示例甲:好", "看", "好"),
    ],
)
def test_repost_chain(text, own, quoted):
    reading = read(text)
    assert (reading["own"], reading["quoted"]) == (own, quoted)


def test_emoticons_stay_with_their_author():
    reading = read("[淚][泪]心碎//@示例甲:[哈哈]")
    assert reading["own_emoticons"] == ["[泪]", "[泪]"]
    assert reading["quoted_emoticons"] == ["[哈哈]"]


@pytest.mark.parametrize(
    ("text", "emotion"),
    [
        ("[怒][怒]", "anger"),
        ("［淚］", "sad"),
        ("[哆啦A梦吃惊]", "surprise"),
        ("[lxhx泪]", "sad"),
        ("💓💓", "love"),
        ("❤️‍🔥", "love"),
        ("👩🏻‍❤️‍👨🏽", "love"),
        ("💔️", "sad"),
        ("😮‍💨", "sad"),
        ("🖕🏻", "anger"),
        ("😨️", "fear"),
        ("👩🏻‍💻", None),
        ("🇺🇸", None),
        ("[超话]", None),
        ("T_T", "sad"),
        ("QAQ", "sad"),
        ("(╥﹏╥)", "sad"),
        (":(", "sad"),
        (":)", "joy"),
        ("(*^▽^*)", "joy"),
        ("O(∩_∩)O", "joy"),
        ("ヽ(≧▽≦)ノ", "joy"),
        ("Σ(っ°Д°;)っ", "surprise"),
        ("(⊙o⊙)", "surprise"),
        ("(╯‵□′)╯︵┻━┻", "anger"),
    ],
)
def test_emoticon_emotion(text, emotion):
    readings = READER.read(pl.Series([text]))
    [values] = READER.emoticons.sums(readings["own_emoticons"])
    assert (EMOTIONS[values.argmax()] if values.any() else None) == emotion
    assert readings["words"].to_list() == [[]]


@pytest.mark.parametrize("text", ["status and taxdata", "at the top", "x<30", "9:00", "[超话]"])
def test_ordinary_text_has_no_emoticon(text):
    assert read(text)["own_emoticons"] == []


def test_every_table_entry_is_found_under_its_name():
    table = READER.emoticons.table
    found = READER.read(table["emoticon"])["own_emoticons"]
    assert found.to_list() == [[name] for name in table["emoticon"]]
    np.testing.assert_array_equal(READER.emoticons.sums(found), table.select(EMOTIONS).to_numpy())


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["[泪]\t0\t0\t0\t2\t0\t0"], "from 0 to 1"),
        (["[泪]\t0\t0\t0\t1\t0\t0", "[淚]\t1\t0\t0\t0\t0\t0"], "two different"),
        (["[泪]\t0\t0\t0\tsad\t0\t0"], "not an emoticon table"),
    ],
)
def test_a_faulty_emoticon_table_is_refused(tmp_path, rows, message):
    path = tmp_path / "emoticons.tsv"
    path.write_text("\n".join(["\t".join(["emoticon", *EMOTIONS]), *rows]), "utf-8")
    with pytest.raises(InputError, match=message):
        EmoticonTable.load(path)


def test_hashtags_keep_their_spelling():
    text = "#颱風ABC##青禾镇# http://a.example/#x http://b.example/#y ＃青禾镇＃//@示例甲:# 停课 #"
    assert read(text)["hashtags"] == ["颱風ABC", "青禾镇", "停课"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("这是我们的学校，学校很漂亮//@示例甲:暴雨", ["学校", "漂亮", "暴雨"]),
        ("我很不开心", ["不开心"]),
        ("我不是很开心", ["不开心"]),
        ("我没有生气", ["不生气"]),
        ("不，我很开心", ["开心"]),
        ("并非不喜欢", ["喜欢"]),
        ("真心塞，有点烦", ["心塞", "烦"]),
        ("YYDS绝绝子栓Q", ["yyds", "绝绝子", "栓q"]),
        ("happyyyyy", ["happy"]),
        ("3个 15.5%", []),
    ],
)
def test_nodes(text, words):
    assert read(text)["words"] == words


@pytest.mark.parametrize("word", ["叭噗", "咕噜帕", "蒜鸟", "泰库辣", "zqsg"])
@pytest.mark.parametrize("frame", ["{}", "太{}了", "这个演唱会真{}啊", "好开心，{}！"])
def test_an_invented_word_is_one_new_node(word, frame):
    words = pl.Series(read(frame.format(word))["words"])
    assert words.filter(segment.shared_segmenter().is_new(words)).to_list() == [word]


def test_nodes_are_capped():
    words = [f"w{number}" for number in range(200)]
    assert read(" ".join(words))["words"] == words[:MAX_NODES]


def test_the_token_memo_is_bounded(monkeypatch):
    monkeypatch.setattr("weanstream.text.memo.MEMO_BYTES", 500)
    asked = []
    memo = Memo(lambda token: asked.append(token) or token.upper())
    for batch in (["a", "b", "a"], ["c", "a"], [f"w{number}" for number in range(50)]):
        assert memo.of(pl.Series(batch)).to_list() == [token.upper() for token in batch]
    assert asked.count("a") == 1
    assert memo.of(pl.Series(["d", "a"])).to_list() == ["D", "A"]
    assert asked.count("a") == 2


def test_every_thesaurus_word_is_one_token_and_one_node():
    words = READER.thesaurus.table["word"]
    assert len(words) >= 2000
    assert segment.tokens(words)["word"].to_list() == words.to_list()
    assert READER.read(words)["words"].to_list() == [[word] for word in words]


def test_tokens_are_those_of_jieba(tmp_path):
    texts = ["青禾镇今天下午发布暴雨红色预警,全镇中小学停课", "地铁三号线将于下月调整首班车时间"]
    reference = jieba.Tokenizer()
    reference.tmp_dir = str(tmp_path)
    ours = segment.Segmenter(rjieba.Jieba(), []).tokens(pl.Series(texts))
    assert ours.rows() == [
        (row, word) for row, text in enumerate(texts) for word in reference.cut(text, HMM=False)
    ]


@pytest.mark.parametrize(
    ("text", "spam"),
    [
        ("招兼职打字员，日结，有意私信", True),
        ("我正在参加签到领积分活动，已连续签到七天", True),
        ("全场五折，点击链接领券 https://example.com/a", True),
        ("加微信 abc12345 看更多", True),
        ("关注并转发，周五抽三位送耳机", True),
        ("新品上市，限时包邮", True),
        ("//@示例甲:考研资料，需要的私信", True),
        ("天天都是招兼职的私信，烦死了", False),
        ("又来了//@示例甲:考研资料，需要的私信", False),
        ("警方提醒：招兼职刷单都是骗局", False),
        ("今天下单了一本书", False),
        ("加油", False),
        ("转发微博", False),
    ],
)
def test_spam(text, spam):
    assert read(text)["spam"] is spam


PIECES = [
    *"[]#＃@/:： \n\r\t\x00\x01\x02\x03\x04\x05\x1c\x85\u2028\u200d\ufe0f\ufdfa",
    *"不很好哈开心叭tT_^.~。！😡❤🏻🇨",
    *["//@", "[泪]", "http://", "转发微博", "回复", "有意私信", "的微博视频", "没有", "哈哈哈"],
]
TEXTS = st.none() | st.lists(st.sampled_from(PIECES) | st.characters(codec="utf-8")).map("".join)


@given(st.lists(TEXTS, max_size=6))
@example(["哈哈", "哈哈", "哈哈哈", "", "", "", "", "不", "开心", "[", "泪]", "\x00"])
@settings(max_examples=150, derandomize=True, deadline=None, database=None)
def test_any_text_reads_the_same_alone_and_in_a_batch(texts):
    batch = READER.read(pl.Series(texts, dtype=pl.String))
    assert batch.schema == READINGS
    assert not batch.null_count().sum_horizontal().item()
    assert batch.to_dicts() == [read(text) for text in texts]
    for words in batch["words"].to_list():
        assert len(set(words)) == len(words)
        assert all(word.isalnum() for word in words)
    tokens = segment.tokens(batch["own"])
    assert "".join(tokens["word"]) == "".join(batch["own"]).replace(" ", "")


def test_the_folding_table_agrees_with_unicode():
    ascii_and_wide = [chr(code) for code in (*range(0x20, 0x7F), *range(0xFF01, 0xFF5F))]
    expected = [unicodedata.normalize("NFKC", each).lower() for each in ascii_and_wide]
    assert fold(pl.Series(ascii_and_wide)).to_list() == expected


def test_every_code_point_can_be_read():
    codes = [code for code in range(sys.maxunicode + 1) if not 0xD800 <= code <= 0xDFFF]
    texts = ["".join(map(chr, codes[at : at + 50])) for at in range(0, len(codes), 50)]
    readings = READER.read(pl.Series(texts))
    assert len(readings) == len(texts)
    assert all(word.isalnum() for word in readings["words"].explode().drop_nulls())


def test_threads_share_a_reader():
    choose = random.Random(1).choices
    batches = [pl.Series(["".join(choose(PIECES, k=20)) for _ in range(200)]) for _ in range(8)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(READER.read, batches))
    assert all(READER.read(b).equals(got) for b, got in zip(batches, together, strict=True))


@pytest.mark.parametrize(
    ("text", "tags"),
    [
        ("雨好大 #青禾镇暴雨[话题]# #救援[话题]#", ["青禾镇暴雨", "救援"]),
        ("雨好大 #青禾镇暴雨 #救援", ["青禾镇暴雨", "救援"]),
        ("雨好大#青禾镇暴雨[泪]", ["青禾镇暴雨"]),
        ("#青禾镇[超话]##停课 通知#", ["青禾镇", "停课 通知"]),
        ("学C#开发", []),
        ("排名 #1", []),
    ],
)
def test_hashtags_of_every_platform(text, tags):
    assert read(text)["hashtags"] == tags
    assert "话题" not in read(text)["own"]


@pytest.mark.parametrize(
    ("text", "own"),
    [
        ("终于等到这一天了 ???", "终于等到这一天了"),
        ("路通了 ? ??? 2青禾", "路通了"),
        ("又停水了 2青禾镇·幸福小区", "又停水了"),
        ("怎么又停水了 ???", "怎么又停水了 ???"),
        ("又停水了???", "又停水了???"),
        ("又停水了 ？？", "又停水了 ??"),
        ("@示例甲 ???", "???"),
        ("停水 2小时", "停水 2小时"),
        ("停水 2天没来了", "停水 2天没来了"),
    ],
)
def test_a_crawlers_residue_goes_and_the_authors_marks_stay(text, own):
    assert read(text)["own"] == own


def test_emoticons_of_every_platform():
    reading = read("好[飞吻R][tv_大哭][热词系列_没见过][给心心][没见过R][color]")
    assert reading["own_emoticons"] == ["[飞吻]", "[大哭]", "[给心心]"]
    assert reading["own"] == "好 color"


def test_asking_about_a_qr_code_is_not_spam():
    assert not read("请教一下，我做的报名二维码扫码以后打不开，该怎么设置？")["spam"]
    assert not read("这个二维码扫码以后是什么")["spam"]
    assert read("扫二维码，限时优惠")["spam"]
