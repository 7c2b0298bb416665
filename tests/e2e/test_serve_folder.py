"""`weanstream serve FOLDER` and `feed --follow`, as processes beside a crawler."""

import signal
import subprocess
import time

import polars as pl
import pytest
from playwright.sync_api import expect

from tests.building import frame
from tests.feeds import LEAK, QUAKE, chatter, news
from tests.recovery.pipeline import Pipeline
from tests.served import ANGRY, CALM, COMMAND, flare_up, listening, posts_of, recently, windows
from tests.servers import wait_for
from tests.servers.chat import ChatServer
from weanstream.posts.encode import encode_messages

CONFIG = """
[[watch]]
name = "民生"
any = ["消防员", "会议", "团聚", "涨价", "奸商"]

[[receiver]]
name = "desk"
kind = "webhook"
url_env = "DESK_URL"
"""


def write(path, posts, cut=None):
    """Gives what it left unwritten."""
    content = b"".join(message + b"\n" for message in encode_messages(posts))
    with path.open("ab") as file:
        file.write(content[:cut])
    return content[cut:]


def totals(client):
    return {row["event"]: row["posts"] for row in client.get("/api/events").json()["events"]}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "crawl").mkdir()
    return tmp_path / "crawl"


def test_the_page_follows_a_folder_and_a_restart_gives_the_same_totals(folder, tmp_path, page):
    command = "serve", folder, "--state", tmp_path / "state"
    write(first := folder / "a.jsonl", flare_up("暴雨"))
    with listening(*command) as client:
        assert totals(client) == {"暴雨": 840}
        page.goto(str(client.base_url))
        expect(page.locator("#reasons")).to_contain_text("Anger rising")
        expect(page.locator(".samples")).to_contain_text("涨价")

        rest = write(first, posts_of("暴雨", CALM, windows(14, 14, 2)), cut=-30)
        expect(page.locator("#summary")).to_contain_text("841 posts")
        with first.open("ab") as file:
            file.write(rest)
        expect(page.locator("#summary")).to_contain_text("842 posts")

        (folder / "later").mkdir()
        table = folder / "later" / "b.csv"
        for rows, total in ((["1", "2"], 2), (["2", "3"], 3)):
            lines = [f"{n},夺冠,2024-07-01 20:00,太开心了\n" for n in rows]
            table.write_text("id,event,created_at,text\n" + "".join(lines), "utf-8")
            expect(page.locator("#list li", has_text="夺冠")).to_contain_text(f"{total} posts")
        assert "weanstream_posts_total 845" in client.get("/metrics").text
        page.close()
    with listening(*command, remark="1 post that rewrites removed") as client:
        assert totals(client) == {"暴雨": 842, "夺冠": 3}


def test_an_alert_is_sent_once_whatever_the_restarts(folder, tmp_path, monkeypatch):
    (config := tmp_path / "desk.toml").write_text(CONFIG, "utf-8")
    command = "serve", folder, "--config", config, "--state", tmp_path / "state"
    posts = recently(flare_up("")).with_columns(pl.col("time") + 3_000_000, events=None)
    other = recently(flare_up("停水", ANGRY)).with_columns(pl.col("time") + 3_000_000)
    with ChatServer(time.time) as chat:
        monkeypatch.setenv("DESK_URL", chat.table("webhook")["url"])

        def told():
            return [(each.body["event"], each.body["state"]) for each in chat.received]

        with listening(*command) as client:
            write(folder / "a.jsonl", posts[:750])
            wait_for(told, "the alert")
            assert 'weanstream_event_alerts_firing{event="民生"} 1' in client.get("/metrics").text
        write(folder / "a.jsonl", posts[750:])
        with listening(*command) as client:
            assert totals(client) == {"民生": 840}
            assert client.get("/api/events").json()["firing"] == 1
            # A later alert shows that the outbox has been worked through.
            write(folder / "b.jsonl", other)
            wait_for(lambda: ("停水", "firing") in told(), "another event's alert")
        assert told() == [("民生", "firing"), ("停水", "firing")]


def test_a_missing_folder_is_one_clear_line(tmp_path):
    result = subprocess.run([*COMMAND, "serve", tmp_path / "no", "--port=0"], capture_output=True)
    assert result.returncode == 1
    assert b"is not a file or folder" in result.stderr


def test_feed_follows_a_folder_into_kafka_and_a_restart_counts_nothing_twice(
    folder, kafka_address, redis_url
):
    with Pipeline(kafka_address, redis_url, "kafka-python") as pipeline:
        pipeline.start_worker()
        flags = "--kafka", kafka_address, "--input-topic", pipeline.input.name
        table, total = folder / "a.csv", 0
        table.write_text("event,created_at,text\n", "utf-8")
        for _ in range(2):
            with subprocess.Popen([*COMMAND, "feed", "--follow", folder, *flags]) as feeder:
                try:
                    for _ in range(2):
                        with table.open("a", encoding="utf-8") as file:
                            file.write("暴雨,2024-07-01 20:00,好害怕\n")
                        total += 1
                        pipeline.wait(lambda n=total: pipeline.counted() == n, "the new row")
                finally:
                    feeder.send_signal(signal.SIGTERM)
            assert feeder.returncode == 0
        assert len(pipeline.input.read()) == 2 + 4
        assert pipeline.counted() == 4


def test_a_raw_feed_has_its_stories_at_once_and_goes_on_finding_them(folder, tmp_path):
    write(folder / "a.jsonl", frame(chatter(300) + news("q", QUAKE, 40)))
    with listening("serve", folder, "--state", tmp_path / "state") as client:
        assert totals(client) == {"_other": 300, "岚屿地震": 40}
        write(folder / "a.jsonl", frame(news("l", LEAK, 20, hashtags=["枫桥泄漏"])))
        wait_for(lambda: totals(client).get("枫桥泄漏") == 20, "the new story")


def test_stories_are_found_at_the_start_and_later_and_outlast_a_restart(folder, tmp_path):
    def tagged(tag, texts, first):
        varied = [f"#{tag}#{text}，第{n}楼" for n in range(20) for text in texts]
        return posts_of("", varied, windows(first, first + 2, 40)).with_columns(events=None)

    command = "serve", folder, "--state", tmp_path / "state"
    write(folder / "a.jsonl", tagged("青禾镇救援", CALM, 0))
    with listening(*command) as client:
        assert totals(client) == {"青禾镇救援": 120}
        write(folder / "a.jsonl", tagged("菜价飞涨", ANGRY, 3))
        wait_for(lambda: totals(client).get("菜价飞涨") == 120, "the second story")
        before = totals(client)
    with listening(*command) as client:
        assert totals(client) == before
