import pytest

from tests.recovery.simulation import simulate
from weanstream.state.memory import MemoryStore


def test_totals_are_exact_under_every_schedule():
    struck = simulate([*range(100), 538])
    for fault in ("crash", "outage", "rebalance"):
        for place in (
            "after poll",
            "before publish",
            "after publish",
            "before commit",
            "after commit",
        ):
            assert struck[fault, place], f"no {fault} {place}"


def test_the_simulation_catches_a_store_that_forgets_ids(monkeypatch):
    commit = MemoryStore.commit

    def forgetful(store, *arguments):
        store._counted.clear()
        return commit(store, *arguments)

    monkeypatch.setattr(MemoryStore, "commit", forgetful)
    with pytest.raises(AssertionError):
        simulate(range(10))
