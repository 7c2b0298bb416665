"""A Redis that goes away, forgets, fills up or fails over. Each test has a server of its own."""

import time
from collections import Counter
from contextlib import suppress

import pytest
from redis import ConnectionError as RedisConnectionError

from tests.servers import RedisServer, SentinelServer, wait_for
from tests.servers.proxy import Proxy
from weanstream.settings import Redis


@pytest.fixture
def redis_url(redis):
    return redis.url


def test_redis_restarted(pipeline, redis):
    redis.config["appendonly"] = "yes"
    redis.restart()
    worker = pipeline.start_worker()
    with pipeline.flowing():
        pipeline.await_progress()
        redis.kill()
        worker.await_outage(redis.address)
        pipeline.send(1_000)

        redis.start()

        worker.await_recovery()
    pipeline.assert_exact()
    assert worker.log.count("waiting for it") == worker.log.count("is back") == 1
    assert worker.metric("outages_total") == 1


def test_losing_its_last_writes(pipeline, redis):
    worker = pipeline.start_worker()
    pipeline.send(1_000)
    pipeline.assert_exact()
    redis.client().save()
    pipeline.send(500)
    pipeline.assert_exact()

    worker.pause()
    redis.kill()
    redis.start()
    assert pipeline.counted() == 1_000
    worker.resume()

    pipeline.assert_exact()  # with no new post to prompt it


def test_reply_dropped_after_the_write_ran(pipeline, redis):
    with Proxy(redis.port) as proxy, pipeline.flowing():
        pipeline.start_worker(redis=f"redis://{proxy.address}")
        pipeline.await_progress()

        proxy.doomed = b"moves"  # an argument of the commit script alone
        taken = b"\r\n\x92\x90"  # how its reply begins when no window was closed
        pipeline.wait(lambda: b"".join(proxy.lost).count(taken) >= 3, "three unanswered commits")
        proxy.doomed = None

        pipeline.await_progress()
        pipeline.workers[0].stop()
        pipeline.start_worker()
    pipeline.assert_exact()


def test_out_of_memory(pipeline, redis):
    worker = pipeline.start_worker()
    with pipeline.flowing():
        pipeline.await_progress()
        redis.client().config_set("maxmemory", 1)
        worker.await_outage("maxmemory")
        time.sleep(2)  # several retries, which must not publish the refused batch each time

        redis.client().config_set("maxmemory", 0)

        worker.await_recovery()
    pipeline.assert_exact()
    keys = Counter(message.key() for message in pipeline.output.read())
    assert max(times for key, times in keys.items() if key.startswith(b"post:")) <= 2


def test_scripts_flushed(pipeline, redis):
    worker = pipeline.start_worker()
    with pipeline.flowing():
        for _ in range(3):
            pipeline.await_progress()
            redis.client().script_flush()
    pipeline.assert_exact()
    assert worker.metric("outages_total") == 0


def test_emptied(pipeline, redis):
    worker = pipeline.start_worker()
    with pipeline.flowing():
        pipeline.await_progress()
        redis.client().flushall()
    pipeline.assert_exact()
    assert worker.metric("posts_total") > len(pipeline.owed)  # it read the topic again


def test_sentinel_failover(pipeline, redis):
    replica = pipeline.enter_context(RedisServer({"replicaof": redis.address.replace(":", " ")}))
    wait_for(lambda: replica.client().info()["master_link_status"] == "up", "the replica")
    sentinel = pipeline.enter_context(SentinelServer(redis))
    wait_for(lambda: sentinel.client().sentinel_slaves(sentinel.service), "Sentinel to see it")
    pipeline.start_worker(redis=f"redis://{sentinel.service}", redis_sentinel=sentinel.address)
    with pipeline.flowing():
        pipeline.await_progress()

        redis.kill()

        def promoted():
            # A sentinel drops the clients of the replica that it promotes.
            with suppress(RedisConnectionError):
                return replica.client().info()["role"] == "master"

        wait_for(promoted, "the failover")
        pipeline.state = Redis(replica.url, group=pipeline.group)
        pipeline.await_progress()
    pipeline.assert_exact()


def test_an_evicting_redis_is_refused(pipeline, redis):
    redis.client().config_set("maxmemory-policy", "allkeys-lru")
    with pytest.raises(RuntimeError, match=r"status [12]:\n.*allkeys-lru.*noeviction\n$"):
        pipeline.start_worker()
    assert redis.client().dbsize() == 0
