"""What only a real broker can show."""

import socket
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest

from tests.contract.reading import CLIENTS, await_unplaced, pairs, publish, start_reading, take
from tests.servers import free_port, wait_for
from tests.servers.topics import Topic, unique
from weanstream.errors import SettingError, UnavailableError
from weanstream.runtime.kafka import (
    client_name,
    ensure_topics,
    inspect_cluster,
    member,
    open_sink,
    open_source,
)
from weanstream.settings import Kafka


@pytest.fixture
def topic(kafka_address):
    return Topic(kafka_address).create()


@pytest.fixture(params=CLIENTS)
def settings(request, kafka_address, topic):
    return Kafka(kafka_address, request.param, input_topic=topic.name)


@pytest.fixture
def source(kafka_address, topic):
    with closing(
        open_source(Kafka(kafka_address, input_topic=topic.name), group=topic.name)
    ) as source:
        start_reading(source, 1)
        yield source


def test_compressed_batches_tombstones_and_timestamps_are_read(topic, source):
    codecs = ["gzip", "snappy", "lz4", "zstd"]
    for codec in codecs:
        messages = [(None, codec.encode() * 50)] * 20
        topic.write(messages, producer=topic.producer(compression_type=codec))
    assert [value for *_, value in take(source, 80)[::20]] == [c.encode() * 50 for c in codecs]

    topic.write([(b"gone", None)], timestamp=1_700_000_000_000)
    [batch] = wait_for(lambda: source.poll(10, 0.1), "the tombstone")
    assert (batch.values, batch.timestamps) == ([None], [1_700_000_000_000])


def test_a_topic_may_stamp_messages_as_they_arrive(topic, source):
    topic.configure("message.timestamp.type", "LogAppendTime")

    def stamped_by_the_broker():
        topic.write(pairs(2), timestamp=1_000)
        return min(wait_for(lambda: source.poll(10, 0.1), "a batch")[0].timestamps) > 1_000

    wait_for(stamped_by_the_broker, "the setting to apply")


def test_aborted_messages_are_neither_read_nor_counted_as_lag(topic, source):
    producer = topic.producer(transactional_id=topic.name)
    producer.init_transactions(60)
    for stem in ("aborted", "kept", "aborted"):
        producer.begin_transaction()
        topic.write(pairs(5, stem), producer=producer)
        (producer.commit_transaction if stem == "kept" else producer.abort_transaction)(60)

    assert [value for *_, value in take(source, 5)] == [value for _, value in pairs(5, "kept")]
    wait_for(lambda: source.bounds(0) == (0, 18), "the last marker")
    assert source.poll(10, 0.5) == []
    wait_for(lambda: source.poll(10, 0.1) or source.lag() == 0, "no lag", 20)


def test_a_position_that_retention_has_passed_is_not_reset(topic, source):
    topic.write(pairs(10))
    take(source, 10)
    topic.truncate(0, before=6)

    source.seek(0, 2)

    await_unplaced(source, {0})
    assert source.bounds(0) == (6, 10)
    source.seek(0, 6)
    assert [offset for _, offset, _ in take(source, 4)] == [6, 7, 8, 9]


def test_a_topic_made_again_has_a_new_id_and_none_of_the_old_messages(topic, source):
    topic.write(pairs(10, "old"))
    take(source, 10)
    source.seek(0, 0)
    old = source.topic_id()
    topic.delete()
    topic.create().write(pairs(3, "new"))

    assert source.topic_id() != old

    start_reading(source, 1)
    assert [value for *_, value in take(source, 3)] == [value for _, value in pairs(3, "new")]


def test_a_backlog_is_read_evenly_from_every_partition(kafka_address, monkeypatch):
    monkeypatch.setattr(member, "_ROUND_BYTES", 0)
    monkeypatch.setattr(member, "_LEAST_SHARE", 10_500)  # ten messages
    topic = Topic(kafka_address).create(4)
    producer = topic.producer(batch_num_messages=1)
    for partition in range(4):
        topic.write([(None, b"x" * 970)] * 200, partition, producer=producer)

    with closing(open_source(Kafka(kafka_address, input_topic=topic.name), topic.name)) as source:
        start_reading(source, 4)
        counts = Counter()
        while counts.total() < 600:
            for batch in wait_for(lambda: source.poll(36, 0.1), "a batch"):
                counts[batch.partition] += len(batch.values)
            time.sleep(0.05)  # as a worker does its work, while the next fetch arrives

    assert max(counts.values()) - min(counts.values()) <= 20


def test_commits_reach_lag_monitors(topic, source):
    source.commit({0: 7, 9: 1})
    wait_for(lambda: source.poll(1, 0.05) or topic.committed(topic.name) == {0: 7}, "the commit")


def test_a_small_topic_limit_refuses_only_what_exceeds_it(kafka_address, settings):
    small = Topic(kafka_address).create(1, {"max.message.bytes": "2000"})
    messages = pairs(300)
    messages[5], messages[250] = (b"a", b"x" * 3000), (b"b", b"x" * 17_000_000)
    with closing(open_sink(settings)) as sink:
        assert sorted(publish(sink, small.name, messages)) == [5, 250]
    assert {message.key() for message in small.read()} == {
        f"m{n}".encode() for n in range(300) if n not in (5, 250)
    }


def test_both_clients_put_a_key_on_the_same_partition(kafka_address):
    topic = Topic(kafka_address).create(7)
    messages = [*pairs(200), (b"", b"empty"), ("青禾镇".encode(), b"wide")]
    for client in CLIENTS:
        with closing(open_sink(Kafka(kafka_address, client))) as sink:
            publish(sink, topic.name, messages)

    written = [(message.value(), message.partition()) for message in topic.read()]

    assert len(written) == 2 * len(messages)
    assert len(set(written)) == len(messages)
    assert len({partition for _, partition in written}) == 7


def test_confluent_writes_when_it_is_installed_unless_told_otherwise(monkeypatch):
    assert client_name(Kafka()) == "confluent"
    assert client_name(Kafka(kafka_client="kafka-python")) == "kafka-python"

    monkeypatch.setitem(sys.modules, "confluent_kafka", None)

    assert client_name(Kafka()) == "kafka-python"
    with pytest.raises(SettingError, match="extra"):
        client_name(Kafka(kafka_client="confluent"))


def test_workers_may_race_to_create_topics(kafka_address):
    settings = Kafka(kafka_address, partitions=5)
    names = [unique("raced"), unique("raced")]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: ensure_topics(settings, names), range(4)))
    ensure_topics(replace(settings, partitions=2), names)

    facts = inspect_cluster(settings, [*names, "absent"])

    assert facts.brokers == 1
    assert facts.topics["absent"] is None
    for name in names:
        found = facts.topics[name]
        assert (found.partitions, found.replicas, found.offline) == (5, 1, 0)
        assert found.config["cleanup.policy"] == "delete"


def test_a_missing_broker_or_topic_is_named_quietly(kafka_address, capfd):
    nowhere = f"127.0.0.1:{free_port()}"
    threads = set(threading.enumerate())

    def send(address, client):
        with closing(open_sink(Kafka(address, client))) as sink:
            publish(sink, "absent", pairs(1))

    with socket.create_server(("127.0.0.1", 0)) as mute, ThreadPoolExecutor(8) as pool:
        frozen = Kafka(f"127.0.0.1:{mute.getsockname()[1]}", kafka_tls=True)
        unanswered = pool.submit(ensure_topics, frozen, ["posts"])
        refused = [pool.submit(send, nowhere, client) for client in CLIENTS]
        refused.append(pool.submit(ensure_topics, Kafka(nowhere), ["posts"]))
        absent = [pool.submit(send, kafka_address, client) for client in CLIENTS]
        absent.append(pool.submit(open_source, Kafka(kafka_address, input_topic="absent"), "g"))

    with pytest.raises(UnavailableError, match="no answer in time"):
        unanswered.result()
    for future in refused:
        with pytest.raises(UnavailableError, match=f"{nowhere}.*connection refused"):
            future.result()
    for future in absent:
        with pytest.raises(UnavailableError, match=r"does not exist \(topic absent\)"):
            future.result()
    assert capfd.readouterr().err == ""
    wait_for(lambda: set(threading.enumerate()) <= threads, "the clients' threads to end", 30)


@pytest.mark.parametrize(
    ("wrong", "named"),
    [
        ({"kafka": "kafka://user:hunter2@127.0.0.1:1"}, "--kafka must"),
        ({"kafka": "127.0.0.1:99999"}, "--kafka must"),
        ({"kafka_password": "hunter2"}, "--kafka-username"),
        ({"kafka_ca": "absent.pem"}, "--kafka-ca absent.pem"),
        ({"kafka_cert": __file__}, "--kafka-cert"),
        ({"kafka_key": "key.pem"}, "--kafka-key"),
    ],
)
def test_a_wrong_setting_is_named(kafka_address, wrong, named):
    with pytest.raises(SettingError, match=named) as raised:
        ensure_topics(Kafka(**{"kafka": kafka_address} | wrong), ["posts"])
    assert "hunter2" not in str(raised.value)


def test_a_join_that_completes_between_two_polls_is_not_lost(kafka_address, topic):
    """On its own, kafka-python then waits for ever, if it was new partitions that began it."""
    settings = Kafka(kafka_address, input_topic=topic.name)
    with (
        closing(open_source(settings, topic.name)) as leader,
        closing(open_source(settings, topic.name)) as slow,
    ):

        def poll_until(source, condition):
            wait_for(lambda: source.poll(1, 0.05) or condition(), "the group to change", 30)

        def share(partitions):
            def shared():
                both = leader.assignment() | slow.assignment()
                return len(topic.members(topic.name)) == 2 and len(both) == partitions

            with ThreadPoolExecutor() as pool:
                list(pool.map(poll_until, (leader, slow), (shared, shared)))

        topic.grow(2)
        poll_until(leader, leader.assignment)
        share(2)
        topic.grow(4)
        poll_until(leader, lambda: not leader.assignment())
        poll_until(slow, lambda: len(slow.assignment()) == 2)

        share(4)
