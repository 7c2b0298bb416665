"""The commands together, as an operator runs them, on a real Kafka and Redis."""

import json
import subprocess
from datetime import datetime, timedelta

import pytest

from tests.recovery.pipeline import Pipeline
from tests.recovery.processes import WEANSTREAM, flags
from tests.servers import RedisServer, free_port
from tests.servers.secured import PASSWORD, USER

REDIS_PASSWORD = "redis-test-password"


def run(*arguments, **settings) -> subprocess.CompletedProcess:
    command = [WEANSTREAM, *map(str, arguments), *flags(**settings)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120)


def output(*arguments, **settings) -> str:
    result = run(*arguments, **settings)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture
def pipeline(kafka_address, redis_url):
    with Pipeline(kafka_address, redis_url, "kafka-python") as pipeline:
        yield pipeline


def test_two_workers_agree_with_analyze(pipeline, tmp_path):
    file = tmp_path / "posts.jsonl"
    file.write_text(output("demo", "--posts"), "utf-8")
    records = [json.loads(line) for line in output("analyze", file).splitlines()]
    ids = {record["id"] for record in records if record["type"] == "post"}
    counts = {
        (
            record["event"],
            datetime.fromisoformat(record["window_start"]).timestamp() * 1000,
        ): record["posts"]
        for record in records
        if record["type"] == "event"
    }
    workers = [pipeline.start_worker(), pipeline.start_worker()]
    pipeline.await_members(2)

    output("feed", file, kafka=pipeline.settings["kafka"], input_topic=pipeline.input.name)

    pipeline.wait(lambda: pipeline.published() == (ids, counts), "the records that analyze gave")
    assert len(counts) > 50
    assert all(worker.metric("posts_total") for worker in workers)
    ends = pipeline.input.ends()
    pipeline.wait(lambda: pipeline.input.committed(pipeline.group) == ends, "offsets for monitors")


def test_an_edge_grows_with_its_posts_and_leaves_with_its_window(pipeline):
    worker = pipeline.start_worker(network_window="1h")
    opening = datetime.fromisoformat("2024-07-01T20:00+08:00")

    def post(hours: int, *texts: str) -> None:
        time = (opening + timedelta(hours=hours)).isoformat()
        for text in texts:
            pipeline.input.write(pipeline.invent(1, text=text, event="暴雨", created_at=time))
        pipeline.wait(lambda: pipeline.counted() == len(pipeline.owed), "the posts to be counted")

    def anger() -> float:
        network = output(
            "network", "暴雨", "--json", redis=pipeline.state.redis, group=pipeline.group
        )
        edges = [
            edge for edge in json.loads(network)["edges"] if set(edge["words"]) == {"堤坝", "预警"}
        ]
        return sum(edge["weights"]["anger"] for edge in edges)

    post(0, "堤坝垮了，预警在哪里[怒]", "没有预警，堤坝也没人管[怒]")
    first = anger()
    post(0, "堤坝年年修，预警次次晚[怒]", "预警迟到，堤坝失守[怒]")
    assert anger() > first > 0
    post(3, "太阳出来了，孩子们回到学校[哈哈]")
    assert anger() == 0

    assert worker.metric("posts_total") == 5
    pipeline.wait(lambda: worker.metric("refreshes_total"), "a refresh")


def test_an_unreadable_message_is_set_aside_and_sigterm_publishes_the_rest(pipeline):
    worker = pipeline.start_worker()
    pipeline.input.write([(b"bad", b"{not json"), (b"gone", None)], partition=0)
    pipeline.send(200, partition=0)
    pipeline.wait(lambda: pipeline.counted() == 200, "the posts to be counted")

    worker.stop()

    assert worker.status == 0
    assert sum(pipeline.published()[1].values()) == 200
    assert pipeline.input.members(pipeline.group) == []
    letters = [json.loads(message.value()) for message in pipeline.dead.read()]
    assert sorted(letter["offset"] for letter in letters) == [0, 1]
    assert all(letter["reason"] for letter in letters)


@pytest.fixture
def secured(secured_kafka, certificates):
    """A pipeline whose workers reach both servers over TLS, with passwords."""
    port = free_port()
    config = {
        "requirepass": REDIS_PASSWORD,
        "tls-port": port,
        "tls-cert-file": certificates.cert,
        "tls-key-file": certificates.key,
        "tls-auth-clients": "no",
    }
    with (
        RedisServer(config) as redis,
        Pipeline(
            secured_kafka.address, f"redis://:{REDIS_PASSWORD}@{redis.address}", "confluent"
        ) as pipeline,
    ):
        secured_kafka.allow("GROUP", pipeline.group, "READ")
        secured_kafka.allow("TOPIC", pipeline.group, "READ", "WRITE", "CREATE")
        pipeline.settings |= {
            "kafka": secured_kafka.addresses["SASL_SSL"],
            "kafka_ca": certificates.ca,
            "kafka_sasl": "SCRAM-SHA-512",
            "kafka_username": USER,
            "kafka_password": PASSWORD,
            "redis": f"rediss://:{REDIS_PASSWORD}@127.0.0.1:{port}",
            "redis_ca": certificates.ca,
        }
        yield pipeline, redis


def test_passwords_and_tls_work_and_no_secret_is_shown(secured):
    pipeline, redis = secured
    worker = pipeline.start_worker()
    pipeline.send(100)
    pipeline.assert_exact()

    redis.kill()
    worker.await_outage("Redis")

    shown = worker.get("/readyz")[1] + worker.get("/metrics")[1] + worker.log
    assert PASSWORD not in shown
    assert REDIS_PASSWORD not in shown


def test_a_worker_that_cannot_start_says_why_in_one_line(secured):
    settings, nowhere = secured[0].settings, f"127.0.0.1:{free_port()}"
    untrusting = {name: value for name, value in settings.items() if name != "redis_ca"}
    mistakes = [
        (settings | {"kafka_password": "hunter2"}, f"{settings['kafka']}", "password"),
        (settings | {"redis_password": "hunter2"}, "Redis at 127.0.0.1", "password"),
        (settings | {"redis": f"rediss://:hunter2@{nowhere}"}, nowhere, "refused"),
        (untrusting, "Redis at 127.0.0.1", "certificate"),
    ]
    for wrong, *named in mistakes:
        result = run("consume", metrics_port=0, **wrong)
        [line] = result.stderr.splitlines()
        assert result.returncode != 0
        assert all(words in line for words in named), line
        assert not any(secret in line for secret in ("hunter2", PASSWORD, REDIS_PASSWORD))
