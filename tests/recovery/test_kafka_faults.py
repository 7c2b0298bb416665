"""A Kafka that goes away, refuses, forgets or changes shape."""

import json

from tests.contract.reading import CLIENTS
from tests.recovery.pipeline import Pipeline
from tests.servers import KafkaServer
from tests.servers.secured import PASSWORD, USER


def test_broker_restarted(redis_url, kafka_client):
    with KafkaServer() as broker, Pipeline(broker.address, redis_url, kafka_client) as pipeline:
        worker = pipeline.start_worker()
        pipeline.send(30_000)
        pipeline.wait(pipeline.counted, "the first batch")
        broker.kill()
        worker.await_outage(broker.address)

        broker.start()

        pipeline.send(1_000)
        pipeline.assert_exact()
        worker.await_recovery()
        # A starting broker can answer one call and fail the next, which is an outage of its own.
        assert 1 <= worker.log.count("waiting for it") <= 2
        assert "is back" in worker.log

        broker.kill()
        worker.stop()
        assert worker.status == 0  # stopping does not wait for the broker


def test_one_of_two_brokers_lost(redis_url):
    """Its partitions change leader. One worker runs on each client, in the same group."""
    replicated = {"default.replication.factor": 2, "offsets.topic.replication.factor": 2}
    with (
        KafkaServer(replicated) as first,
        first.peer(2) as second,
        Pipeline(f"{second.address},{first.address}", redis_url, "confluent") as pipeline,
    ):
        workers = [pipeline.start_worker(kafka_client=client) for client in CLIENTS]
        with pipeline.flowing():
            pipeline.await_members(2)
            pipeline.wait(lambda: all(w.metric("posts_total") for w in workers), "both to work")
            second.kill()
        pipeline.assert_exact()


def test_output_refused(secured_kafka, redis_url, kafka_client):
    with Pipeline(secured_kafka.address, redis_url, kafka_client) as pipeline:
        secured_kafka.allow("GROUP", pipeline.group, "READ")
        secured_kafka.allow("TOPIC", pipeline.group, "READ", "CREATE")
        pipeline.send(500)
        worker = pipeline.start_worker(
            kafka=secured_kafka.addresses["SASL_PLAINTEXT"],
            kafka_username=USER,
            kafka_password=PASSWORD,
        )
        worker.await_outage("not authorized")
        assert pipeline.counted() == 0

        secured_kafka.allow("TOPIC", pipeline.output.name, "WRITE")

        pipeline.assert_exact()
        assert PASSWORD not in worker.log


def test_output_too_large(pipeline):
    pipeline.output.create(1, {"max.message.bytes": "1500"})
    pipeline.send(30)
    [(key, value)] = pipeline.invent(1, owed=False, event=["雨" * 60 + str(n) for n in range(10)])
    pipeline.input.write([(key, value)])
    pipeline.send(30)

    pipeline.start_worker()

    pipeline.assert_exact()
    [letter] = [json.loads(message.value()) for message in pipeline.dead.read()]
    assert "max.message.bytes" in letter["reason"]
    assert letter["value"] == value.decode()


def test_input_topic_deleted_and_made_again(pipeline):
    worker = pipeline.start_worker()
    pipeline.send(400)
    pipeline.assert_exact()

    # Unseen by the worker, and longer than before, so that only the topic's id can tell.
    worker.pause()
    pipeline.input.delete()
    pipeline.input.create(4)
    pipeline.send(1_000)
    worker.resume()

    pipeline.assert_exact()


def test_partitions_added(pipeline):
    worker = pipeline.start_worker()
    pipeline.send(400)
    pipeline.await_members(1)

    pipeline.input.grow(6)
    pipeline.send(200, partition=5)

    pipeline.assert_exact()
    assert worker.metric("partitions") == 6


def test_position_older_than_the_log(pipeline):
    worker = pipeline.start_worker()
    pipeline.send(100, partition=0)
    pipeline.assert_exact()
    worker.stop()
    pipeline.input.write(pipeline.invent(40, owed=False), partition=0)
    pipeline.send(100, partition=0)
    pipeline.input.truncate(0, before=140)

    worker.start()

    pipeline.assert_exact()
    assert worker.metric("offsets_lost_total") == 40
    assert worker.log.count("40 offsets") == 1


def test_aborted_transactions(pipeline):
    pipeline.start_worker()
    producer = pipeline.input.producer(transactional_id=pipeline.group)
    producer.init_transactions(60)
    for kept in (True, False, True, False):
        producer.begin_transaction()
        pipeline.input.write(pipeline.invent(200, owed=kept), producer=producer)
        (producer.commit_transaction if kept else producer.abort_transaction)(60)
    pipeline.assert_exact()


def test_compacted_gaps(pipeline):
    eager = {"cleanup.policy": "compact", "segment.ms": 100, "min.cleanable.dirty.ratio": 0}
    for key, value in eager.items():
        pipeline.input.configure(key, value)
    messages = pipeline.invent(300)
    pipeline.input.write(messages + messages[::2], partition=0)

    def compacted() -> bool:
        pipeline.send(1, partition=0)  # only a write rolls the segment, which can then be cleaned
        return len(pipeline.input.read()) == len(pipeline.owed)

    pipeline.wait(compacted, "compaction")
    worker = pipeline.start_worker()

    pipeline.assert_exact()
    assert worker.metric("offsets_lost_total") == 0


def test_compressed_input(pipeline):
    for codec in ("gzip", "snappy", "lz4", "zstd"):
        producer = pipeline.input.producer(compression_type=codec)
        pipeline.input.write(pipeline.invent(500), producer=producer)
    pipeline.start_worker()
    pipeline.assert_exact()
