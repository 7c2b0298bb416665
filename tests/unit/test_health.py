"""What a worker says while a server is away."""

import logging

import pytest

from weanstream.errors import UnavailableError
from weanstream.runtime.health import Health
from weanstream.runtime.memory_monitor import MemoryMonitor

AWAY = UnavailableError("Kafka", "no answer in time")
ONE_OUTAGE = [f"{AWAY}; waiting for it", "Kafka is back"]


@pytest.fixture
def health(caplog):
    caplog.set_level(logging.INFO)
    health = Health(MemoryMonitor())
    for task in ("consume", "publish"):
        health.report(task, None)
    return health


def test_an_outage_is_said_once_and_lasts_until_every_task_is_through(health, caplog):
    for task in ("consume", "publish", "consume"):
        health.report(task, AWAY)
    health.report("consume", None)
    assert health.not_ready() == str(AWAY)

    health.report("publish", None)

    assert health.not_ready() is None
    assert caplog.messages == ONE_OUTAGE


def test_a_call_that_times_out_after_the_outage_is_no_new_one(health, caplog):
    health.report("consume", AWAY)
    health.report("consume", None)

    health.report("publish", AWAY)

    assert health.not_ready() is None
    assert caplog.messages == ONE_OUTAGE


def test_a_later_failure_is_a_new_outage(health, caplog):
    health.report("consume", AWAY)
    health.report("consume", None)

    health.report("publish", AWAY)
    health.report("publish", AWAY)

    assert health.not_ready() == str(AWAY)
    assert caplog.messages == [*ONE_OUTAGE, ONE_OUTAGE[0]]
