"""Run by test_migration.py with the first release's package on its path, never with this one.

It fills a group as that release's worker does, and prints what the group holds. After a line on
its input it steps every task again, as a worker that has not been told of an upgrade would.
"""

import json
import sys
from pathlib import Path

from weanstream.adapters.memory import MemoryLog, MemoryMonitor
from weanstream.adapters.redis import open_store
from weanstream.engine import Engine
from weanstream.scoring.model import Model

from weanstream.errors import StateError
from weanstream.runtime.checkpoint import Ports
from weanstream.runtime.worker import Worker
from weanstream.settings import DAY, Outputs, Progress, Redis, Scoring, Windows

url, group, messages, now = *sys.argv[1:4], int(sys.argv[4])
log, store = MemoryLog(1), open_store(Redis(url, group=group))
log.topic_ids["posts"] = "first"
ports = Ports(log.source("posts", group), log, store, MemoryMonitor())
engine = Engine(Model.load(Scoring()), Windows())
tasks = Worker(ports, engine, "posts", Outputs(), Progress(), {}).tasks

*early, last = Path(messages).read_bytes().splitlines()
for message in early:
    log.append("posts", 0, b"", message)
for number, name in enumerate(["consume", "publish", "refresh"]):
    tasks[name].step(now + number * 2_000)
log.append("posts", 0, b"", last)
tasks["consume"].step(now + 6_000)

events = sorted({json.loads(message)["event"] for message in early})
windows = store.timelines(events)
held = {
    "events": store.events(),
    "windows": windows.rows(),
    "splits": [row for event in events for row in store.facets(event).rows()],
    "samples": sorted(store.samples(dict.fromkeys(events, windows["start"].to_list()))["id"]),
    "rows": len(store.evidence(events)),
    "words": sorted(store.words(events).select("event", "word").rows()),
    "alerts": {event: state.decode() for event, state in store.alert_states().items()},
}
print(json.dumps(held), flush=True)

input()
log.append("posts", 0, b"", last.replace(b'"last"', b'"after"'))
calls = {
    "consume in flight": lambda: tasks["consume"].step(now + 6_001),
    **{name: lambda task=task: task.step(now + 30 * DAY) for name, task in tasks.items()},
    "alert": lambda: store.swap_alert_state(events[0], None, b"{}", [b"{}"], now),
    "lock": lambda: store.take_turn("quiet-alerts", now, now + DAY),
}
stopped = {}
for name, call in calls.items():
    try:
        call()
    except StateError as error:
        stopped[name] = str(error)
print(json.dumps(stopped))
