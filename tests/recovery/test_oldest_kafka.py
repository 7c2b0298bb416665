"""The oldest broker that the manual promises."""

import subprocess

from tests.contract.reading import CLIENTS
from tests.recovery.pipeline import Pipeline
from tests.recovery.processes import WEANSTREAM, flags
from tests.servers.kafka import OldestKafkaServer, ZooKeeperServer


def test_doctor_and_workers_run_on_it(redis_url):
    with (
        ZooKeeperServer() as zookeeper,
        OldestKafkaServer(zookeeper) as broker,
        Pipeline(broker.address, redis_url, CLIENTS[0]) as pipeline,
    ):
        command = [WEANSTREAM, "doctor", *flags(**pipeline.settings)]
        doctor = subprocess.run(command, capture_output=True, text=True)
        assert doctor.returncode == 0, doctor.stdout + doctor.stderr
        assert "has 1 broker(s)" in doctor.stdout
        assert f"topic {pipeline.input.name} has 4 partition(s)" in doctor.stdout

        for client in CLIENTS:
            worker = pipeline.start_worker(kafka_client=client)
            pipeline.send(200)
            pipeline.assert_exact()
            worker.stop()
