"""A briefing as a document, in each language and format."""

import re
from dataclasses import replace
from io import BytesIO
from xml.etree import ElementTree
from zipfile import ZipFile

import docx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tests.briefed import ANGRY, EAGER, NOTICE, findings_of, story, told
from tests.building import NOON, post
from weanstream.briefing import FORMATS, compose
from weanstream.briefing.findings import Quote
from weanstream.briefing.render.fitting import fits
from weanstream.settings import DAY, MINUTE

MARKUP = "<script>alert(1)</script>|![x](y)**&amp;\x0b{posts}"


def document(posts=None, language="zh", method="adaptive"):
    corpus, found = findings_of(posts, method) if posts else told()
    return compose(found, corpus, language)


def words_of(kind, content):
    if kind == "docx":
        return "".join(
            ElementTree.fromstring(ZipFile(BytesIO(content)).read("word/document.xml")).itertext()
        )
    return re.sub(r"<[^>]+>|\*\*|\\", "", content.decode())


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("zh", ["7月2日 20:00", "愤怒主要指向主办方", "退款赔偿", "同义改写", "579 条帖子"]),
        ("en", ["2 Jul 20:00", "aimed mostly at 主办方", "a refund", "paraphrases", "579 posts"]),
    ],
)
def test_each_format_tells_the_story(kind, language, expected):
    text = words_of(kind, FORMATS[kind].write(document(language=language)))
    assert [phrase for phrase in [*expected, NOTICE] if phrase not in text] == []


def test_the_word_file_has_its_chart_and_links_its_quotations():
    file = docx.Document(BytesIO(FORMATS["docx"].write(document())))
    assert file.inline_shapes[0].width.mm == pytest.approx(182)
    assert "https://example.com/notice" in [link.target_ref for link in file.part.rels.values()]


def test_every_quotation_is_in_the_post_that_it_opens():
    written = document()
    quoted = [found for found in written.lists if found.quoted]
    assert len(quoted) > 5
    assert all(each.title.strip("…") in written.posts[each.posts[0]].text for each in quoted)
    assert {(each.id, each.text) for each in written.posts} <= {
        (p["id"], p["text"]) for p in story()
    }


def test_a_full_briefing_is_cut_to_two_pages():
    corpus, found = told()
    views = [
        replace(
            found.viewpoints[0], quotes=[Quote(0, chr(0x4E00 + 2 * n + k) * 60) for k in (0, 1)]
        )
        for n in range(12)
    ]
    full = replace(
        found, phases=found.phases[-1:] * 6, viewpoints=views, names=[], drivers=found.drivers * 5
    )
    written = compose(full, corpus, "zh")
    assert fits(written.blocks)
    assert 6 <= sum(len(each.title) == 60 for each in written.lists) < 24


def test_users_text_stays_text():
    loud = post("loud", MARKUP, reposts=900, author_name=MARKUP, url='https://example.com/">)<b>')
    written = document([*story(), loud])
    markdown = (
        MarkdownIt("commonmark").enable("table").render(FORMATS["md"].write(written).decode())
    )
    for page in (FORMATS["html"].write(written).decode(), markdown):
        assert "&lt;script&gt;alert(1)&lt;/script&gt;|![x](y)**&amp;amp;" in page
        assert "<script" not in page
        assert ")<b>" not in page
    assert MARKUP.replace("\x0b", " ") in words_of("docx", FORMATS["docx"].write(written))


@pytest.mark.parametrize("method", ["paper", "lexicon"])
def test_the_untrained_methods_brief_too(method):
    assert "7月2日 20:00" in FORMATS["md"].write(document(story(), method=method)).decode()


def test_undated_posts_are_briefed_without_phases():
    text = FORMATS["md"].write(document([each | {"time": None} for each in story()])).decode()
    assert "均无发布时间" in text
    assert "主办方" in text
    assert "发展阶段" not in text


@settings(max_examples=20)
@given(
    st.lists(
        st.tuples(
            st.sampled_from([*ANGRY, *EAGER, "", "[泪]", "#话题#", "//@甲:转发微博", "不", "a"]),
            st.sampled_from([None, NOON, NOON + MINUTE, NOON + DAY, NOON + 27_000 * DAY]),
            st.integers(1, 25),
        ),
        min_size=1,
        max_size=5,
    )
)
def test_any_few_posts_make_a_briefing(runs):
    drawn = [(text, time) for text, time, count in runs for _ in range(count)]
    written = document([post(n, text, time) for n, (text, time) in enumerate(drawn)], "en")
    text = FORMATS["md"].write(written).decode().partition("[chart1]: ")[0]
    assert f"{len(drawn)} posts" in text
    assert not re.search(r"\b(nan|inf|None)\b", text)
