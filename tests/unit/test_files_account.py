"""Nothing is misread or dropped in silence."""

import gzip

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.samples import (
    EXPECTED,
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
from weanstream.errors import InputError, SettingError
from weanstream.files import read_posts, sources


def table(folder, *rows, header=HEADER):
    return save(folder, "posts.csv", as_csv([header, *rows]))


def test_one_id_three_times_counts_once(tmp_path):
    loaded = read(table(tmp_path, *[ROWS[0]] * 3))
    assert told(loaded) == "3 rows read: 1 post, 2 repeated, 0 set aside."


def test_a_whole_text_wins_over_a_cut_one(tmp_path):
    loaded = read(table(tmp_path, ["1", "水漫"], ["1", "水漫到一楼"], header=HEADER[:2]))
    assert loaded.posts["text"].to_list() == ["水漫到一楼"]
    assert "another text under the same id" in told(loaded)


def test_equal_rows_without_ids_are_different_posts(tmp_path):
    loaded = read(table(tmp_path, *[["转发微博"]] * 3, header=["text"]))
    assert loaded.posts["id"].n_unique() == 3
    assert "3 posts with no id" in told(loaded)
    assert "3 posts with no time" in told(loaded)


@pytest.mark.parametrize("rounded", ["4.91E+15", "4910000000000000"])
def test_rounded_ids(tmp_path, rounded):
    loaded = read(table(tmp_path, *([rounded, *row[1:]] for row in ROWS[:2])))
    assert loaded.posts["id"].n_unique() == 2
    assert "spreadsheet has rounded the ids of 2 rows" in told(loaded)


def test_a_short_id_stands_in_for_a_rounded_one(tmp_path):
    path = table(
        tmp_path, ["5E+15", "Oa", "甲"], ["5E+15", "Ob", "甲"], header=["id", "bid", "text"]
    )
    assert read(path).posts["id"].to_list() == ["Oa", "Ob"]


def test_comments_do_not_take_their_posts_id(tmp_path):
    assert (
        len(read(table(tmp_path, ["1", "甲"], ["1", "乙"], header=["微博id", "评论内容"])).posts)
        == 2
    )


CELLS = (["", "1", "2", "4.91E+15"], ["甲", "乙", ""], ["", "2024-07-01"], ["", "社会"])
SOME_ROWS = st.lists(st.tuples(*map(st.sampled_from, CELLS)), max_size=8)


@settings(max_examples=40)
@given(SOME_ROWS.flatmap(lambda rows: st.tuples(st.just(rows), st.permutations(rows))))
def test_the_order_of_rows_changes_nothing(tmp_path_factory, orders):
    folder, header = tmp_path_factory.getbasetemp(), [*HEADER, "category"]
    one, other = (read(table(folder, *rows, header=header)) for rows in orders)
    assert one.posts.sort("id").equals(other.posts.sort("id"))
    assert one.posts["id"].n_unique() == len(one.posts) == one.account.posts


def test_rows_set_aside_are_kept_with_their_lines(tmp_path):
    bad = [["7", "好", "改天"], ["8", "a", "b", "c"], ["9"], ["合计", "", ""]]
    loaded = read(table(tmp_path, *ROWS, *bad))
    assert essentials(loaded) == EXPECTED
    aside = loaded.account.set_aside_rows
    assert aside["line"].to_list() == [6, 7, 8, 9]  # one of the good rows takes two lines
    assert aside["row"].to_list() == [",".join(row) for row in bad]
    assert "not a date" in aside["reason"][0]
    assert "7 rows read: 3 posts, 0 repeated, 4 set aside." in told(loaded)


def test_bad_json_lines_keep_their_place(tmp_path):
    good = as_lines([{"id": "1", "text": "甲"}]), as_lines([{"id": "2", "text": "\U0001f600"}])
    path = save(tmp_path, "posts.txt", '{"id":\n' + '\n{"text":null}\n'.join(good))
    loaded = read_posts([path], keep_rows=True)
    assert loaded.account.set_aside_rows.select("line", "reason").rows() == [
        (1, "it is not valid JSON"),
        (4, "there is no text"),
    ]
    assert loaded.row_status["id"].to_list() == [None, "1", None, "2"]
    assert loaded.table[0]["text"].to_list() == [None, "甲", None, "\U0001f600"]


def test_a_stray_quote_swallows_no_row(tmp_path):
    text = 'id\ttext\n1\t"开头\n2\t平常\n3\t"引号"之后\n4\t"没有结尾\n5\t最后\n'
    texts = read(save(tmp_path, "posts.tsv", text)).posts["text"].to_list()
    assert texts == ['"开头', "平常", '"引号"之后', '"没有结尾', "最后"]


def test_a_damaged_byte_is_reported(tmp_path):
    content = as_csv([HEADER, *ROWS]).encode().replace("害".encode(), b"\xff")
    loaded = read(save(tmp_path, "posts.csv", content))
    assert essentials(loaded)[1:] == EXPECTED[1:]
    assert "--encoding" in told(loaded)


def test_a_late_row_settles_the_order_of_day_and_month(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "PIECE_CHARS", 1)
    rows = [[str(at), "好", "7/1/2024 20:05"] for at in range(200)]
    times = read(table(tmp_path, *rows, ["last", "好", "7/13/2024"])).posts["time"]
    assert times[0] == instant("2024-07-01 20:05+08:00")


@pytest.mark.parametrize(
    ("content", "cause", "cure"),
    [
        ("id,说法\n1,好\n", "'说法'.*--text-column", {"text_column": "说法"}),
        ("微博内容,评论内容\n坏,好\n", "any of.*--text-column", {"text_column": "评论内容"}),
        ("1,好\n", "--text-column", {"text_column": "2"}),
        ("好\n", "--input-format text", {"input_format": "text"}),
        ("text,time\n好,1/2/2024\n", "line 2.*'1/2/2024'.*--date-order", {"date_order": "dmy"}),
        ("id^text\n1^好\n", "--text-column", {"separator": "^"}),
    ],
)
def test_an_ambiguous_file_names_the_flag_that_settles_it(tmp_path, content, cause, cure):
    path = save(tmp_path, "posts.csv", content)
    with pytest.raises(InputError, match=f"posts.csv: .*{cause}"):
        read(path)
    assert read(path, **cure).posts["text"].to_list() == ["好"]


def test_the_crawl_time_can_be_given(tmp_path):
    loaded = read(table(tmp_path, ["1", "好", "今天14:05"]), crawled_at="2024-07-01 20:00")
    assert loaded.posts["time"][0] == instant("2024-07-01 14:05+08:00")


@pytest.mark.parametrize(
    ("name", "content", "options", "cause"),
    [
        ("cut.csv.gz", gzip.compress(b"text\n" + bytes(range(65, 91)) * 9)[:-12], {}, "ended"),
        ("cut.json", '[\n{"text": "a"},\n{"text": ', {}, "line 3 is not valid JSON"),
        ("deep.json", '[{"a":' * 50_000, {}, "nested deeper"),
        ("broken.xlsx", b"PK\x03\x04 no more", {}, "workbook"),
        ("picture.csv", b"\x89PNG\r\n\x1a\n" + bytes(64), {}, "neither text nor"),
        ("page.xls", "<html><table>", {}, "web page"),
        ("quotes.csv", "id,text\n" + 'x","y\n' * 2000, {}, "quotes do not pair"),
        ("a.csv", "text\n好\n", {"id_column": "key"}, "--id-column 'key' is not among"),
        ("a.jsonl", '{"text":"好"}\n', {"time_column": "at"}, "--time-column 'at'"),
    ],
    ids=lambda value: repr(value)[:16],
)
def test_an_unreadable_file_is_named(tmp_path, name, content, options, cause):
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read(save(tmp_path, name, content), **options)


@pytest.mark.parametrize(
    "options", [{"encoding": "hex"}, {"separator": ",,"}, {"crawled_at": "soon"}, {"event": " "}]
)
def test_a_wrong_option_is_named(options):
    with pytest.raises(SettingError, match=next(iter(options)).replace("_", "-")):
        read(**options)
