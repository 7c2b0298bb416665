"""The command that starts Kafka and Redis without Docker."""

import socket
import subprocess
import sys
from pathlib import Path

import redis

from weanstream.runtime.kafka import inspect_cluster
from weanstream.settings import Kafka


def test_it_prints_working_addresses_and_leaves_nothing_running():
    command = [sys.executable, "-m", "tests.servers"]
    root = Path(__file__).parents[2]
    with subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, text=True) as servers:
        try:
            kafka, url = (servers.stdout.readline().strip().partition("=")[2] for _ in range(2))
            assert inspect_cluster(Kafka(kafka), []).brokers == 1
            assert redis.Redis.from_url(url).ping()
        finally:
            servers.terminate()

    assert servers.returncode == 0
    for address in (kafka, url):
        with socket.socket() as probe:
            assert probe.connect_ex(("127.0.0.1", int(address.rpartition(":")[2]))) != 0
