"""Crawlers' files, and the ways in which people save them again."""

import gzip
import json
from datetime import datetime

import pytest
from openpyxl import Workbook

from tests.samples import (
    EXPECTED,
    FORMATS,
    HEADER,
    ROWS,
    as_csv,
    as_lines,
    essentials,
    instant,
    read,
    save,
    told,
)
from weanstream.files import sources

POST, COMMENT, SHORT = "500000000000000{}", "500000000000010{}", "Oexample{}"
CRAWLERS = {
    # posts, id, keeps emoticons, keeps seconds, holds the reposted original
    "MediaCrawler_comments.jsonl": (6, COMMENT, False, True, False),
    "MediaCrawler_contents.jsonl": (8, POST, False, True, False),
    "MediaCrawler_contents_2025.csv": (8, POST, False, True, False),
    "m_weibo_cn.json": (8, POST, True, True, True),
    "nghuyong_comments.jsonl": (6, COMMENT, True, True, False),
    "nghuyong_tweets.jsonl": (8, POST, True, True, False),
    "official_api_statuses.json": (8, POST, True, True, True),
    "weibo-crawler.csv": (8, POST, False, True, True),
    "weibo-crawler.json": (8, POST, False, True, True),
    "weibo-search.csv": (8, POST, False, False, False),
    "weiboSpider.csv": (8, SHORT, False, False, True),
    "weiboSpider.json": (8, SHORT, False, False, True),
}


@pytest.mark.parametrize("name", sorted(path.name for path in FORMATS.iterdir()))
def test_crawler_sample(name):
    count, id_, emoticons, seconds, quotes = CRAWLERS[name]
    loaded = read(FORMATS / name)
    ids, texts, times = zip(*essentials(loaded), strict=True)
    texts = ["".join(text.split()) for text in texts]

    assert told(loaded) == f"{count} rows read: {count} posts, 0 repeated, 0 set aside."
    assert list(ids) == [id_.format(number + (id_ != SHORT)) for number in range(count)]
    assert times[0] == instant("2024-07-01 20:05:00+08:00") + 9000 * seconds
    assert texts[0] == "#青禾镇暴雨#水已经漫到一楼了，好害怕" + "[泪][泪]" * emoticons
    assert texts[1] == '排水口堵了三年没人管,还说"一切正常"？太气人了' + "[怒]" * emoticons
    assert "😱" in texts[3]
    own, *chain = texts[5].split("//@")
    assert own == "愿平安" + "[蜡烛]" * emoticons
    assert [link.partition(":")[2] for link in chain[1:]] == [texts[0]] * quotes
    assert not any(junk in text for text in texts for junk in ("全文", "<", "转发理由"))


TABLE = as_csv([HEADER, *ROWS])
OBJECTS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
SAVINGS = {
    "plain.csv": TABLE,
    "bom.csv": TABLE.encode("utf-8-sig"),
    "gbk.csv": TABLE.encode("gbk"),
    "unicode.txt": as_csv([HEADER, *ROWS], "\t").encode("utf-16"),
    "no-bom.csv": TABLE.encode("utf-16-le"),
    "mac.csv": TABLE.replace("\r\n", "\r"),
    "packed.csv.gz": gzip.compress(TABLE.encode("gbk")),
    "no-ending": TABLE,
    "semicolons.csv": "sep=;\n" + as_csv([HEADER, *ROWS], ";"),
    "pipes.csv": as_csv([HEADER, *ROWS], "|"),
    "quoted.csv": as_csv([HEADER, *ROWS], quoting=1),
    "title.csv": "微博内容\n导出于七月,,\n\n" + TABLE,
    "gaps.csv": as_csv([HEADER, [], ROWS[0], ["", " ", ""], *ROWS[1:], []]),
    "appended.csv": as_csv([HEADER, ROWS[0]]) + "\ufeff" + as_csv([HEADER, *ROWS[1:]]),
    "widened.csv": as_csv(
        [HEADER, ROWS[0], ["id", "likes", "created_at", "text"]]
        + [[id_, "2", time, text] for id_, text, time in ROWS[1:]]
    ),
    "names.csv": as_csv([[" ID ", "Text", "Created At"], *ROWS]),
    "chinese.csv": as_csv([["微博ＩＤ", "微博 内容", "发布时间"], *ROWS]),
    "indexed.csv": as_csv([["", *HEADER], *([at, *row] for at, row in enumerate(ROWS))]),
    "guarded.csv": as_csv([HEADER, *([f'="{id_}"', *rest] for id_, *rest in ROWS)]),
    "two-columns.csv": as_csv(
        [["id", "内容", "日期", "时间"], *([*row[:2], *row[2].split()] for row in ROWS)]
    ),
    "lines.jsonl": "\n" + as_lines(OBJECTS).replace("\n", "\r\n\r\n"),
    "lines.json": as_lines(OBJECTS).encode("gbk"),
    "escaped.jsonl": "\n".join(map(json.dumps, OBJECTS)).encode("utf-16"),
    "mixed.jsonl": as_lines([OBJECTS[0], {"statuses": [OBJECTS[1]]}, OBJECTS[2] | {"likes": 2}]),
    "array.json": json.dumps(OBJECTS, indent=4).encode("utf-8-sig"),
    "scrapy.json": "[\n" + ",\n".join(map(json.dumps, OBJECTS)) + "\n]",
    "pretty.jsonl": "\n".join(json.dumps(each, indent=2) for each in OBJECTS),
    "reply.json": json.dumps({"message": "ok", "data": {"data": OBJECTS}}),
}


@pytest.fixture(params=["whole", "in small blocks"])
def blocks(request, monkeypatch):
    if request.param != "whole":
        monkeypatch.setattr(sources, "PIECE_CHARS", 1)
        monkeypatch.setattr(sources, "_BLOCK_PIECES", 5)


@pytest.mark.usefixtures("blocks")
@pytest.mark.parametrize("name", SAVINGS)
def test_saved_another_way(tmp_path, name):
    loaded = read(save(tmp_path, name, SAVINGS[name]))
    assert essentials(loaded) == EXPECTED
    assert loaded.account.read == len(ROWS)


@pytest.mark.parametrize("name", [name for name in CRAWLERS if name.endswith(".csv")])
@pytest.mark.parametrize("encoding", ["gb18030", "utf-16", "utf-8"])
def test_a_crawlers_table_in_another_encoding(tmp_path, name, encoding):
    text = (FORMATS / name).read_text("utf-8-sig")
    assert read(save(tmp_path, name, text.encode(encoding))).posts.equals(
        read(FORMATS / name).posts
    )


@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "utf-16"])
def test_one_post_a_line(tmp_path, encoding):
    lines = ["[怒]气死了, 真的", '"引号"开头', "内容"]
    loaded = read(save(tmp_path, "posts.txt", "\n\n".join(lines).encode(encoding)))
    assert loaded.posts["text"].to_list() == lines
    assert "one post a line" in told(loaded)


def test_a_workbook(tmp_path):
    book = Workbook()
    book.active.append(["说明", "这是一次导出"])
    sheet = book.create_sheet("数据")
    dated = [[id_, text, datetime.fromisoformat(time)] for id_, text, time in ROWS]
    for row in [[], ["七月"], HEADER, *dated, [7, 2333, "never"]]:
        sheet.append([None, *row])
    book.save(tmp_path / "posts.xlsx")

    loaded = read(tmp_path / "posts.xlsx")

    assert essentials(loaded) == EXPECTED
    assert "[Sheet]: left out" in told(loaded)
    assert "[数据], line 7: " in told(loaded)


def test_a_merged_cell_holds_for_all_its_rows(tmp_path):
    book = Workbook()
    for row in [[], ["事件", "内容"], ["暴雨", "甲"], [None, "乙"], [None, "丙"]]:
        book.active.append([None, *row])
    book.active.merge_cells("B3:B4")
    book.save(tmp_path / "posts.xlsx")
    assert read(tmp_path / "posts.xlsx").posts["events"].to_list() == [["暴雨"], ["暴雨"], None]


def test_a_folder(tmp_path):
    save(tmp_path, "a.csv", as_csv([HEADER, *ROWS[:2]]))
    save(tmp_path, "more/b.jsonl", as_lines(OBJECTS[1:]))
    save(tmp_path, "users.csv", "用户id,昵称\n1,甲\n")
    save(tmp_path, "~$lock.xlsx", b"\0")
    save(tmp_path, "picture.jpg", b"\0")

    loaded = read(tmp_path, tmp_path / "a.csv")

    assert essentials(loaded) == EXPECTED
    assert "4 rows read: 3 posts, 1 repeated" in told(loaded)
    assert "users.csv: left out" in told(loaded)
    assert "picture.jpg" in told(loaded)


def test_the_search_keyword_is_the_event(tmp_path):
    def events(path, **options):
        return set(read(path, **options).posts["events"].list.first())

    searched = save(tmp_path, "结果文件/%23暴雨%23/%23暴雨%23.csv", TABLE)
    assert events(searched) == {"暴雨"}
    assert events(searched, event="洪水") == {"洪水"}
    assert events(FORMATS / "MediaCrawler_contents.jsonl") == {"青禾镇暴雨"}
    assert events(FORMATS / "MediaCrawler_contents.jsonl", event_column="none") == {None}
