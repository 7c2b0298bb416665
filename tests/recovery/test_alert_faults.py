"""Alerts through an outage, a replay and wrong dates, from real workers."""

import json
import time

from tests.alerting import START, WINDOW, texts
from tests.e2e.test_stream import output
from tests.recovery.pipeline import Pipeline
from tests.servers import KafkaServer
from tests.servers.chat import ChatServer
from weanstream.settings import HOUR

CALM, HOT = (60, 6), (60, 45)


def alerts(pipeline):
    found = (json.loads(message.value()) for message in pipeline.output.read())
    return [record for record in found if record["type"] == "alert"]


def send(pipeline, pair, created_at):
    fields = {"event": "停水", "created_at": created_at}
    pipeline.input.write([pipeline.invent(1, text=text, **fields)[0] for text in texts(*pair)])
    pipeline.wait(lambda: pipeline.counted() == len(pipeline.owed), "the posts to be counted")


def with_webhook(chat, folder, settings=""):
    path, url = folder / "weanstream.toml", chat.table("webhook")["url"]
    path.write_text(f'{settings}\n[[receiver]]\nname = "desk"\nkind = "webhook"\nurl = "{url}"\n')
    return path


def test_a_broker_that_is_down_ends_no_alert(redis_url, tmp_path):
    with (
        KafkaServer() as broker,
        ChatServer(time.time) as chat,
        Pipeline(broker.address, redis_url, "kafka-python") as pipeline,
    ):
        config = with_webhook(chat, tmp_path, "[alerts]\nquiet_windows = 3")
        worker = pipeline.start_worker(window="1s", config=config)
        send(pipeline, (60, 60), int(time.time() * 1000))
        pipeline.wait(lambda: chat.received, "the alert")
        broker.kill()
        worker.await_outage(broker.address)
        time.sleep(4)  # over `quiet_windows`
        broker.start()

        send(pipeline, (60, 60), int(time.time() * 1000))
        for _ in range(4):
            time.sleep(1)
            send(pipeline, (60, 0), int(time.time() * 1000))
        pipeline.wait(lambda: len(chat.received) > 1, "the alert to end")
        assert [request.body["cause"] for request in chat.received] == [None, "calm"]


def test_a_replay_by_two_workers_has_the_files_alerts_and_pages_nobody(pipeline, tmp_path):
    waves = [CALM] * 12 + [HOT] * 3 + [CALM] * 12 + [(400, 40)] * 2 + [CALM] * 6 + [HOT] * 2
    events = {"停水": waves, "停电": [(30, 30)] * 3, "别的": [(2, 0)] * 40, "无时间": [(90, 90)]}
    posts = [
        {"id": f"{event}-{slot}-{number}", "text": text, "event": event}
        | ({} if event == "无时间" else {"created_at": START + slot * WINDOW})
        for event, counts in events.items()
        for slot, pair in enumerate(counts)
        for number, text in enumerate(texts(*pair))
    ]
    file = tmp_path / "posts.jsonl"
    file.write_text("\n".join(map(json.dumps, posts)))

    def essence(records):
        keys = ("id", "state", "cause", "window_start")
        return {tuple(r[key] for key in keys) for r in records if r["type"] == "alert"}

    expected = essence(map(json.loads, output("analyze", file).splitlines()))
    assert {cause for _, _, cause, _ in expected} == {None, "calm", "quiet"}
    with ChatServer(time.time) as chat:
        for _ in range(2):
            pipeline.start_worker(config=with_webhook(chat, tmp_path))
        pipeline.await_members(2)
        output("feed", file, kafka=pipeline.settings["kafka"], input_topic=pipeline.input.name)
        pipeline.wait(lambda: essence(alerts(pipeline)) >= expected, "the file's alerts")
        assert (essence(alerts(pipeline)), chat.received) == (expected, [])


def test_a_feed_in_the_wrong_time_zone_is_named_in_the_log_and_a_metric(pipeline):
    worker = pipeline.start_worker()
    for hours, metric, hint in ((8, "ahead", "marked `Z`"), (-8, "long_ago", "no zone")):
        send(pipeline, CALM, int(time.time() * 1000) + hours * HOUR)
        pipeline.wait(lambda hint=hint: hint in worker.log, "the warning")
        name = f"posts_dated_{metric}_total"
        pipeline.wait(lambda name=name: worker.metric(name) == CALM[0], "the metric")
