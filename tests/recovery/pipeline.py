"""A group of real workers under test, with a ledger of what its output must come to."""

import json
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime, timedelta, timezone
from itertools import count
from threading import Event

from tests.recovery.processes import Worker
from tests.servers import wait_for
from tests.servers.topics import Topic, unique
from weanstream.settings import Redis
from weanstream.state.redis import open_store

Messages = list[tuple[bytes, bytes]]

_TEXTS = (
    "救援队连夜赶到了青禾镇，真是太感动了[心]",
    "水还在涨，家里老人联系不上，好害怕",
    "预警发得这么晚，到底谁来负责[怒]",
    "今天上午九点起，北桥路段临时封闭",
    "看到老街被冲毁，心里很难过[泪]",
)
_EVENTS = ("青禾镇暴雨", "北桥封路", "老街重建")
_OPENING = datetime(2024, 7, 1, 20, tzinfo=timezone(timedelta(hours=8)))
_WINDOW = timedelta(minutes=5)


def _milliseconds(time: datetime) -> int:
    return int(time.timestamp() * 1000)


class Pipeline(ExitStack):
    """Ends its workers when its `with` block does."""

    def __init__(self, kafka_address: str, redis_url: str, client: str) -> None:
        super().__init__()
        self.group = unique("group")
        self.input, self.output, self.dead = (
            Topic(kafka_address, f"{self.group}.{end}") for end in ("in", "out", "out.dead")
        )
        self.input.create(4)
        self.settings = {
            "kafka": kafka_address,
            "kafka_client": client,
            "redis": redis_url,
            "group": self.group,
            "input_topic": self.input.name,
            "output_topic": self.output.name,
        }
        self.state = Redis(redis_url, group=self.group)
        self.workers: list[Worker] = []
        self.owed: dict[str, tuple[str, int]] = {}
        """The event and window of every post that must be counted, by its id."""
        self._numbers = count()

    def start_worker(self, **settings: object) -> Worker:
        self.workers.append(self.enter_context(Worker(**self.settings | settings)))
        return self.workers[-1]

    def invent(self, posts: int, *, owed: bool = True, **fields: object) -> Messages:
        """New posts, scattered over an hour in no order."""
        messages = []
        for _ in range(posts):
            number = next(self._numbers)
            event, elapsed = _EVENTS[number % 3], timedelta(seconds=number * 611 % 3600)
            post = {
                "id": str(number),
                "text": f"{_TEXTS[number % 5]} {number % 89}",
                "created_at": (_OPENING + elapsed).isoformat(),
                "event": event,
            }
            messages.append((post["id"].encode(), json.dumps(post | fields).encode()))
            if owed:
                start = _OPENING + elapsed // _WINDOW * _WINDOW
                self.owed[post["id"]] = event, _milliseconds(start)
        return messages

    def send(self, posts: int, partition: int = -1) -> None:
        self.input.write(self.invent(posts), partition)

    @contextmanager
    def flowing(self) -> Iterator[None]:
        """Posts arrive all through the block, and for a moment after it."""
        done, producer = Event(), self.input.producer()

        def flow() -> None:
            while not done.wait(0.05):
                self.input.write(self.invent(25), producer=producer)

        with ThreadPoolExecutor(1) as pool:
            writer = pool.submit(flow)
            try:
                yield
            finally:
                done.set()
        writer.result()
        self.send(100)

    def stored(self) -> dict[tuple[str, int], int]:
        store = open_store(self.state)
        with closing(store.connection):
            windows = store.timelines(store.events())
        return {(event, start): n for event, start, n in windows["event", "start", "posts"].rows()}

    def counted(self) -> int:
        return sum(self.stored().values())

    def await_progress(self) -> None:
        before = self.counted()
        self.wait(lambda: self.counted() > before, "more posts to be counted")

    def await_members(self, members: int) -> None:
        self.wait(lambda: len(self.input.members(self.group)) == members, f"{members} members")

    def published(self) -> tuple[set[str], dict[tuple[str, int], int]]:
        """The ids that have a post record, and each window's highest revision."""
        ids, revisions = set(), {}
        for record in (json.loads(message.value()) for message in self.output.read()):
            if record["type"] == "post":
                ids.add(record["id"])
            elif record["type"] == "event":
                assert record["revision"] == record["posts"]
                start = _milliseconds(datetime.fromisoformat(record["window_start"]))
                key = record["event"], start
                revisions[key] = max(revisions.get(key, 0), record["revision"])
        return ids, revisions

    def assert_exact(self) -> None:
        """Every post has a record, and every window the count of an undisturbed run."""
        expected = Counter(self.owed.values())
        # Until the whole log has been read, a post could still be counted a second time.
        ends = self.input.ends()
        self.wait(lambda: self.counted() >= len(self.owed), "every post to be counted")
        self.wait(lambda: self._positions() == ends, "the whole log to be read")
        assert self.stored() == expected
        self.wait(lambda: sum(self.published()[1].values()) >= len(self.owed), "the event records")
        assert self.published() == (self.owed.keys(), expected)

    def wait(self, condition, what: str) -> None:
        def met() -> bool:
            for worker in self.workers:
                assert (worker.status or 0) <= 0, f"a worker failed:\n{worker.log}"
            return condition()

        try:
            wait_for(met, what)
        except TimeoutError as error:
            error.add_note(f"{self.counted()} of {len(self.owed)} posts are counted")
            error.add_note(f"positions {self._positions()}, ends {self.input.ends()}")
            error.add_note("\n".join(worker.log for worker in self.workers))
            raise

    def _positions(self) -> dict[int, int]:
        store = open_store(self.state)
        with closing(store.connection):
            return {partition: at.offset for partition, at in store.positions().items()}
