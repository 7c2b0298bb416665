"""Stores filled with posts, and servers and browsers to look at them."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import count
from threading import Thread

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
from weanstream.settings import HOUR, MINUTE, Scoring, Windows
from weanstream.state.memory import MemoryStore
from weanstream.web.access import Access
from weanstream.web.demo.story import START
from weanstream.web.server import PageServer
from weanstream.web.views import Views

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
def chromium() -> Iterator[Browser]:
    path = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    assert path, "the page is tested in a real browser: install chromium"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path)
        yield browser
        browser.close()
