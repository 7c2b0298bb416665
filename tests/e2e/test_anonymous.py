"""`--anonymous`: no account's name in anything that is stored or written."""

import json
from zipfile import ZipFile, is_zipfile

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.briefed import CANCELLED, EVENT, story
from tests.building import NOW, engine_for, frame, message, post
from tests.e2e.test_analyze import run
from weanstream.pipeline.anonymous import anonymised
from weanstream.ports import Ports
from weanstream.runtime.memory_log import MemoryLog
from weanstream.runtime.memory_monitor import MemoryMonitor
from weanstream.runtime.worker import Worker
from weanstream.settings import Outputs, Progress
from weanstream.state.memory import MemoryStore

NAMES = ("青禾票务", "小号1", "路人甲", "Passer_B", "路人丙", "7654321", "example.com")
CHAIN = "回复@路人甲:气死了[怒] L路人丙的微博视频//@Passer_B:这种票不该再卖"
MESSAGES = [
    *map(message, story()),
    *(message(post(n, CHAIN, CANCELLED, EVENT, author="7654321")) for n in range(9)),
    '{"text": "@路人甲 你看", "created_at": "某日"}'.encode(),
]


def names_in(text):
    return {name for name in NAMES if name in text}


def written(path):
    if not is_zipfile(path):
        return path.read_text()
    with ZipFile(path) as parts:
        return "".join(parts.read(name).decode(errors="ignore") for name in parts.namelist())


def test_no_file_names_an_account(tmp_path):
    (source := tmp_path / "posts.jsonl").write_bytes(b"\n".join(MESSAGES))
    assert names_in(str([json.loads(each) for each in MESSAGES])) == set(NAMES)
    (out := tmp_path / "out").mkdir()
    outputs = ("-o", out / "a.xlsx", "--report", out / "a.html", "--set-aside", out / "a.jsonl")
    _, told = run("analyze", source, *outputs, "--anonymous")
    run("brief", source, "-o", out / "b.html", WEANSTREAM_ANONYMOUS="1")
    assert not names_in(told + "".join(map(written, out.iterdir())))
    assert all("这种票不该再卖" in written(out / name) for name in ("a.xlsx", "b.html"))
    assert json.loads(written(out / "a.jsonl"))["line"] == len(MESSAGES)


@pytest.mark.parametrize("anonymous", [True, False])
def test_a_worker_stores_and_publishes_no_name(anonymous):
    log, store, outputs = MemoryLog(), MemoryStore(), Outputs(anonymous=anonymous)
    log.publish("posts", [b""] * len(MESSAGES), MESSAGES)
    ports = Ports(source := log.source("posts", "a"), log.sink(), store, MemoryMonitor())
    tasks = Worker(ports, engine_for(), "posts", outputs, Progress(), {}).tasks
    while tasks["consume"].step(NOW) and source.lag():
        pass
    tasks["publish"].step(NOW)
    samples = store.samples({EVENT: store.timelines([EVENT])["start"].to_list()})
    (letter,) = log.values(outputs.dead_letters)
    assert len(samples) == len(MESSAGES) - 1
    assert bool(names_in(letter.decode())) != anonymous
    kept = samples.write_ndjson() + b"".join(log.values(outputs.posts)).decode()
    assert bool(names_in(kept)) != anonymous


@given(
    st.lists(
        st.sampled_from(
            [
                "好开心",
                "[泪]",
                "，",
                " ",
                "//@小王:",
                "回复@Ab_c:",
                "@李 ",
                "#暴雨#",
                " http://t.cn/a ",
            ]
        )
    ).map("".join)
)
def test_scores_do_not_change(text):
    posts = frame([post(1, text)])
    scored = engine_for().score_alone(pl.concat([posts, anonymised(posts)]))
    assert scored.select("label", "anger", "joy", "sad").n_unique() == 1
