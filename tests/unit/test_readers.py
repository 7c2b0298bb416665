"""Reading a file's texts in processes."""

import multiprocessing
import os
import subprocess
import sys

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from tests.servers import wait_for
from weanstream.errors import WeanstreamError
from weanstream.methods.model import Model
from weanstream.pipeline.engine import Engine
from weanstream.runtime.readers import PROCESS_POSTS, Readers
from weanstream.settings import Scoring, Windows
from weanstream.web.demo.story import story_posts

SCORING = Scoring(method="lexicon", intensity=False)
ABANDONING = """
import os, polars
from tests.unit.test_readers import *
polars.thread_pool_size = lambda: 8
readers = Readers(Engine(Model.load(SCORING), Windows()), SCORING)
readers.expect(PROCESS_POSTS)
list(readers.read([story_posts()]))
os._exit(len(multiprocessing.active_children()))
"""


@pytest.fixture
def engine(monkeypatch):
    monkeypatch.setattr(pl, "thread_pool_size", lambda: 8)
    return Engine(Model.load(SCORING), Windows())


def test_processes_read_as_the_engine_does_and_the_loss_of_one_is_named(engine):
    batches = list(story_posts().iter_slices(200))
    readers = Readers(engine, SCORING)
    readers.expect(PROCESS_POSTS)
    for read, batch in zip(readers.read(batches), batches, strict=True):
        assert_frame_equal(read, engine.read(batch), check_exact=True)

    multiprocessing.active_children()[0].kill()
    wait_for(lambda: not multiprocessing.active_children(), "the pool to end")
    with pytest.raises(WeanstreamError, match="memory"), readers:
        list(readers.read(batches))


def test_a_small_file_a_library_call_and_a_piped_lexicon_start_none(engine, tmp_path):
    os.mkfifo(pipe := tmp_path / "lexicon")
    cases = (SCORING, PROCESS_POSTS - 1), (None, PROCESS_POSTS), (Scoring(lexicon=pipe), 10**7)
    for scoring, posts in cases:
        with Readers(engine, scoring) as readers:
            readers.expect(posts)
            assert not multiprocessing.active_children()


def test_none_outlives_a_killed_run():
    """They share its stdout, which stays open for as long as any is left."""
    done = subprocess.run([sys.executable, "-c", ABANDONING], capture_output=True, timeout=120)
    assert done.returncode == 3, done.stderr
