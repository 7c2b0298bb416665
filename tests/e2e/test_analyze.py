"""`analyze` and `feed`, as a user runs them."""

import csv
import gzip
import json
import os
import pty
import subprocess
import sys
import time
from contextlib import suppress

import polars as pl
import pytest
from openpyxl import load_workbook

from tests.samples import FORMATS, HEADER, ROWS, as_csv, as_lines, read, save
from tests.servers.topics import Topic
from weanstream.cli.feed import _when_due
from weanstream.posts.decode import decode_messages

COMMAND = [sys.executable, "-m", "weanstream"]


def run(*arguments, stdin=b"", code=0, **variables):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        env=os.environ | variables,
    )
    assert done.returncode == code, done.stderr
    return done.stdout.decode(), done.stderr.decode()


@pytest.fixture
def sheet(tmp_path):
    rows = [[*row, "社会", "微博"] for row in [*ROWS[::-1], ROWS[0], ["9", "=1+1", "never"]]]
    return save(tmp_path, "in.csv", as_csv([[*HEADER, "类别", "平台"], *rows]))


def test_neither_row_order_nor_the_hosts_zone_matters(tmp_path):
    path = save(tmp_path, "posts.csv", as_csv([HEADER, *ROWS]))
    backwards = gzip.compress(as_csv([HEADER, *ROWS[::-1]]).encode("gbk"))

    out, err = run("analyze", path, "--event", "暴雨", TZ="UTC")

    assert run("analyze", "-", "--event", "暴雨", stdin=backwards, TZ="America/Lima")[0] == out
    records = [json.loads(line) for line in out.splitlines()]
    assert [record["type"] for record in records] == ["post"] * 3 + ["event"] * 3
    assert records[0]["created_at"] == "2024-07-21T20:05:09+08:00"
    assert records[0]["events"] == ["暴雨"]
    assert err == "3 rows read: 3 posts, 0 repeated, 0 set aside.\n"


def test_the_number_of_cores_changes_no_byte():
    """The demo's story, many times over, so that many alerts are explained together."""
    story = pl.read_ndjson(run("demo", "--posts")[0].encode())
    copies = [story.with_columns(pl.col("id", "event") + f"/{n}") for n in range(6)]
    posts = pl.concat(copies).write_ndjson().encode()
    outputs = {run("analyze", "-", stdin=posts, POLARS_MAX_THREADS=n)[0] for n in "14"}
    assert len(outputs) == 1
    assert outputs.pop().count('"state":"firing"') >= 6


def test_a_workbook_has_the_users_rows_and_the_tables(sheet, tmp_path):
    out, _ = run("analyze", sheet, "-o", tmp_path / "out.xlsx", "--window", "1h")

    book = load_workbook(tmp_path / "out.xlsx")
    posts, windows, groups, _ = (
        [dict(zip(header, row, strict=True)) for row in rows]
        for header, *rows in (page.values for page in book)
    )
    assert not out
    assert [row["text"] for row in posts] == [row[1] for row in [*ROWS[::-1], ROWS[0]]] + ["=1+1"]
    assert posts[1]["id"] == ROWS[1][0]
    assert posts[1]["label"] == "anger"
    assert {posts[2]["remark"], posts[3]["remark"]} == {None, "repeated"}
    assert posts[4]["remark"].startswith("set aside: the time")
    assert [(str(row["window_start"]), row["posts"]) for row in windows] == [
        ("2024-07-21 20:00:00", 3)
    ]
    assert [(row["category"], row["platform"], row["posts"]) for row in groups[1:]] == [
        ("社会", "微博", 3),
        ("社会", None, 3),
        (None, "微博", 3),
    ]
    assert groups[1]["positive_share"] == pytest.approx(windows[0]["positive_share"], abs=1e-3)


def test_csv_tables_a_report_and_the_rows_set_aside(sheet, tmp_path):
    files = {"-o": "out.csv", "--report": "out.html", "--set-aside": "aside.jsonl"}
    run(
        "analyze",
        sheet,
        *(each for flag, name in files.items() for each in (flag, tmp_path / name)),
    )

    sides = {f"out.{name}.csv" for name in ("windows", "groups", "alerts")}
    assert {path.name for path in tmp_path.iterdir()} == {"in.csv", *files.values(), *sides}
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row["label"] for row in csv.DictReader(file)][1::3] == ["anger", ""]
    assert json.loads((tmp_path / "aside.jsonl").read_bytes())["row"] == "9,=1+1,never,社会,微博"
    assert "in.csv" in (tmp_path / "out.html").read_text("utf-8")


def test_a_run_with_no_post_fails_and_writes_nothing(tmp_path):
    _, err = run("analyze", "-", "-o", tmp_path / "out.jsonl", stdin=b'{"id":1}\n', code=1)
    assert "--text-column" in err
    assert err.endswith("weanstream: no row could be read as a post\n")
    assert not list(tmp_path.iterdir())


def test_a_terminal_gets_a_summary_that_posts_cannot_steer(tmp_path):
    event, text = "[red]雨[/x]\x1b]0;title\x07", "排水口又堵了，气死我了\x1b[2J"
    posts = [{"text": f"{text}{at}", "event": event, "platform": "[b]站"} for at in range(9)]
    ours, theirs = pty.openpty()
    command = [*COMMAND, "analyze", save(tmp_path, "posts.jsonl", as_lines(posts))]
    environment = os.environ | {"COLUMNS": "120", "TERM": "xterm"}
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env=environment) as process:
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # Linux's way of saying that the other end has closed
            while piece := os.read(ours, 4096):
                shown += piece
    os.close(ours)
    assert process.returncode == 0
    for wanted in ("Scoring", "[red]雨[/x]", "[b]站", "排水口", "anger", "positive", "9 rows read"):
        assert wanted in shown.decode()
    for unwanted in (b"\x1b]0", b"\x1b[2J", b'"type"'):
        assert unwanted not in shown


def test_a_closed_pipe_is_no_error(sheet):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, "analyze", sheet], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


def test_feed_sends_what_analyze_reads(kafka_address):
    topic, path = Topic(kafka_address), FORMATS / "weibo-crawler.csv"

    _, err = run("feed", path, "--kafka", kafka_address, "--input-topic", topic.name)

    messages = topic.read()
    posts = decode_messages([message.value() for message in messages]).posts.drop("row")
    assert posts.sort("id").equals(read(path).posts.sort("id"))
    assert [message.key().decode() for message in messages] == posts["id"].to_list()
    assert "Sent 8 posts" in err


def test_feed_fails_when_a_post_is_refused(kafka_address):
    topic = Topic(kafka_address).create(config={"max.message.bytes": "1000"})
    large = {"id": "large", "text": "".join(chr(0x4E00 + at * 7) for at in range(2000))}
    posts = as_lines([large, {"id": "small", "text": "好"}]).encode()

    _, err = run(
        "feed", "-", "--kafka", kafka_address, "--input-topic", topic.name, stdin=posts, code=1
    )

    assert "refused 1 of 2 posts; the first was large" in err
    assert [message.key() for message in topic.read()] == [b"small"]


def test_a_replay_keeps_time_but_skips_long_silences(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])
    monkeypatch.setattr(time, "sleep", lambda seconds: clock.append(clock.pop() + seconds))
    posts = pl.DataFrame({"id": list("dcbea"), "time": [120_000, 0, 0, 10**12, None]})
    sent = [(clock[0], batch["id"].to_list()) for batch in _when_due(posts, 60)]
    assert sent == [(0, ["a", "b", "c"]), (2, ["d"]), (12, ["e"])]
