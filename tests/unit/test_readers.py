"""Reading a file's texts in processes."""

import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import Future, ThreadPoolExecutor

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from weanstream.methods.model import Model
from weanstream.pipeline.engine import Engine
from weanstream.prefetch import shared_map
from weanstream.runtime import replay
from weanstream.runtime.readers import PROCESS_POSTS, Readers
from weanstream.settings import Scoring, Windows
from weanstream.web.demo.story import story_posts

SCORING = Scoring(method="lexicon", intensity=False)
ABANDONING = """
import os, polars
from tests.unit.test_readers import *
polars.thread_pool_size = lambda: 8
readers = Readers(SCORING)
readers.expect(PROCESS_POSTS)
list(readers.map(Engine.read, Engine(Model.load(SCORING), Windows()), [story_posts()], 1))
os._exit(len(multiprocessing.active_children()))
"""


@pytest.fixture
def engine(monkeypatch):
    monkeypatch.setattr(pl, "thread_pool_size", lambda: 8)
    return Engine(Model.load(SCORING), Windows())


def assert_same(steps, expected):
    for step, alone in zip(steps, expected, strict=True):
        assert_frame_equal(step.posts, alone.posts, check_exact=True)
        assert step.alerts == alone.alerts


def test_processes_give_the_same_records_and_their_loss_changes_none(engine, monkeypatch):
    monkeypatch.setattr(replay, "BATCH_BYTES", 20_000)
    posts = story_posts()
    expected = list(replay.replay(engine, posts))
    assert any(step.alerts for step in expected)

    with Readers(SCORING) as readers:
        readers.expect(PROCESS_POSTS)
        with monkeypatch.context() as patch:
            patch.setattr(Future, "cancel", lambda _: False)  # so that none is taken back
            patch.setattr(engine.model.reader, "read_distinct", None)
            assert_same(replay.replay(engine, posts, readers), expected)

        steps = replay.replay(engine, posts, readers)
        first, processes = next(steps), multiprocessing.active_children()
        assert len(processes) == 3
        for process in processes:
            process.kill()
        assert_same([first, *steps], expected)


def test_a_small_file_a_library_call_and_a_piped_lexicon_start_none(engine, tmp_path):
    os.mkfifo(pipe := tmp_path / "lexicon")
    cases = (SCORING, PROCESS_POSTS - 1), (None, PROCESS_POSTS), (Scoring(lexicon=pipe), 10**7)
    for scoring, posts in cases:
        with Readers(scoring) as readers:
            readers.expect(posts)
            assert not multiprocessing.active_children()


def test_none_outlives_a_killed_run():
    """They share its stdout, which stays open for as long as any is left."""
    done = subprocess.run([sys.executable, "-c", ABANDONING], capture_output=True, timeout=120)
    assert done.returncode == 3, done.stderr


@given(st.lists(st.booleans(), max_size=12), st.integers(1, 4))
def test_each_item_is_done_once_by_the_pool_or_by_the_caller(stuck, ahead):
    done = []

    def work(item):
        done.append(item)
        return item

    with ThreadPoolExecutor(1) as pool:

        def submit(item):
            return Future() if stuck[item] else pool.submit(work, item)

        items = list(range(len(stuck)))
        assert list(shared_map(work, submit, items, ahead)) == items
    assert sorted(done) == items
