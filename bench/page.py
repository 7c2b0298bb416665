"""How long the page takes to open, and what its viewers cost Redis, with few events and many.

    python -m bench.page [--events 10000]

Ten events have a week of windows, one in a hundred has an alert, and the rest are small.
"""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median

import httpx
import polars as pl

from tests.served import CALM, NOW, WINDOW, add, chromium, flare_up, listening, posts_of, windows
from tests.servers import RedisServer
from weanstream.settings import DAY, Redis
from weanstream.state.redis import open_store
from weanstream.web.sharing import FRESH

_RUNS, _POLLS = 7, 5
_WATCH = """
window.seen = {};
const parts = {list: "#list li", whole: "main:has(canvas) #reasons .standing"};
new MutationObserver(() => {
  for (const [name, part] of Object.entries(parts))
    if (document.querySelector(part)) seen[name] ??= performance.now();
}).observe(document, {childList: true, subtree: true});
"""


def fill(redis: Redis, events: int) -> None:
    store = open_store(redis)
    week = [time for time in range(NOW - 7 * DAY, NOW, WINDOW) for _ in range(3)]
    for number in range(10):
        add(store, posts_of(f"长期话题{number}", CALM, week))
    alerted = max(1, events // 100)
    add(store, pl.concat(flare_up(f"突发事件{number}") for number in range(alerted)))
    small = range(events - 10 - alerted)
    add(
        store,
        pl.concat(posts_of(f"小话题{n}", CALM, windows(n % 20, n % 20 + 2, 2)) for n in small),
    )


def open_page(url: str) -> dict[str, float]:
    """Median milliseconds from navigation, each time in a browser context with an empty cache."""
    runs = []
    with chromium() as browser:
        for _ in range(_RUNS):
            time.sleep(FRESH)
            with browser.new_context() as context:
                page = context.new_page()
                page.add_init_script(_WATCH)
                page.goto(url)
                page.locator("main:has(canvas) #reasons .standing").wait_for()
                runs.append(page.evaluate("seen"))
    return {part: median(run[part] for run in runs) for part in runs[0]}


def redis_load(client: httpx.Client, redis: Redis, viewers: int) -> float:
    """The part of a core that Redis spends while each viewer asks for the list once a second."""

    def view(number: int) -> None:
        time.sleep(number / viewers)
        for _ in range(_POLLS):
            client.get("/api/events").raise_for_status()
            time.sleep(1)

    def spent() -> float:
        with open_store(redis).connection.client() as server:
            used = server.info("cpu")
        return used["used_cpu_user"] + used["used_cpu_sys"]

    before, began = spent(), time.monotonic()
    with ThreadPoolExecutor(viewers) as threads:
        list(threads.map(view, range(viewers)))
    return (spent() - before) / (time.monotonic() - began)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=10_000)
    with RedisServer() as server:
        for events in (30, parser.parse_args().events):
            redis = Redis(server.url, group=f"events-{events}")
            fill(redis, events)
            with listening("serve", "--redis", redis.redis, "--group", redis.group) as client:
                for view, fragment in (("first page", ""), ("week-long events", "#q=长期")):
                    times = open_page(f"{client.base_url}{fragment}")
                    print(
                        f"{events:>6} events, {view}: the list in {times['list']:.0f} ms, "
                        f"every view in {times['whole']:.0f} ms"
                    )
                for viewers in (1, 20, 100):
                    load = redis_load(client, redis, viewers)
                    print(f"{events:>6} events, {viewers} viewers: {load:.1%} of a Redis core")


if __name__ == "__main__":
    main()
