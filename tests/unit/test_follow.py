"""Following files: whatever the writes, the posts are those that reading them whole would give."""

import csv
import gzip
import io
import json
import os
import sqlite3
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from weanstream.errors import InputError
from weanstream.files import Reading, read_objects, read_posts
from weanstream.files.follow import Follower, growing
from weanstream.files.follow.displaced import Displaced
from weanstream.settings import DAY

FIXTURES = Path(__file__).parents[1] / "fixtures"
TEXTS = ["太开心了[哈哈]", '他说"退票"，\n然后走了', "气死我了,真的", "好害怕"]


def rows(first, last, **fields):
    return [
        {"id": f"p{n}", "created_at": f"2024-07-01 20:{n % 60:02}:00", "text": TEXTS[n % 4]}
        | fields
        for n in range(first, last)
    ]


def as_lines(posts):
    return "".join(json.dumps(post, ensure_ascii=False) + "\n" for post in posts).encode()


def as_table(posts, encoding="utf-8"):
    writer = csv.DictWriter(text := io.StringIO(), list(posts[0]))
    writer.writeheader()
    writer.writerows(posts)
    return text.getvalue().encode(encoding)


def append(path, content):
    with path.open("ab") as file:
        file.write(content)


def age(path, seconds):
    os.utime(path, (time.time() - seconds,) * 2)


def ids(news):
    return sorted(news.posts["id"])


def contents(posts):
    distinct = posts.unique("id", keep="first")
    return Counter(distinct.select("text", pl.col("time").fill_null(0)).rows())


@pytest.fixture
def follower(tmp_path):
    follower = Follower([tmp_path], Reading())
    assert follower.opening().posts.is_empty()
    return follower


@settings(max_examples=25)
@given(
    kind=st.sampled_from(["jsonl", "utf-8", "utf-8-sig", "gb18030", "utf-16"]),
    key=st.sampled_from(["id", "序号", None]),
    numbers=st.lists(st.integers(0, 7), min_size=12, max_size=24),
    cuts=st.lists(st.floats(0, 1), max_size=5),
)
def test_a_file_written_in_any_pieces_gives_its_posts(tmp_path_factory, kind, key, numbers, cuts):
    posts = [rows(n, n + 1)[0] for n in numbers]
    for n, post in enumerate(posts):
        post.update({key or "其他": post.pop("id") if key == "id" else n % 3})
        post["text"] = post["text"].replace("\n", "") if kind == "utf-16" else post["text"]
    content = as_lines(posts) if kind == "jsonl" else as_table(posts, kind)
    folder = tmp_path_factory.mktemp("pieces")
    path, found = folder / f"a.{'jsonl' if kind == 'jsonl' else 'csv'}", []
    follower, written = Follower([folder], Reading()), 0
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(growing, "_HEAD", 300)
        patch.setattr(growing, "_END", 40)
        for end in sorted([int(cut * len(content)) for cut in cuts] + [len(content)]):
            append(path, content[written:end])
            written = end
            found.append(follower.look().posts)
    assert contents(pl.concat(found)) == contents(read_posts([path]).posts)


def test_every_crawlers_file_has_as_many_posts_as_when_it_is_read_whole():
    paths = [
        path
        for path in sorted(FIXTURES.rglob("*"))
        if path.suffix in (".csv", ".json", ".jsonl", ".xlsx")
    ]
    compared = 0
    for path in paths:
        try:
            whole = read_posts([path]).posts
        except InputError:
            continue
        followed = Follower([path], Reading()).look(quiet=-1).posts
        assert followed["id"].n_unique() == len(whole), path
        compared += 1
    assert compared > 10


def test_a_large_file_that_grows_is_not_read_again(tmp_path, follower, monkeypatch):
    (path := tmp_path / "a.csv").write_bytes(as_table(rows(0, 5_000)))
    assert len(follower.look().posts) == 5_000
    monkeypatch.setattr(growing.GrowingFile, "_whole", None)
    append(path, "new,2024-07-01 21:00:00,好\r\nbad,几点,好\r\n".encode())
    news = follower.look()
    assert ids(news) == ["new"]
    assert "1 row set aside" in news.remarks[0]
    assert "line 6253" in news.remarks[0]
    assert follower.look().remarks == []


def test_a_second_header_is_followed(tmp_path, follower):
    (path := tmp_path / "a.csv").write_bytes(as_table(rows(0, 5_000)))
    follower.look()
    for written in ("id,text,created_at\nb,二,2024-07-02\n", "c,三,2024-07-02\n"):
        append(path, written.encode())
        assert follower.look().posts["text"].to_list() == [written.split(",")[-2]]


def test_a_last_line_with_no_break_waits_unless_it_is_whole_and_left_alone(tmp_path, follower):
    table, lines = tmp_path / "a.csv", tmp_path / "b.jsonl"
    table.write_text("id,created_at,text\n1,2024-07-01,好\n2,2024-07", "utf-8")
    lines.write_text('{"id":"3","text":"好"}\n{"id":"4","text":"好', "utf-8")
    age(table, 600), age(lines, 600)
    news = follower.look()
    assert (ids(news), [each for each in news.remarks if "aside" in each]) == (["1", "3"], [])
    append(table, "-01,很好".encode()), append(lines, b'"}')
    assert ids(follower.look()) == ["4"]
    age(table, 600)
    assert follower.look().posts["text"].to_list() == ["很好"]


@pytest.mark.parametrize("size", [5, 3_000])
def test_a_rewritten_file_gives_only_what_is_new(tmp_path, follower, size):
    (path := tmp_path / "a.jsonl").write_bytes(as_lines(rows(0, size)))
    follower.look()
    path.write_bytes(as_lines(rows(1, size + 2)[::-1]))
    assert ids(follower.look()) == [f"p{size}", f"p{size + 1}"]
    (draft := tmp_path / "a.tmp").write_bytes(as_lines(rows(-1, 1)))
    draft.replace(path)
    assert "p-1" in ids(follower.look())


def test_a_renamed_file_without_ids_is_counted_once(tmp_path, follower):
    (path := tmp_path / "a.csv").write_text("text\n好\n好\n", "utf-8")
    before = ids(follower.look())
    path.rename(tmp_path / "b.csv")
    assert ids(follower.look()) == before
    assert len(set(before)) == 2


def test_one_id_on_two_platforms_is_two_posts(tmp_path, follower):
    for platform, expected in (("抖音", ["p0"]), ("快手", ["快手:p0"])):
        (tmp_path / f"{platform}.jsonl").write_bytes(as_lines(rows(0, 1, platform=platform)))
        assert ids(follower.look()) == expected


@pytest.mark.parametrize("name", ["a.json", "a.jsonl.gz"])
def test_a_document_is_read_once_it_is_complete(tmp_path, follower, name):
    posts = rows(0, 3)
    whole = gzip.compress(as_lines(posts)) if "gz" in name else json.dumps(posts, indent=2).encode()
    (path := tmp_path / name).write_bytes(whole[:-20])
    assert follower.look().remarks == []
    path.write_bytes(whole)
    assert ids(follower.look()) == ["p0", "p1", "p2"]


def test_a_database_is_followed_through_its_log(tmp_path, follower):
    database = sqlite3.connect(tmp_path / "crawl.db", isolation_level=None)
    database.executescript("PRAGMA journal_mode=WAL; CREATE TABLE notes (id, text)")
    for name in "ab":
        database.execute("INSERT INTO notes VALUES (?, '好')", [name])
        assert ids(follower.look()) == [name]
    database.close()


def test_an_unreadable_file_is_reported_once_and_stops_no_other(tmp_path, follower, monkeypatch):
    monkeypatch.setattr("weanstream.files.follow.follower._PATIENCE", 0)
    (bad := tmp_path / "a.json").write_text("[{]", "utf-8")
    (tmp_path / "b.jsonl").write_bytes(as_lines(rows(0, 1)))
    news = follower.look()
    assert ids(news) == ["p0"]
    assert "a.json: line 1 is not valid JSON" in news.remarks[0]
    assert follower.look().remarks == []
    monkeypatch.undo()
    with pytest.raises(InputError, match="not valid JSON"):
        Follower([bad], Reading()).opening()


def test_posts_that_a_rewrite_removed_outlast_a_restart_but_not_their_file(tmp_path):
    (folder := tmp_path / "crawl").mkdir()

    def started():
        return Follower([folder], Reading(), Displaced(tmp_path / "state", Reading(), DAY))

    (path := folder / "a.jsonl").write_bytes(as_lines(rows(0, 2)))
    (first := started()).opening()
    for content in (b"", as_lines(rows(1, 3))):
        path.write_bytes(content)
        first.look()
    again = started().opening()
    assert ids(again) == ["p0", "p1", "p2"]
    assert "1 post that rewrites removed" in again.remarks[0]
    path.unlink()
    assert ids(started().opening()) == []


def test_files_that_each_number_their_rows_keep_their_posts_apart(tmp_path):
    (folder := tmp_path / "crawl").mkdir()

    def started():
        return Follower([folder], Reading(), Displaced(tmp_path / "state", Reading(), DAY))

    follower, found = started(), set()
    for name, *texts in ("a甲", "b乙", "a甲丙", "b乙丁", "a甲丙己", "a戊"):
        numbered = [{"id": n, "text": text} for n, text in enumerate(texts, 1)]
        (folder / f"{name}.jsonl").write_bytes(as_lines(numbered))
        found.update(follower.look().posts.select("id", "text").rows())
    assert len(found) == len(dict(found)) == 6
    assert started().opening().posts["id"].n_unique() == 6


def test_rows_appended_one_by_one_are_all_kept_when_their_file_is_replaced(tmp_path):
    displaced, posts = Displaced(tmp_path, Reading(), DAY), read_objects(rows(0, 50)).posts
    for post in posts.iter_slices(1):
        displaced.add(tmp_path / "a.csv", post, whole=False)
    displaced.add(tmp_path / "a.csv", posts[:5], whole=True)
    assert displaced.stored([tmp_path / "a.csv"]).equals(posts[5:])


def test_a_file_caught_in_mid_rewrite_leaves_nothing_kept(tmp_path):
    displaced, posts = Displaced(tmp_path, Reading(), DAY), read_objects(rows(0, 9)).posts
    for part, whole in ((posts, True), (posts[:0], True), (posts[:4], True), (posts[4:], False)):
        displaced.add(tmp_path / "a.csv", part, whole=whole)
    assert not list(tmp_path.iterdir())


def test_a_reply_gets_the_event_of_a_post_that_is_written_after_it(tmp_path, follower):
    replies = [*rows(1, 2, parent_id="p0"), *rows(2, 3, parent_id="p1"), *rows(3, 4, parent_id="x")]
    (tmp_path / "comments.jsonl").write_bytes(as_lines(replies))
    follower.look()
    (tmp_path / "posts.jsonl").write_bytes(as_lines(rows(0, 1, event="暴雨")))
    found = follower.look().posts.select("id", "events").rows()
    assert dict(found) == {f"p{n}": ["暴雨"] for n in range(3)}


@pytest.mark.parametrize("kind", ["parquet", "xlsx", "db"])
def test_a_binary_file_is_survived_at_every_stage_of_its_writing(tmp_path, follower, kind):
    draft, table = tmp_path / "draft.tmp", pl.DataFrame(rows(0, 300))
    if kind == "db":
        with closing(sqlite3.connect(draft)) as database, database:
            database.execute("CREATE TABLE notes (id, created_at, text)")
            database.executemany("INSERT INTO notes VALUES (?, ?, ?)", table.rows())
        whole = draft.read_bytes()
    elif kind == "parquet":
        table.write_parquet(draft)
        whole = draft.read_bytes()
    else:
        whole = next(FIXTURES.rglob("*.xlsx")).read_bytes()
    path, found = tmp_path / f"a.{kind}", []
    for end in (1, 3, 10, 20, len(whole) // 2, len(whole)):
        path.write_bytes(whole[:end])
        found.append(follower.look().posts)
    assert contents(pl.concat(found)) == contents(read_posts([path]).posts)
