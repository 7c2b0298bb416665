"""The pool of posts, and stories learned from it, in both stores."""

from dataclasses import replace
from uuid import uuid4

import pytest

from tests.building import NOW, changes, engine_for
from tests.feeds import QUAKE, chatter, news
from tests.group import Group
from weanstream.pipeline.pool import POOL_BYTES
from weanstream.ports import Move, Position
from weanstream.settings import Redis
from weanstream.state.memory import MemoryStore
from weanstream.state.redis import open_store


@pytest.fixture(params=["memory", "redis"])
def store(request):
    if request.param == "memory":
        store = MemoryStore()
    else:
        store = open_store(Redis(request.getfixturevalue("redis_url"), group=uuid4().hex))
    store.claim(engine_for().fingerprint("posts"))
    return store


def add(store, block, now=NOW, moves=()):
    return store.commit(moves, replace(changes([]), pool=block), now)


def test_blocks_are_numbered_and_only_a_committed_batch_adds_one(store):
    assert (store.pool_end(), store.pool(0)) == (0, (0, 0, []))
    for block in ("甲 一\n", "", "乙\n"):
        assert add(store, block)
    assert not add(store, "丙\n", moves=[Move(0, Position("t", 5), Position("t", 6))])
    assert store.pool_end() == 2
    assert store.pool(-1) == (0, 0, ["甲 一\n".encode(), "乙\n".encode()])
    assert (store.pool(1), store.pool(2)) == ((0, 1, ["乙\n".encode()]), (0, 2, []))


def test_the_oldest_blocks_go_when_it_is_full_and_when_they_expire(store):
    for number in range(4):
        add(store, str(number) * (POOL_BYTES // 3 - 100), NOW + number)
    oldest, first, blocks = store.pool(0)
    assert (oldest, first, [block[:1] for block in blocks]) == (1, 1, [b"1", b"2", b"3"])
    store.sweep(NOW + 3, 0)
    assert (store.pool(0)[0], store.pool_end()) == (3, 4)


def test_a_story_is_learned_counted_and_alerted_on(store):
    group = Group(workers=2, store=store)
    tasks = ("consume", "stories", "publish", "deliver")
    group.send(chatter(200) + news("q", QUAKE, 40), tasks, rounds=5)
    group.send(news("later", QUAKE, 5), tasks)
    assert group.totals() == {"_other": 240, "岚屿地震": 45}
    assert [a["event"] for a in group.records("alert") if a["kind"] == "story"] == ["岚屿地震"]
