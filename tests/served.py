"""Stores filled with posts, and servers and browsers to look at them."""

import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import count
from pathlib import Path
from threading import Thread

import httpx
import polars as pl
from playwright.sync_api import Browser, sync_playwright
from starlette.types import ASGIApp

from weanstream.alerts.alerter import Alerter
from weanstream.alerts.progress import SETTLE
from weanstream.methods.model import Model
from weanstream.pipeline.engine import Engine
from weanstream.ports import Store
from weanstream.records import POSTS
from weanstream.runtime.memory_monitor import MemoryMonitor
from weanstream.runtime.refresh import Refresher
from weanstream.runtime.replay import replay
from weanstream.runtime.worker import wall_clock
from weanstream.settings import HOUR, MINUTE, Scoring, Windows
from weanstream.state.memory import MemoryStore
from weanstream.web.access import Access
from weanstream.web.demo.story import START
from weanstream.web.report import Report
from weanstream.web.server import PageServer
from weanstream.web.views import Views

COMMAND = (sys.executable, "-m", "weanstream")
WINDOW = 5 * MINUTE
NOW = START + 2 * HOUR
CALM = (
    "感谢消防员和志愿者，致敬英雄[心]",
    "会议明天上午在礼堂举行",
    "雨停了，全家团聚真开心[哈哈]",
)
ANGRY = ("超市涨价太黑心了，气死我了[怒]", "奸商倒卖物资，无耻，必须严惩[怒]")

_ids = count()


@cache
def engine(method: str = "adaptive") -> Engine:
    return Engine(Model.load(Scoring(method)), Windows())


def posts_of(
    event: str, texts: Sequence[str], times: Sequence[int | None], **fields: str
) -> pl.DataFrame:
    """One post for each time, with the texts in turn."""
    rows = [
        {"id": f"p{next(_ids)}", "text": texts[n % len(texts)], "time": time, "events": [event]}
        | fields
        for n, time in enumerate(times)
    ]
    return pl.DataFrame(rows, POSTS)


def windows(first: int, last: int, each: int) -> list[int]:
    """So many times in each of these windows, numbered from START."""
    return [START + n * WINDOW + k * 1_000 for n in range(first, last + 1) for k in range(each)]


def flare_up(event: str, angry: Sequence[str] = ANGRY, **fields: str) -> pl.DataFrame:
    """An hour of calm and two windows of anger, from 18:00 on."""
    calm = posts_of(event, CALM, windows(0, 11, 60), **fields)
    return pl.concat([calm, posts_of(event, angry, windows(12, 13, 60), **fields)])


def recently(posts: pl.DataFrame) -> pl.DataFrame:
    """Moved by whole windows, so that NOW is the present: an alert of long ago is not firing."""
    return posts.with_columns(pl.col("time") + (wall_clock() - NOW) // WINDOW * WINDOW)


def add(store: Store, posts: pl.DataFrame, now: int = NOW, using: Engine | None = None) -> None:
    """What a worker would do with them, less the publishing."""
    using = using or engine()
    store.claim(using.fingerprint("posts"))
    changes = using.changes(pl.concat(step.posts for step in replay(using, posts)), now)
    assert store.commit([], changes, now)
    alerter = Alerter(store, using.model, using.windows, using.watchlist, MemoryMonitor())
    alerter.review(changes.windows, now)
    alerter.review(changes.windows.clear(), now + SETTLE)
    while Refresher(store, using, MemoryMonitor()).step(now + MINUTE):
        pass


def views_of(*posts: pl.DataFrame, method: str = "adaptive") -> Views:
    store = MemoryStore()
    if posts:
        add(store, pl.concat(posts), using=engine(method))
    return Views(store, lambda _: engine(method).model, lambda: NOW)


def report_of(posts: pl.DataFrame, path: Path, title: str = "") -> str:
    report = Report(engine(), title)
    for step in replay(engine(), posts):
        report.add(step)
    report.write(path)
    return path.as_uri()


@contextmanager
def serving(app: ASGIApp) -> Iterator[str]:
    server = PageServer(Access(port=0))
    thread = Thread(target=server.run, args=(app,))
    thread.start()
    try:
        yield server.url
    finally:
        server.stop()
        thread.join()


@contextmanager
def listening(*arguments, stdout=None, remark=""):
    """A client of the command, which must then stop on Ctrl-C having made only this `remark`.

    None allows any.
    """
    command = [*COMMAND, *arguments, "--port=0"]
    with subprocess.Popen(command, stdout=stdout, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(word for word in process.stderr.readline().split() if "://" in word)
            with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
                yield client
        finally:
            process.send_signal(signal.SIGINT)
        said = process.stderr.read().splitlines()
        assert remark is None or [remark in line for line in said] == [True] * bool(remark), said


@contextmanager
def chromium() -> Iterator[Browser]:
    path = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    assert path, "the page is tested in a real browser: install chromium"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path)
        yield browser
        browser.close()
