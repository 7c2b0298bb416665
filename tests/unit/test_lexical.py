"""Shen et al.: the lexicon method, lexicon files and their expansion."""

import json
import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from openpyxl import Workbook

from weanstream.errors import InputError
from weanstream.methods.lexicon import emotion_words, lexicon_vectors
from weanstream.text.bundled import bundled_models
from weanstream.text.lexicon import ENTRIES, Lexicon
from weanstream.text.reader import TextReader
from weanstream.training import expand

BUNDLED = TextReader.load(bundled_models())
WORDS = [
    ("喜欢", "love", 5),
    ("高兴", "joy", 7),
    ("愤怒", "anger", 9),
    ("难过", "sad", 3),
    ("吃惊", "surprise", 5),
    ("[泪]", "love", 2),
]
READER = TextReader(BUNDLED.emoticons, Lexicon(pl.DataFrame(WORDS, ENTRIES, orient="row")))
COMMENTS = ["高兴，高兴，难过", "愤怒//@示例甲:喜欢", "吃惊", "明天开会"]


def vectors(texts, *, intensity):
    return lexicon_vectors(READER.read(pl.Series(texts, dtype=pl.String)), READER, intensity)


def positive_share(rows):
    return rows[:, :2].sum() / rows[:, :5].sum()


def test_every_occurrence_has_its_value():
    found = emotion_words(READER.read(pl.Series(["很高兴，不高兴[怒][泪][围观]"])), READER)
    assert found.drop("row").rows() == [
        ("高兴", "joy", 7),
        ("高兴", "joy", 7),
        ("[怒]", "anger", 9),
        ("[泪]", "love", 2),
    ]


def test_a_comment_averages_its_intensities():
    expected = [
        [0, 14 / 3, 0, 3 / 3, 0, 0, 0],
        [5 / 2, 0, 9 / 2, 0, 0, 0, 0],
        [0, 0, 0, 0, 0, 5, 0],
        [0, 0, 0, 0, 0, 0, 1],
    ]
    np.testing.assert_allclose(vectors(COMMENTS, intensity=True), expected, rtol=1e-6)


def test_positive_share_with_intensity():
    positive, negative = 14 / 3 + 5 / 2, 3 / 3 + 9 / 2
    share = positive_share(vectors(COMMENTS, intensity=True))
    assert share == pytest.approx(positive / (positive + negative))


def test_positive_share_without_intensity():
    assert positive_share(vectors(COMMENTS, intensity=False)) == pytest.approx(3 / 5)


def test_no_comments():
    assert vectors([], intensity=True).shape == (0, 7)


def test_a_users_lexicon_leaves_other_readers_alone():
    entries = pl.DataFrame([("开会真累", "sad", 5)], ENTRIES, orient="row")
    texts = pl.Series(["开会真累"])
    assert TextReader(BUNDLED.emoticons, Lexicon(entries)).read(texts)["words"][0].len() == 1
    assert BUNDLED.read(texts)["words"].to_list() == [["开会", "累"]]


def test_a_dutir_workbook_keeps_its_anger_words(tmp_path):
    book = Workbook()
    for row in [
        ["词语", "词性种类", "情感分类", "强度", "极性", "辅助情感分类", "强度"],
        ["示例怒", "adj", "NA", 7, 2, "PC", 1],
        ["示例恶", "adj", "NN ", 3, 2],
        ["示例怒", "adj", "PA", 1, 1],
        ["示例好", "adj", "PH", 5, 1],
    ]:
        book.active.append(row)
    book.save(tmp_path / "dutir.xlsx")
    assert Lexicon.load(tmp_path / "dutir.xlsx").table.rows() == [
        ("示例怒", "anger", 7),
        ("示例恶", "anger", 3),
        ("示例好", "love", 5),
    ]


@pytest.mark.parametrize(
    ("encoding", "separator"), [("utf-8", "\t"), ("utf-8-sig", ","), ("gbk", ";"), ("utf-16", "\t")]
)
def test_a_lexicon_file_as_people_save_it(tmp_path, encoding, separator):
    lines = [
        "Word,Emotion,强度,备注",
        "開心,Joy,7.0,今天很常见",
        ",,,",
        "'-_-,怒,",
        "普通,joy,0,不要",
    ]
    path = tmp_path / "words.csv"
    path.write_bytes("\r\n".join(lines).replace(",", separator).encode(encoding))
    assert Lexicon.load(path).table.rows() == [("开心", "joy", 7), ("-_-", "anger", 5)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "needs the headings"),
        (b"a,joy,5\n", "needs the headings"),
        (b"word,emotion\n", "holds no words"),
        (b"word,emotion\na,joy\nb,glee\n", "line 3: emotion 'glee'"),
        (b"word,emotion,intensity\na,joy,50\n", "line 2: intensity '50'"),
        (b"word,emotion,intensity\na,joy,nan\n", "line 2: intensity 'nan'"),
        (b'word,emotion\n"a,joy\nb,joy\n', "cannot be read as a table"),
        (b"PK\x03\x04 cut short", "cannot be read as a table"),
    ],
)
def test_a_faulty_lexicon_is_refused(tmp_path, content, message):
    path = tmp_path / "words.csv"
    path.write_bytes(content)
    with pytest.raises(InputError, match=message):
        Lexicon.load(path)


def corpus_texts():
    """叭噗 is used as 高兴 is. 考试 only keeps its company, and 窝火 that of two opposite words."""
    return [
        *(f"我很叭噗啊，我很高兴啊，参加考试吧 {n}[兔子]" for n in range(20)),
        *(f"真窝火呢，真愤怒呢 {n}[衰]" for n in range(20)),
        *(f"真窝火呢，想喜欢 {n}" for n in range(10)),
        *(f"今天难过 {n}" for n in range(40)),
        *(f"明天开会 {n}" for n in range(110)),
        *["叭噗难过"] * 500,
        *(f"叭噗 招兼职 {n}" for n in range(50)),
    ]


@pytest.fixture(scope="module")
def corpus():
    return expand.read_corpus(pl.Series(corpus_texts()), READER)


def test_pmi_counts_distinct_texts_that_are_not_spam(corpus):
    pairs = expand.cooccurrences(corpus, "words", READER.thesaurus.table, 10)
    [pair] = pairs.filter(word="叭噗").to_dicts()
    assert pair["partner"] == "高兴"
    assert pair["pmi"] == pytest.approx(math.log2((20 / 201) / (21 / 201 * 20 / 201)))


def test_a_word_takes_the_value_of_its_synonym(corpus, tmp_path):
    path = tmp_path / "synonyms.txt"
    path.write_text("Ga01A01= 窝火 愤怒\nGa01A02# 考试 高兴\n", "utf-8")
    synonyms = expand.read_synonyms(path)
    found = expand.words_by_pmi(corpus, READER.thesaurus.table, synonyms, 400, 10)
    assert found["word", "emotion", "intensity"].rows() == [("窝火", "anger", 9)]


def test_without_synonyms_a_word_must_be_used_alike(corpus):
    found = expand.words_by_pmi(corpus, READER.thesaurus.table, None, 400, 10)
    assert found["word", "partner"].rows() == [("叭噗", "高兴"), ("窝火", "愤怒")]


def test_an_emoticon_takes_the_value_of_its_commonest_word(corpus):
    found = expand.emoticons_by_cooccurrence(corpus, READER.thesaurus.table, 100, 10)
    assert found["word", "emotion", "intensity"].rows() == [
        ("[兔子]", "joy", 7),
        ("[衰]", "anger", 9),
    ]


def run(*arguments):
    command = [Path(sys.executable).with_name("weanstream"), *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("name", ["grown.csv", "grown.xlsx"])
def test_a_grown_lexicon_loads_and_scores(tmp_path, name):
    posts, grown = tmp_path / "posts.jsonl", tmp_path / name
    lines = (json.dumps({"id": str(n), "text": text}) for n, text in enumerate(corpus_texts()))
    posts.write_text("\n".join(lines))
    result = run("lexicon", posts, "--output", grown)
    assert result.returncode == 0, result.stderr
    reader = TextReader.load(bundled_models(), grown)
    assert set(BUNDLED.thesaurus.table.rows()) < set(reader.thesaurus.table.rows())
    [vector] = lexicon_vectors(reader.read(pl.Series(["太叭噗了"])), reader, intensity=True)
    assert vector.tolist() == [0, 5, 0, 0, 0, 0, 0]


def test_a_corpus_with_nothing_to_learn_adds_nothing():
    for texts in ([], ["转发微博"], ["明天开会"]):
        corpus = expand.read_corpus(pl.Series(texts, dtype=pl.String), READER)
        assert expand.words_by_pmi(corpus, READER.thesaurus.table, None, 400, 1).is_empty()
        assert expand.emoticons_by_cooccurrence(corpus, READER.thesaurus.table, 100, 1).is_empty()
