"""`weanstream brief`, as its user runs it."""

import pytest

from tests.briefed import EVENT, story
from tests.building import message, post
from tests.e2e.test_analyze import run


def save(path, posts):
    path.write_bytes(b"\n".join(map(message, posts)))
    return path


@pytest.fixture
def two_events(tmp_path):
    return save(tmp_path / "posts.jsonl", [*story(), *(post(n) for n in range(9))])


def test_the_largest_event_is_briefed_unless_another_is_picked(two_events, tmp_path):
    output = tmp_path / "a.md"
    _, told = run("brief", two_events, "-o", output)
    assert output.read_text().startswith(f"# {EVENT}：舆情简报")
    assert "'暴雨'" in told
    run("brief", two_events, "-o", output, "--event", "暴雨", "--language", "en")
    assert "· 9 posts" in output.read_text()


def test_a_folder_that_names_no_event_is_briefed_whole(tmp_path):
    folder = tmp_path / "演唱会"
    folder.mkdir()
    posts = [each | {"events": None} for each in story()]
    save(folder / "a.jsonl", [*posts, post("tagged", "#退票# 气死了", event=None)])
    _, told = run("brief", folder, "-o", tmp_path / "a.docx")
    assert "'演唱会' (580 posts)" in told


def test_one_story_of_a_raw_feed_is_briefed(tmp_path):
    tagged = [post(n, f"#退票# 气死了{n}", event=None) for n in range(7)]
    feed = save(tmp_path / "a.jsonl", [*tagged, post("other", event=None)])
    flags = ("--events", "hashtags", "--story", "#退票#")
    assert "'退票' (7 posts)" in run("brief", feed, "-o", tmp_path / "a.md", *flags)[1]


def test_a_mistake_is_named_and_writes_nothing(two_events, tmp_path):
    assert ".docx, .md or .html" in run("brief", two_events, "-o", tmp_path / "a.pdf", code=1)[1]
    _, told = run("brief", two_events, "-o", tmp_path / "a.md", "--event", "暴雪", code=1)
    assert f"no event '暴雪'; it has '{EVENT}', '暴雨'" in told
    assert list(tmp_path.iterdir()) == [two_events]
