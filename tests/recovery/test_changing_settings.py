import subprocess
import time
from dataclasses import replace
from datetime import UTC, datetime

from tests.building import engine_for
from tests.recovery.processes import WEANSTREAM, flags
from tests.servers import wait_for
from weanstream.state.redis import open_store


def test_another_model_is_refused_until_it_is_switched_to(pipeline, tmp_path):
    old = pipeline.start_worker()
    pipeline.send(200)
    pipeline.assert_exact()

    lexicon = tmp_path / "lexicon.tsv"
    lexicon.write_text("word\temotion\tintensity\n涨水\tfear\t5\n", encoding="utf-8")
    command = [WEANSTREAM, "consume", *flags(**pipeline.settings, lexicon=lexicon, metrics_port=0)]
    refused = subprocess.run(command, capture_output=True, text=True)
    assert refused.returncode == 1
    assert "--switch-model" in refused.stderr

    config = tmp_path / "switch.toml"
    config.write_text("switch_model = true")
    pipeline.workers.remove(old)
    pipeline.start_worker(lexicon=lexicon, config=config)
    assert wait_for(lambda: old.status, "the old worker to stop") == 1
    pipeline.send(200)
    pipeline.assert_exact()


def test_a_group_on_the_bundled_model_follows_an_upgrade(pipeline):
    ours, store = engine_for().fingerprint(pipeline.input.name), open_store(pipeline.state)
    store.claim(replace(ours, model="adaptive-earlier", bundled="earlier"))
    pipeline.start_worker()
    pipeline.send(200)
    pipeline.assert_exact()
    assert store.fingerprint() == ours


def test_a_new_group_starts_from_a_time(pipeline):
    now = int(time.time())
    pipeline.input.write(pipeline.invent(100, owed=False), timestamp=(now - 600) * 1000)
    pipeline.send(100)
    pipeline.start_worker(start=datetime.fromtimestamp(now - 300, UTC).isoformat())
    pipeline.assert_exact()
