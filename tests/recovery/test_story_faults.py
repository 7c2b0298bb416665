"""Stories on real servers, while a worker dies."""

import json
from collections import Counter

from tests.building import message
from tests.feeds import LEAK, QUAKE, chatter, news


def test_a_storys_counts_agree_with_the_records_through_a_kill_and_repeats(pipeline):
    def send(posts):
        pipeline.input.write([(each["id"].encode(), message(each)) for each in posts])

    def totals():
        found = Counter()
        for (event, _), posts in pipeline.stored().items():
            found[event] += posts
        return found

    def records():
        return [json.loads(each.value()) for each in pipeline.output.read()]

    first = chatter(3_000) + news("q", QUAKE, 200)
    send(first)
    worker = pipeline.start_worker()
    pipeline.wait(pipeline.counted, "the first batch")
    worker.kill()
    send(first + news("l", LEAK, 100, hashtags=["枫桥泄漏"]))
    pipeline.start_worker()

    def alerted():
        return {each["event"] for each in records() if each.get("kind") == "story"}

    pipeline.wait(lambda: totals().total() - totals()["_other"] >= 300, "both stories")
    pipeline.wait(lambda: len(alerted()) == 2, "their alerts")
    events = {each["id"]: each["events"] for each in records() if each["type"] == "post"}
    assert len(events) == 3_300
    assert totals() == Counter(name for names in events.values() for name in names)
    assert sum(totals()[name] for name in alerted()) == 300
