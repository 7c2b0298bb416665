"""`weanstream serve` and `weanstream demo`, as processes."""

import json
import os
import pty
import subprocess
import time
from collections import Counter
from datetime import datetime

from playwright.sync_api import expect

from tests.served import COMMAND, add, chromium, engine, flare_up, listening, recently
from tests.servers import RedisServer
from tests.servers.process import wait_for
from weanstream.records import EMOTIONS
from weanstream.runtime.worker import wall_clock
from weanstream.settings import Redis
from weanstream.state.redis import open_store
from weanstream.web.demo.story import story_posts

STORY = "青禾镇暴雨"


def run(*arguments):
    return subprocess.run([*COMMAND, *arguments], capture_output=True, encoding="utf-8")


def test_serve_starts_empty_takes_the_groups_method_and_outlives_redis():
    with (
        RedisServer({"appendonly": "yes"}) as redis,
        listening("serve", "--redis", redis.url) as client,
        chromium() as browser,
    ):
        assert client.get("/api/events").json()["total"] == 0
        store = open_store(Redis(redis.url))
        add(store, recently(flare_up("暴雨")), wall_clock(), engine("lexicon"))
        wait_for(lambda: client.get("/api/events").json()["method"] == "lexicon", "the method")
        assert 'weanstream_event_alerts_firing{event="暴雨"} 1' in client.get("/metrics").text
        page = browser.new_page(locale="en")
        page.goto(str(client.base_url))
        expect(page.locator(".samples")).to_contain_text("涨价", timeout=30_000)

        redis.stop()
        expect(page.locator("#notice")).to_contain_text("Redis at", timeout=30_000)
        expect(page.locator("h1")).to_have_text("暴雨")
        statuses = [client.get(path).status_code for path in ("/api/events", "/readyz", "/healthz")]
        assert statuses == [503, 503, 200]
        assert "weanstream_state_up 0" in client.get("/metrics").text

        redis.start()
        expect(page.locator("#notice")).to_be_hidden(timeout=30_000)


def test_serve_refuses_the_network_without_a_token():
    result = run("serve", "--host", "0.0.0.0")
    assert result.returncode == 1
    assert "needs a token" in result.stderr


def test_into_a_pipe_the_demo_prints_the_storys_records():
    result = run("demo")
    records = [json.loads(line) for line in result.stdout.splitlines()]
    assert result.returncode == 0
    assert Counter(record["type"] for record in records)["post"] == len(story_posts())
    story = [record for record in records if record.get("event") == STORY]
    shares = [record["shares"] for record in story if record["type"] == "event"]
    leading = [max(EMOTIONS, key=shares[window].get) for window in (9, 40, 54, 70)]
    assert leading == ["fear", "love", "anger", "joy"]
    anger = [record["state"] for record in story if record.get("emotion") == "anger"]
    assert anger == ["firing", "resolved"]


def test_the_demos_posts_end_now():
    began = time.time()
    last = json.loads(run("demo", "--posts").stdout.splitlines()[-1])
    assert began - 120 < datetime.fromisoformat(last["created_at"]).timestamp() <= time.time()


def test_on_a_terminal_the_demo_opens_on_an_alert_and_plays_to_the_end():
    ours, terminal = pty.openpty()
    total = story_posts()["events"].list.contains(STORY).sum()
    with listening("demo", "--speed=2000", stdout=terminal) as client:

        def detail():
            return client.get("/api/event", params={"event": STORY}).json()

        assert detail()["total"]["posts"] > total * 0.7
        assert "anger" in [mark["emotion"] for mark in detail()["alerts"]]
        wait_for(lambda: detail()["total"]["posts"] == total, "the end of the story")
        assert client.get("/api/network", params={"event": STORY}).json()["words"]
    os.close(ours)
    os.close(terminal)


def test_a_report_is_not_given_another_formats_name(tmp_path):
    (posts := tmp_path / "posts.txt").write_text("太开心了\n", "utf-8")
    result = run("analyze", posts, "--report", tmp_path / "x.pdf")
    assert (result.returncode, list(tmp_path.iterdir())) == (1, [posts])
    assert "x.html" in result.stderr
