"""What the worker relies on from a log, shown alike in memory and on both Kafka clients."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from types import SimpleNamespace

import pytest

from tests.contract.reading import CLIENTS, await_unplaced, pairs, publish, start_reading, take
from tests.servers import wait_for
from tests.servers.topics import unique
from weanstream.runtime.kafka import ensure_topics, open_sink, open_source
from weanstream.runtime.memory_log import MemoryLog
from weanstream.runtime.quota import POLL_BYTES
from weanstream.settings import Kafka

PARTITIONS = 3
ALL = set(range(PARTITIONS))


@pytest.fixture(params=["memory", *CLIENTS])
def log(request):
    topic, group = unique("log"), unique("group")
    if request.param == "memory":
        memory = MemoryLog(PARTITIONS)
        sink, source = memory.sink(), partial(memory.source, topic, group)
    else:
        address = request.getfixturevalue("kafka_address")
        settings = Kafka(address, request.param, input_topic=topic, partitions=PARTITIONS)
        ensure_topics(settings, [topic])
        sink, source = open_sink(settings), partial(open_source, settings, group)
    with ExitStack() as stack:
        stack.enter_context(closing(sink))
        yield SimpleNamespace(
            publish=partial(publish, sink, topic),
            join=lambda: stack.enter_context(closing(source())),
        )


def test_messages_arrive_once_and_in_order_within_the_limit(log):
    messages = pairs(500)
    assert log.publish(messages) == {}
    assert log.publish([]) == {}
    source = log.join()
    start_reading(source, PARTITIONS)

    taken = take(source, 500, limit=70)

    assert sorted(value for *_, value in taken) == sorted(value for _, value in messages)
    for partition in ALL:
        offsets = [offset for p, offset, _ in taken if p == partition]
        assert offsets
        assert offsets == list(range(*source.bounds(partition)))
    assert source.lag() == 0


def test_a_key_keeps_its_partition_and_its_order(log):
    for n in range(5):
        log.publish([(b"same", b"%d" % n)])
    source = log.join()
    start_reading(source, PARTITIONS)

    taken = take(source, 5)

    assert len({partition for partition, *_ in taken}) == 1
    assert [value for *_, value in taken] == [b"0", b"1", b"2", b"3", b"4"]


def test_a_partition_yields_nothing_until_it_is_placed_and_then_reads_from_there(log):
    log.publish(pairs(90))
    source = log.join()
    await_unplaced(source, ALL)
    assert source.assignment() == ALL
    assert source.poll(100, 0.3) == []
    end = source.bounds(1)[1]

    for start in (10, 4):
        source.seek(1, start)
        taken = take(source, end - start)
        assert [(p, offset) for p, offset, _ in taken] == [(1, n) for n in range(start, end)]
    assert source.unplaced() == {0, 2}

    source.seek(PARTITIONS + 4, 0)
    assert source.assignment() == ALL


def test_a_seek_discards_what_was_fetched_ahead(log):
    log.publish([(b"same", b"%d" % n) for n in range(50)])
    source = log.join()
    start_reading(source, PARTITIONS)
    [first] = wait_for(lambda: source.poll(5, 0.1), "a first batch")
    assert source.lag() == 50 - len(first.offsets)

    source.seek(first.partition, 1)

    assert [offset for _, offset, _ in take(source, 49)] == list(range(1, 50))


def test_a_position_outside_the_log_unplaces_the_partition(log):
    log.publish(pairs(30))
    source = log.join()
    await_unplaced(source, ALL)

    source.seek(0, 5000)
    await_unplaced(source, {0})

    source.seek(0, 0)
    assert take(source, 1)[0][:2] == (0, 0)


def test_offsets_are_found_by_time_and_the_topic_keeps_its_id(log):
    log.publish(pairs(30))
    source = log.join()
    start_reading(source, PARTITIONS)
    batch = wait_for(lambda: source.poll(100, 0.1), "a batch")[0]
    topic_id = source.topic_id()

    assert source.offset_at(batch.partition, batch.timestamps[0]) == 0
    tomorrow = batch.timestamps[-1] + 86_400_000
    assert source.offset_at(batch.partition, tomorrow) == source.bounds(batch.partition)[1]
    assert topic_id
    assert source.topic_id() == topic_id


def test_members_share_the_partitions_and_inherit_them_unplaced(log):
    first = log.join()
    start_reading(first, PARTITIONS)
    second = log.join()

    def settle(source):
        def shared():
            source.poll(10, 0.05)
            ours, theirs = first.assignment(), second.assignment()
            return ours and theirs and not ours & theirs and ours | theirs == ALL

        wait_for(shared, "the partitions to be shared")

    with ThreadPoolExecutor() as pool:
        list(pool.map(settle, (first, second)))
    inherited = second.assignment()
    assert second.unplaced() == inherited
    first.commit(dict.fromkeys(ALL, 0))

    second.close()
    await_unplaced(first, inherited)
    assert first.assignment() == ALL


def test_only_the_message_that_is_too_large_is_refused(log):
    messages = pairs(40)
    messages[7] = (b"large", b"x" * 2_000_000)

    refused = log.publish(messages)

    assert list(refused) == [7]
    assert "large" in refused[7]
    source = log.join()
    start_reading(source, PARTITIONS)
    assert len(take(source, 39)) == 39


def test_a_poll_is_bounded_by_bytes(log):
    log.publish([(b"%d" % n, b"x" * 900_000) for n in range(12)])
    source = log.join()
    start_reading(source, PARTITIONS)
    counts = []
    while sum(counts) < 12:
        polled = wait_for(lambda: source.poll(1000, 0.1), "a batch")
        counts.append(sum(len(batch.values) for batch in polled))
    assert (max(counts) - 1) * 900_000 < POLL_BYTES


def test_threads_share_a_sink(log):
    with ThreadPoolExecutor(3) as pool:
        assert not any(pool.map(log.publish, [pairs(50, stem) for stem in "abcdef"]))
    source = log.join()
    start_reading(source, PARTITIONS)
    assert len({value for *_, value in take(source, 300)}) == 300
