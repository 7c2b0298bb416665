"""Alerts from real workers, on a real Kafka and Redis, to a robot that checks its signature."""

import json
import time

from tests.alerting import WINDOW, check_record, texts
from tests.recovery.pipeline import Pipeline
from tests.servers.chat import SECRET, TOKEN, ChatServer

CALM, HOT = (60, 6), (60, 45)
CONFIG = """
[[watch]]
name = "停水"
any = ["停水", "自来水"]

[[receiver]]
name = "desk"
kind = "dingtalk"
url_env = "DESK_URL"
secret_env = "DESK_SECRET"
per_minute = 600
"""


def test_one_alert_is_told_once_through_a_failure_a_restart_and_a_second_worker(
    kafka_address, redis_url, tmp_path, monkeypatch
):
    config = tmp_path / "weanstream.toml"
    config.write_text(CONFIG, "utf-8")
    first = (int(time.time() * 1000) // WINDOW - 10) * WINDOW

    def send(slots, pair):
        for slot in slots:
            fields = {"event": None, "created_at": first + slot * WINDOW}
            made = (pipeline.invent(1, text=f"自来水：{text}", **fields) for text in texts(*pair))
            pipeline.input.write([message for (message,) in made])
        pipeline.wait(lambda: pipeline.counted() == len(pipeline.owed), "the posts to be counted")

    def records():
        found = (json.loads(message.value()) for message in pipeline.output.read())
        return [record for record in found if record["type"] == "alert"]

    with (
        ChatServer(time.time) as chat,
        Pipeline(kafka_address, redis_url, "kafka-python") as pipeline,
    ):
        monkeypatch.setenv("DESK_URL", chat.table("dingtalk")["url"])
        monkeypatch.setenv("DESK_SECRET", SECRET)
        chat.answer = (200, b'{"errcode": 310000}')
        worker = pipeline.start_worker(config=config)
        send(range(6), CALM)
        send([6], HOT)
        pipeline.wait(lambda: worker.metric("notification_failures_total"), "a failed send")
        pipeline.wait(records, "the alert record")
        worker.stop()
        assert "errcode 310000" in worker.log

        chat.answer = None
        pipeline.start_worker(config=config)
        pipeline.start_worker(config=config)
        send([6], HOT)
        send(range(7, 10), CALM)
        pipeline.wait(lambda: len(chat.received) >= 2 and len(records()) >= 2, "the resolution")

        assert [(r["event"], r["state"]) for r in records()] == [
            ("停水", "firing"),
            ("停水", "resolved"),
        ]
        assert [request.text[:4] for request in chat.received] == ["【告警】", "【解除】"]
        for record in records():
            check_record(record)
        logs = "".join(each.log for each in pipeline.workers)
        assert [secret for secret in (TOKEN, SECRET) if secret in logs] == []
