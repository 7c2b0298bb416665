"""The bundled classifier, on invented texts."""

import json
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from weanstream.classifier import Classifier
from weanstream.classifier.passages import Passages
from weanstream.classifier.trie import Trie
from weanstream.errors import InputError
from weanstream.records import LABELS
from weanstream.text.bundled import bundled_models
from weanstream.text.reader import TextReader

READER = TextReader.load(bundled_models())
CLASSIFIER = Classifier.load(bundled_models(), READER)
FIXTURES = Path(__file__).parents[1] / "fixtures"
CASES = (FIXTURES / "behaviour.jsonl").read_text("utf-8")
PIECES = [
    "不",
    "没有",
    "谁",
    "但是",
    "非常",
    "开心",
    "生气",
    "才怪",
    "《",
    "路",
    "，",
    " ",
    "[泪]",
    "//@甲:",
]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map("".join)


def predict(*texts):
    return CLASSIFIER.predict(READER.read(pl.Series(texts, dtype=pl.String)))


def label(text):
    return LABELS[predict(text).argmax()]


def contributions(*texts):
    return CLASSIFIER.contributions(READER.read(pl.Series(texts, dtype=pl.String)))


@pytest.mark.parametrize(
    "case", [*map(json.loads, CASES.splitlines())], ids=lambda case: case["kind"]
)
def test_behaviour(case):
    if "expect" in case:
        assert label(case["text"]) == case["expect"].replace("none", "neutral")
    else:
        assert label(case["text"]) != case["expect_not"]


def test_no_hard_kind_of_text_has_regressed():
    """The grammar and training texts were written to mirror these, so they measure nothing."""
    cases = pl.read_ndjson(FIXTURES / "kinds.jsonl", infer_schema_length=None)
    found = pl.Series(LABELS).gather(predict(*cases["text"]).argmax(axis=1))
    right = pl.coalesce(
        pl.col("expect").replace("none", "neutral") == found, pl.col("expect_not") != found
    )
    kinds = cases.select("kind", right=right).group_by("kind").sum()
    assert len(kinds) == 14
    assert kinds.filter(pl.col("right") < 18).rows() == []


@pytest.mark.parametrize(
    "text", ["真是个废物[哈哈]", "这脸皮也太厚了吧[doge]", "又出来骗钱了😂", "活该，报应[嘻嘻]"]
)
def test_mockery_is_anger_whatever_emoticon_follows(text):
    assert label(text) == "anger"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("环境很好，服务也很好，但是吃出了虫子，气死我了", "anger"),
        ("明天上午九点开会", "neutral"),
        ("", "neutral"),
        ("   ", "neutral"),
        ("转发微博", "neutral"),
        ("[怒][怒]", "anger"),
        ("[淚]", "sad"),
        ("💓💓", "love"),
        ("[超话]", "neutral"),
        ("太让人愤怒了//@示例甲:今天真高兴", "anger"),
        ("//@示例甲:今天真高兴", "joy"),
        ("转发微博//@示例甲:今天真高兴", "joy"),
        ("没抢到票好难过", "sad"),
        ("不给退款气死我了", "anger"),
        ("不生气不难过", "neutral"),
        ("特别喜欢这首歌", "love"),
        ("#示例甲为示例乙打call#烂片", "anger"),
        ("#示例甲新片太好看了#", "neutral"),
        ("#青禾镇暴雨[怒]", "anger"),
    ],
)
def test_label(text, expected):
    assert label(text) == expected


@pytest.mark.parametrize(
    ("word", "emotion"),
    [
        ("喜欢", "love"),
        ("开心", "joy"),
        ("生气", "anger"),
        ("难过", "sad"),
        ("害怕", "fear"),
        ("惊讶", "surprise"),
    ],
)
def test_degree_changes_strength_and_not_emotion(word, emotion):
    slight, intense = predict(f"有点{word}", f"非常{word}")
    column = LABELS.index(emotion)
    assert slight.argmax() == intense.argmax() == column
    assert intense[column] > slight[column]


def test_negated_joy_is_a_negative_emotion():
    assert label("这趟旅行我很不开心") in {"sad", "anger"}


def test_a_chain_counts_only_beside_an_author_who_shows_no_emotion():
    angry, with_chain = predict("有点生气", "有点生气//@甲:哈哈哈太开心了[哈哈][哈哈]")
    np.testing.assert_array_equal(angry, with_chain)
    plain, quoting, quoted = predict("地址在二楼", "地址在二楼//@甲:太开心了", "太开心了")[:, 1]
    assert plain + 0.2 < quoting < quoted - 0.2


def test_an_emoticon_adds_to_the_words():
    plain, crying = predict("今天下雨了", "今天下雨了[悲伤]")[:, LABELS.index("sad")]
    assert crying > plain + 0.1


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(TEXTS, max_size=6))
def test_any_text_gets_the_same_probabilities_in_any_batch(texts):
    together = predict(*texts)
    assert together.shape == (len(texts), len(LABELS))
    assert (together >= 0).all()
    np.testing.assert_allclose(together.sum(axis=1), 1, atol=1e-5)
    for text, vector in zip(texts, together, strict=True):
        np.testing.assert_allclose(predict(text)[0], vector, atol=1e-6)
    assert contributions(*texts)["row"].is_between(0, len(texts), closed="left").all()


def test_a_batch_of_many_slices_equals_its_posts_alone():
    texts = ["好开心", "《不生气但是" * 3000, "有点难过"]
    np.testing.assert_allclose(predict(*texts * 9), np.tile(predict(*texts), (9, 1)), atol=1e-6)
    assert contributions(*texts * 9).filter(word="难过")["row"].to_list() == list(range(2, 27, 3))


def test_contributions_name_the_deciding_words():
    words = contributions("今天排队排得我很生气", "", "下雨了[悲伤]", "//@甲:今天真高兴")
    for row, emotion, word in [(0, "anger", "生气"), (2, "sad", "[悲伤]"), (3, "joy", "高兴")]:
        assert words.filter(row=row).sort(emotion)["word"][-1] == word
    assert words.filter(row=1).is_empty()


def test_contributions_account_for_the_scores():
    # Texts of one length, with no punctuation, differ in nothing but what their words add.
    texts = "虽然很累但是非常开心[哈哈]", "虽然很累但是非常害怕[泪][泪]"
    added = contributions(*texts).group_by("row").agg(pl.col(LABELS).sum()).sort("row")
    rest = np.log(predict(*texts)) - added.select(LABELS).to_numpy()
    assert np.ptp(rest[0] - rest[1]) < 1e-3


@pytest.mark.parametrize(
    ("text", "counts"),
    [
        ("害怕", True),
        ("不害怕", False),
        ("没有一点害怕", False),
        ("没有人不害怕", True),
        ("谁看了不害怕", True),
        ("谁也不害怕", False),
        ("不害怕才怪", True),
        ("害怕个屁", False),
        ("不,害怕", True),
        ("害怕,但是去了", False),
        ("去了,但是害怕", True),
        ("《害怕》", False),
        ("《雨》让人害怕", True),
        ("恐怕", False),
        ("并没有因为天黑而害怕", False),
        ("从来没有这么害怕过", True),
        ("你不在我好害怕", True),
        ("没有你我很害怕", True),
    ],
)
def test_grammar_decides_whether_a_word_speaks_for_the_author(text, counts):
    parse = CLASSIFIER.weights.grammar.parse(Passages.of(pl.Series([text])))
    assert parse.cues.any() == counts


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.sets(st.text("abc", min_size=2, max_size=5), min_size=1), st.text("abcd", max_size=30))
def test_the_trie_finds_what_a_plain_search_finds(words, text):
    trie, nodes = Trie.of(sorted(words))
    names = dict(zip(nodes.tolist(), sorted(words), strict=True))
    found = {
        (start, names[node])
        for starts, reached in trie.walk(Passages.of(pl.Series([text])).codes)
        for start, node in zip(starts.tolist(), reached.tolist(), strict=True)
        if node in names
    }
    assert found == {(i, w) for i in range(len(text)) for w in words if text.startswith(w, i)}


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:9999], bytes.swapcase])
def test_a_damaged_model_is_refused(tmp_path, damage):
    path = Path(shutil.copy(bundled_models() / "prior.npz", tmp_path))
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match="cannot read the model"):
        Classifier.load(tmp_path, READER)
