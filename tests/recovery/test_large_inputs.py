"""Input that is small on the wire and huge in memory."""

import json
import re
from pathlib import Path

MB = 1 << 20


def peak_memory(worker) -> int:
    return (
        int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{worker.pid}/status").read_text())[1]) << 10
    )


def test_a_worker_stays_small_and_counts_the_posts_behind(pipeline):
    topic = pipeline.input
    topic.configure("max.message.bytes", 10 * MB)
    packed = topic.producer(
        compression_type="zstd", message_max_bytes=500 * MB, batch_size=500 * MB, linger_ms=500
    )
    longest = "老街被冲毁了，心里很难过。" * 1500
    topic.write(pipeline.invent(300, text=longest), 0, producer=packed)
    topic.write([(None, b"x" * 900_000)] * 300, 1, producer=packed)
    topic.write([(None, b"x" * (300 * MB))], 2, producer=packed)
    for partition in range(4):
        pipeline.send(50, partition)
    topic.ends = lambda: {0: 350, 1: 350, 2: 51, 3: 50}  # librdkafka cannot read them all

    worker = pipeline.start_worker()

    pipeline.assert_exact()
    assert peak_memory(worker) < 500 * MB
    reasons = [json.loads(message.value())["reason"] for message in pipeline.dead.read()]
    assert len(reasons) == 301
    assert sum("larger than" in reason for reason in reasons) == 1
