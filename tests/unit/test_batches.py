"""How much of a backlog a worker takes at once."""

import pytest

from tests.building import NOW, engine_for, message, post
from weanstream.ports import Ports
from weanstream.runtime.consumer import Consumer
from weanstream.runtime.memory_log import MemoryLog
from weanstream.runtime.memory_monitor import MemoryMonitor
from weanstream.settings import Outputs
from weanstream.state.memory import MemoryStore


@pytest.mark.parametrize(("length", "sizes"), [(5, [1_000, 3_000]), (300, [1_000, 1_777, 1_223])])
def test_a_batch_of_long_posts_holds_fewer(length, sizes):
    log, store, engine = MemoryLog(1), MemoryStore(), engine_for("prior")
    for number in range(4_000):
        log.append("posts", 0, b"", message(post(number, "雨" * length)))
    ports = Ports(log.source("posts", "g"), log, store, MemoryMonitor())
    consumer = Consumer(ports, engine, engine.fingerprint("posts"), Outputs())
    taken, commit = [], store.commit

    def counting(moves, changes, *rest):
        taken.append(changes.windows["posts"].sum())
        return commit(moves, changes, *rest)

    store.commit = counting
    for _ in range(6):
        consumer.step(NOW)
    assert taken == sizes
