"""Files from platforms other than Weibo, threads, and what is kept beside a post's text."""

import gzip
import json
import sqlite3
import subprocess
import sys
import tracemalloc
from contextlib import closing
from datetime import UTC, datetime

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

import weanstream
from tests.samples import FORMATS, as_csv, as_lines, instant, read, save, told
from weanstream.errors import InputError
from weanstream.files import documents, read_objects
from weanstream.posts.decode import decode_messages
from weanstream.posts.encode import encode_messages

CASES = FORMATS.parent / "cases"
COUNTS = {
    "nested-replies.json": 3,
    "reply-columns.xlsx": 3,
    "thread-number.csv": 4,
    "douyin-relative-times.csv": 5,
    "relative-no-crawl-time.csv": 4,
    "xiaohongshu-notes.csv": 2,
    "danmaku.csv": 2,
    "bilibili-api.json": 3,
    "mediacrawler": 21,
    "weiboSpider": 3,
    "weiboSpider/1001.txt": 3,
    "posts.parquet": 2,
}


def columns(path, *names, **options):
    return read(path, **options).posts.select(names).rows()


@pytest.mark.parametrize("name", COUNTS)
def test_every_post_is_read_and_can_be_fed(name):
    loaded = read(CASES / name)
    assert (len(loaded.posts), loaded.account.read) == (COUNTS[name], COUNTS[name])
    assert "not read" not in told(loaded)
    assert decode_messages(encode_messages(loaded.posts)).posts.drop("row").equals(loaded.posts)


def test_a_title_is_part_of_the_text():
    assert columns(CASES / "xiaohongshu-notes.csv", "text", "events", "platform")[0] == (
        "气死我了\n排队三小时还没轮到",
        ["青禾镇"],
        "小红书",
    )


def test_bilibilis_mid_is_the_author():
    assert columns(CASES / "bilibili-api.json", "id", "author", "author_name") == [
        ("9", "70", None),
        ("1", "77", "示例甲"),
        ("2", "77", "示例甲"),
    ]


def test_relative_times_and_their_regions():
    path = CASES / "douyin-relative-times.csv"
    assert "5 posts with a time such as" in told(read(path))
    assert "--crawled-at" in told(read(path))
    now = instant("2024-07-01 20:00+08:00")
    rows = columns(path, "time", "region", crawled_at="2024-07-01 20:00")
    days = [((now - time) // 86_400_000, region) for time, region in rows]
    assert days == [(365, None), (150, None), (14, None), (3, "广东"), (3, None)]


def test_a_reply_in_its_comments_row(tmp_path):
    header = ["评论人", "评论内容", "二级评论人", "二级评论内容"]
    rows = [["甲", "修好了吗", "乙", "没有"], ["", "", "丙", "快了"], ["丁", "通了", "戊", "好"]]
    path = save(tmp_path, "a.csv", as_csv([header, *rows, ["丁", "通了", "己", "真好"]]))
    posts = read(path).posts
    authors = dict(posts.select("id", "author").rows())
    assert [(a, authors.get(to)) for a, to in posts.select("author", "parent_id").rows()] == [
        *[("甲", None), ("乙", "甲"), ("丙", "甲")],
        *[("丁", None), ("戊", "丁"), ("己", "丁")],
    ]
    assert weanstream.analyze(path).posts["二级评论人"].to_list() == list("乙乙丙戊戊己己")


@pytest.mark.parametrize("key", ["replies", "sub_comments", "children", "楼中楼", "anything"])
def test_replies_nest_under_any_key(key):
    post = {"content": "末", "time": 1719835509}
    for number in range(8):
        post = {"content": f"第{number}", "time": 1719835509, key: [post]}
    posts = read_objects([post | {"keyword": "暴雨"}]).posts
    assert posts["parent_id"].to_list() == [None, *posts["id"][:-1]]
    assert set(posts["root_id"][1:]) == {posts["id"][0]}
    assert posts["events"].to_list() == [["暴雨"]] * 9
    message = json.dumps(post | {"keyword": "暴雨"}).encode()
    assert decode_messages([message]).posts.drop("row").equals(posts)


# MediaCrawler's field names: those of a post, and those of a comment beside the common ones.
MEDIA_CRAWLER = {
    "微博": (
        "note_id content create_time create_date_time liked_count shared_count note_url nickname",
        "note_id create_time create_date_time comment_like_count parent_comment_id nickname",
    ),
    "抖音": (
        "aweme_id aweme_type title desc create_time liked_count share_count aweme_url nickname",
        "aweme_id create_time like_count parent_comment_id pictures nickname",
    ),
    "小红书": (
        "note_id type title desc video_url time last_update_time liked_count note_url nickname",
        "note_id create_time like_count parent_comment_id pictures nickname",
    ),
    "B站": (
        "video_id video_type title desc create_time liked_count video_danmaku video_url nickname",
        "video_id create_time like_count parent_comment_id nickname",
    ),
    "快手": (
        "video_id video_type title desc create_time liked_count viewd_count video_url nickname",
        "video_id create_time nickname",
    ),
    "贴吧": (
        "note_id title desc note_url publish_time tieba_name tieba_link user_nickname",
        "note_id note_url publish_time parent_comment_id tieba_name user_nickname",
    ),
    "知乎": (
        "content_id content_type content_text title desc content_url created_time user_nickname",
        "content_id content_type publish_time like_count parent_comment_id user_nickname",
    ),
}


def crawled(platform):
    def value(name):
        if name.endswith("time"):
            return 1719835509
        if name.endswith("url"):
            return "https://example.com/7"
        if name in ("title", "desc", "content", "content_text"):
            return "停水三天了"
        return 0 if name.startswith("parent") else 7 if name.endswith(("id", "count")) else "甲"

    common = {"ip_location": "广东", "creator_hash": "ab", "last_modify_ts": 1750000000000}
    post, comment = ({n: value(n) for n in names.split()} for names in MEDIA_CRAWLER[platform])
    return {
        "comments": [comment | common | {"comment_id": n, "content": "气死了"} for n in (8, 9)],
        "contents": [post | common | {"source_keyword": platform}],
        "creators": [{"user_id": "1", "nickname": "甲", "desc": "你好", "fans": 3}],
    }


def write_crawl(folder, kind, tables):
    def grid(rows):
        return [list(rows[0]), *(list(row.values()) for row in rows)]

    book = Workbook()
    for name, rows in tables.items():
        if kind == "csv":
            save(folder, f"{name}.csv", as_csv(grid(rows)).encode("utf-8-sig"))
        elif kind == "json":
            save(folder, f"{name}.json", json.dumps(rows, indent=4))
        elif kind == "parquet":
            pl.DataFrame(rows).write_parquet(folder / f"{name}.parquet")
        elif kind == "xlsx":
            list(map(book.create_sheet(name).append, grid(rows)))
            book.save(folder / "all.xlsx")
        else:
            header, *cells = grid([{"id": n, "add_ts": 1} | row for n, row in enumerate(rows, 1)])
            with closing(sqlite3.connect(folder / "all.db")) as database, database:
                database.execute(f"CREATE TABLE {name} ({', '.join(map(repr, header))})")
                database.executemany(
                    f"INSERT INTO {name} VALUES (?{', ?' * len(header[1:])})", cells
                )


@pytest.mark.parametrize("kind", ["csv", "json", "xlsx", "sqlite", "parquet"])
@pytest.mark.parametrize("platform", MEDIA_CRAWLER)
def test_mediacrawler(tmp_path, platform, kind):
    write_crawl(tmp_path, kind, crawled(platform))
    loaded = read(tmp_path)
    root = "av7" if platform == "B站" else "7"
    assert not loaded.account.set_aside
    assert set(loaded.posts.select("id", "text", "parent_id", "root_id").rows()) == {
        (root, "停水三天了", None, None),
        ("8", "气死了", root, root),
        ("9", "气死了", root, root),
    }
    shared = loaded.posts.select("time", "events", "platform", "author", "author_name", "region")
    assert shared.rows() == [(1719835509000, [platform], platform, "ab", "甲", "广东")] * 3
    assert loaded.posts.filter(id=root)["url"].item() == "https://example.com/7"


def test_platforms_that_share_an_id_keep_their_own_threads(tmp_path):
    for number, platform in enumerate(MEDIA_CRAWLER):
        write_crawl(tmp_path / str(number), "csv", crawled(platform))
    rows = columns(tmp_path, "events", "platform")
    assert sorted(rows) == sorted([([each], each) for each in MEDIA_CRAWLER] * 3)


def test_parquet_with_types_of_its_own(tmp_path):
    row = {"id": 5 * 10**15 + 1, "text": "好", "time": datetime(2024, 7, 1, tzinfo=UTC)}
    for extra, events in (({}, None), ({"event": ["甲", "乙"]}, ["甲", "乙"])):
        pl.DataFrame([row | extra]).write_parquet(tmp_path / "a.parquet")
        assert columns(tmp_path / "a.parquet", "id", "time", "events") == [
            ("5000000000000001", instant("2024-07-01T00:00Z"), events)
        ]


def test_details_that_make_no_sense_cost_no_post():
    post = {"text": "好", "likes": "赞", "转发数": "1.2万", "url": "javascript:x", "parent_id": 0}
    row = read_objects([post]).posts.select("likes", "reposts", "url", "parent_id").row(0)
    assert row == (None, 12_000, None, None)


def test_a_post_that_two_keywords_found_is_in_both_events(tmp_path):
    for keyword, first in (("暴雨", 0), ("救援", 20)):
        rows = [[number, "好"] for number in range(first, first + 100)]
        save(tmp_path, f"结果文件/{keyword}/{keyword}.csv", as_csv([["id", "text"], *rows]))
    result = weanstream.analyze(tmp_path)
    assert dict(result.groups.select("event", "posts").rows()) == {"暴雨": 100, "救援": 100}
    assert result.account.posts == 120


@settings(max_examples=30, deadline=None)
@given(st.lists(st.integers(0, 9), min_size=1, max_size=9), st.randoms(use_true_random=False))
def test_a_reply_takes_the_nearest_event_above_it_in_any_order(parents, chance):
    events = {0: "甲", 3: "乙"}
    parent = dict(enumerate(parents, 1))
    posts = [
        {"id": f"p{at}", "text": "好", "event": events.get(at), "parent_id": f"p{parent.get(at)}"}
        for at in range(len(parents) + 1)
    ]
    chance.shuffle(posts)
    for id_, found in read_objects(posts).posts.select("id", "events").rows():
        at = int(id_[1:])
        for _ in posts:
            at = at if at in events else parent.get(at, at)
        assert found == ([events[at]] if at in events and at <= len(parents) else None)


def test_a_reply_takes_the_hashtag_of_its_thread():
    texts = {"1": "#暴雨# 好大", "2": "好怕", "3": "#救援# 来了"}
    posts = [{"id": id_, "text": text, "root_id": "1"} for id_, text in texts.items()]
    found = weanstream.analyze(posts, events="hashtags").posts["events"]
    assert found.to_list() == [["暴雨"], ["暴雨"], ["救援"]]


def test_text_that_was_not_read_is_reported(tmp_path):
    rows = [["id", "text", "追加"], ["1", "好", "用了三天，已经坏了"]]
    assert "'追加' holds text that was not read" in told(
        read(save(tmp_path, "a.csv", as_csv(rows)))
    )


@pytest.mark.parametrize(
    ("name", "good"), [("a.jsonl.gz", '{"text":"好"}\n'), ("a.csv.gz", "text\n好\n")]
)
def test_an_endless_line_is_set_aside_unread(tmp_path, name, good):
    line = '{"text":"' + "a" * 60_000_000 + "\n"
    path = save(tmp_path, name, gzip.compress((good + line + good).encode(), 1))
    tracemalloc.start()
    try:
        account = read(path).account
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (account.posts, account.set_aside) == (2, 1)
    assert peak < len(line)


def test_an_array_has_no_limit_but_each_of_its_values_has(tmp_path, monkeypatch):
    monkeypatch.setattr(documents, "VALUE_CHARS", 40)
    path = save(tmp_path, "a.json", json.dumps([{"text": str(n)} for n in range(50)], indent=1))
    assert read(path).posts["text"].to_list() == [str(n) for n in range(50)]
    with pytest.raises(InputError, match="line 2 does not end in 40"):
        read(save(tmp_path, "b.json", json.dumps([{"text": "a" * 50}], indent=1)))


@pytest.mark.parametrize(
    ("header", "row", "text"),
    [
        ("笔记标题,笔记内容,评论内容", "停水,三天了,气死了", "气死了"),
        ("视频标题,评论人,内容", "停水,甲,气死了", "气死了"),
        ("笔记id,笔记标题", "a1,停水", "停水"),
    ],
)
def test_a_comment_is_read_without_its_posts_words(tmp_path, header, row, text):
    assert columns(save(tmp_path, "a.csv", f"{header}\n{row}\n"), "text") == [(text,)]


def test_replies_of_an_unknown_shape_are_set_aside():
    loaded = read_objects(
        [{"text": "甲", "replies": [{"words": "乙"}]}, {"text": "丙", "comments": ["丁", "丁"]}]
    )
    assert loaded.posts["text"].to_list() == list("甲丙丁丁")
    assert loaded.account.set_aside == 1


def test_the_command_fails_if_most_rows_are_set_aside(tmp_path):
    path = save(tmp_path, "a.jsonl", as_lines([{"text": "好"}, {}, {}]))
    command = [sys.executable, "-m", "weanstream", "analyze", path]
    run = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    assert run.returncode == 1
    assert run.stderr.startswith("Most rows were set aside (2 of 3).")
    assert '"type":"post"' in run.stdout


def test_files_that_each_number_their_rows(tmp_path):
    for name, text in (("a", "水漫到一楼"), ("b", "桥修好了")):
        save(tmp_path, f"{name}.csv", f"id,text\n1,{text}\n2,大家注意安全\n")
    assert "4 rows read: 3 posts, 1 repeated" in told(read(tmp_path))


def test_a_first_level_comment_beside_a_reply_is_its_parent(tmp_path):
    rows = "评论ID,评论内容,笔记ID,一级评论ID,一级评论内容\n1,修好了吗,n,,\n2,没有,n,1,修好了吗\n"
    assert columns(save(tmp_path, "a.csv", rows), "id", "text", "parent_id", "root_id") == [
        ("1", "修好了吗", "n", "n"),
        ("2", "没有", "1", "n"),
    ]
