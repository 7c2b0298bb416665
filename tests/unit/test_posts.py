"""Kafka values to posts."""

import json

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.samples import FORMATS, instant, read, save
from weanstream.posts import limits
from weanstream.posts.decode import decode_messages
from weanstream.posts.documented import ROLES
from weanstream.posts.encode import encode_messages
from weanstream.records import POSTS

GOOD = b'{"id":"good","text":"ok"}'


def message(**fields) -> bytes:
    return json.dumps({"text": "好"} | fields).encode()


def post(**fields) -> dict:
    posts, rejected = decode_messages([message(**fields)])
    assert not rejected
    return posts.row(0, named=True)


def nested(levels: int):
    return [nested(levels - 1)] if levels else 0


def test_the_documented_shape():
    given = {"id": "1", "category": "社会", "platform": "微博", "author": "7"}
    given |= {"author_name": "示例甲", "parent_id": "2", "root_id": "3", "region": "广东"}
    given |= {"likes": 12, "reposts": 0, "url": "https://example.com/1"}
    assert post(created_at="2024-07-01T20:05:09+08:00", event="暴雨", **given) == given | {
        "text": "好",
        "time": instant("2024-07-01T12:05:09Z"),
        "events": ["暴雨"],
        "row": 0,
    }
    assert decode_messages([]).posts.schema == {**POSTS, "row": pl.Int64}


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        (None, "no value"),
        (b"", "not valid JSON"),
        (b'{"id":', "not valid JSON"),
        (b'{"text":"\xff"}', "not UTF-8"),
        (b"5", "not a JSON object"),
        (b"[]", "holds no post"),
        (b'{"id":1}', "name for the text"),
        (b'{"text":"","id":' + b"9" * 5000 + b"}", "not valid JSON"),
        (b"[" * 100_000, "nested deeper"),
        (b'[{"text":"a"},{"text":"b"}]', "has no id"),
        (message(text=None), "no text"),
        (message(text=True), "text is neither"),
        (message(id=[1]), "id is neither"),
        (message(created_at="8分钟前"), "relative"),
        (message(created_at=10**30), "not a date"),
        (message(text="a" * limits.MESSAGE_BYTES), "larger than"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_bad_message_costs_only_itself(value, reason):
    posts, rejected = decode_messages([GOOD, value, GOOD])
    assert posts["row"].to_list() == [0, 2]
    assert [row for row, _ in rejected] == [1]
    assert reason in rejected[0][1]


@pytest.mark.parametrize(
    ("name", "make", "limit"),
    [
        ("text", lambda size: "好" * size, limits.TEXT_CHARS),
        ("id", lambda size: "号" * size, limits.ID_CHARS),
        ("event", lambda size: "雨" * size, limits.EVENT_CHARS),
        ("event", lambda size: ["a", "雨" * size], limits.EVENT_CHARS),
        ("event", lambda size: list(map(str, range(size))), limits.EVENTS),
        ("category", lambda size: "类" * size, limits.FACET_CHARS),
        ("platform", lambda size: "台" * size, limits.FACET_CHARS),
        ("extra", lambda size: nested(size - 1), limits.NESTING),
    ],
)
def test_each_limit_is_exact(name, make, limit):
    posts, rejected = decode_messages([message(**{name: make(limit + more)}) for more in (0, 1)])
    assert posts["row"].to_list() == [0]
    assert f"{limit:,}" in rejected[0][1]


def test_odd_values_that_still_make_a_post():
    assert post(text=2333)["text"] == "2333"
    assert post(text="")["text"] == ""
    assert post(text="好怕\ud83d")["text"] == "好怕?"
    assert post(id=10**30)["id"] == str(10**30)
    assert post(id=0)["id"] == "0"
    assert post(id="", likes=float("nan"))["id"] is None
    assert post(id="1234567e1234")["id"] == "1234567e1234"
    assert post(event=["a", " a", "", 5])["events"] == ["a", "5"]
    assert post(created_at="2099-01-01")["time"] == instant("2099-01-01 00:00+08:00")
    assert post(created_at="8分钟前", crawl_time=1719900000)["time"] == 1719899520000


@pytest.mark.parametrize("text", ["1<2 且 3>2", "<script>x</script>", "a&b=1&copy=2", "请看全文"])
def test_plain_text_is_not_taken_for_markup(text):
    assert post(text=text)["text"] == text


@pytest.mark.parametrize("rounded", ["4.91E+15", 4.91e15, "4,91E+15"])
def test_rounded_ids_do_not_merge_posts(rounded):
    first, second, again = (post(id=rounded, text=text)["id"] for text in "甲乙甲")
    assert first == again != second


@pytest.mark.parametrize("path", sorted(FORMATS.glob("*.json*")), ids=lambda path: path.name)
def test_the_worker_reads_what_files_do(path):
    content = path.read_bytes()
    posts, rejected = decode_messages(content.splitlines() if "l" in path.suffix else [content])
    assert not rejected
    assert posts.drop("row").equals(read(path).posts)


TEXTS = st.lists(
    st.sampled_from(
        ["<br>", "&amp;", "lt;", "&lt;br&gt;", "...全文", " ", "好", "😀", "\n转发内容:"]
    )
    | st.text(max_size=3),
    max_size=5,
).map("".join)
KEYS = st.sampled_from(
    ["id", "text", "created_at", "event", "category", "user", "date", "retweet", "data", "x"]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXTS | st.just("2024-03-09 08:15"),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=4,
)
OBJECTS = st.tuples(TEXTS, st.dictionaries(KEYS, VALUES, max_size=3)).map(
    lambda parts: json.dumps({"text": parts[0]} | parts[1]).encode()
)


@given(st.lists(OBJECTS | st.binary(max_size=8) | st.none(), max_size=6))
def test_a_message_means_the_same_in_any_batch(values):
    posts, rejected = decode_messages(values)
    for row, value in enumerate(values):
        alone = decode_messages([value])
        assert posts.filter(row=row).drop("row").equals(alone.posts.drop("row"))
        assert [why for at, why in rejected if at == row] == [why for _, why in alone.rejected]
        assert len(alone.posts) or alone.rejected


@settings(max_examples=60)
@given(st.lists(OBJECTS, min_size=1, max_size=6))
def test_a_file_and_its_feed_hold_the_same_posts(tmp_path_factory, values):
    path = save(tmp_path_factory.getbasetemp(), "fed.jsonl", b"\n".join(values))
    posts = read(path, date_order="ymd").posts
    assert posts["id"].is_unique().all()
    fed, rejected = decode_messages(encode_messages(posts))
    assert not rejected
    assert fed.drop("row").equals(posts)
    assert set(posts["text"]) >= set(
        decode_messages(values).posts.filter(pl.col("id").is_null())["text"]
    )


PIECES = [
    "好",
    "a",
    " ",
    "\\n",
    '\\"',
    "\\\\",
    "\\/",
    "\\u597d",
    "\\ud83d\\uDE00",
    "\\u0000",
    "\\ud83d",
]
JSON_VALUES = st.lists(st.sampled_from([*PIECES, "\t", "\\x"]), max_size=3).map(
    lambda pieces: f'"{"".join(pieces)}"'
) | st.sampled_from(
    ["null", "0", "-0", "07", "-7", "1719835509", "8" * 19, "9" * 19, "1.0", "true", "[]"]
)


@settings(max_examples=300)
@given(
    JSON_VALUES,
    st.dictionaries(st.sampled_from(sorted(ROLES.keys() - {"parent_id"})), JSON_VALUES, max_size=2),
)
def test_the_documented_shape_means_what_it_would_with_one_more_key(text, others):
    given = {"text": text, "parent_id": '"p"'} | others
    members = ", ".join(f'"{key}": {value}' for key, value in given.items())
    posts, rejected = decode_messages([f"{{{members}}}\r\n".encode()])
    searched = decode_messages([f'{{{members},"x":1}}'.encode()])
    assert (posts.rows(), rejected) == (searched.posts.rows(), searched.rejected)
