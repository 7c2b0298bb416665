"""Settings, `score`, `doctor` and the records' schemas, through the installed command."""

import json
import os
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest

from tests.building import NOON, engine_for, message, post
from tests.recovery.processes import WEANSTREAM, flags
from tests.servers import RedisServer, free_port
from tests.servers.topics import unique
from weanstream.ports import Fetched
from weanstream.runtime.intake import Intake
from weanstream.runtime.memory_log import MemoryLog
from weanstream.settings import Redis
from weanstream.state.redis import open_store

SCHEMAS = Path(__file__).parents[2] / "docs" / "schemas"


def run(*arguments, stdin=None, **variables):
    environment = os.environ | {f"WEANSTREAM_{name}": str(v) for name, v in variables.items()}
    return subprocess.run(
        [WEANSTREAM, *map(str, arguments)],
        input=stdin,
        env=environment,
        capture_output=True,
        text=True,
    )


def validate(record, kind):
    jsonschema.validate(record, json.loads((SCHEMAS / f"{kind}.json").read_text()))


def test_a_flag_beats_a_variable_which_beats_the_file(tmp_path):
    config = tmp_path / "weanstream.toml"
    config.write_text('\ufeffmethod = "paper"\ninput-topic = "for another command"\n')

    def method(*arguments, **variables):
        return json.loads(run("score", "好", *arguments, CONFIG=config, **variables).stdout)[
            "model"
        ]

    assert method() == "paper"
    assert method(METHOD="lexicon") == "lexicon"
    assert method("--method", "prior", METHOD="lexicon").startswith("prior-")


@pytest.mark.parametrize(
    ("arguments", "config", "named"),
    [
        (["score", "好"], 'metod = "paper"', "did you mean 'method'"),
        (["score", "好"], "method = ", "not TOML"),
        (["score", "好"], "[[watches]]", "did you mean 'watch'"),
        (["score", "好", "--model", "missing"], "", "missing"),
        (["score", "好" * 30_000], "", "20,000"),
        (["consume"], 'window = "7m"', "--window"),
        (["consume"], "window = 5", "not a duration"),
        (["consume", "--start", "yesterday"], "", "--start"),
        (["consume", "--group", "a:b"], "", "--group"),
        (["consume", "--output-topic", "posts"], "", "both the input and an output"),
        (["network", "x", "--redis", "redis://:se/cret@127.0.0.1:1"], "", "percent-encoded"),
    ],
)
def test_a_wrong_setting_is_named_without_a_traceback(tmp_path, arguments, config, named):
    (tmp_path / "c.toml").write_text(config)
    result = run(*arguments, "--config", tmp_path / "c.toml")
    assert result.returncode
    assert named in result.stderr
    assert "Traceback" not in result.stderr
    assert "cret" not in result.stderr


def test_score_shows_the_words_that_decided():
    scored = json.loads(run("score", "-", stdin="插队还骂人，太让人愤怒了").stdout)
    assert scored["label"] == "anger"
    assert "愤怒" in [each["word"] for each in scored["words"][:2]]


def test_help_imports_nothing_slow():
    code = "import sys, weanstream.cli.app as c; c.build_app(); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "weanstream.cli.consume" in modules
    assert not {"numpy", "polars", "scipy", "kafka", "redis", "starlette"} & set(modules)


@pytest.mark.parametrize("method", ["adaptive", "prior", "paper", "lexicon"])
def test_records_match_their_schemas(method):
    posts = [
        post(1),
        post(2, "", None),
        post(3, "加微信 abc12345 领优惠券", NOON + 1, ["甲", "乙"]),
    ]
    lines = [message(each).decode() for each in posts]
    records = list(
        map(
            json.loads,
            run("analyze", "-", "--method", method, stdin="\n".join(lines)).stdout.splitlines(),
        )
    )
    assert [record["type"] for record in records] == ["post"] * 3 + ["event"] * 4
    for record in records:
        validate(record, record["type"])
    for line in lines:
        validate(json.loads(line), "input")


def test_dead_letters_match_their_schema_and_keep_the_input():
    log, values = MemoryLog(), [None, b'{"id":\xff', b"\0" * 2_000_000]
    intake = Intake("posts", [Fetched(2, [5, 7, 9], [0] * 3, values)], NOON)
    intake.send_dead_letters(intake.rejected, log, "dead")
    letters = sorted(map(json.loads, log.values("dead")), key=lambda letter: letter["offset"])
    for letter in letters:
        validate(letter, "dead_letter")
    assert [(x["offset"], x["truncated"]) for x in letters] == [(5, False), (7, False), (9, True)]
    assert [letter["value"] for letter in letters[:2]] == [None, '{"id":\\xff']


def test_doctor_passes_a_sound_set_up_and_says_what_to_change(kafka_address):
    with RedisServer({"appendonly": "yes"}) as redis:
        settings = flags(kafka=kafka_address, redis=redis.url, input_topic=(topic := unique("in")))
        open_store(Redis(redis.url)).claim(engine_for().fingerprint(topic))
        sound = run("doctor", *settings)
        assert sound.returncode == 0
        assert f"topic {topic} is missing" in sound.stdout
        assert "state of format 2" in sound.stdout

        redis.client().config_set("maxmemory-policy", "allkeys-lru")
        unsound = run("doctor", *settings, "--window", "1m")
        assert unsound.returncode == 1
        assert "set it to noeviction" in unsound.stdout
        assert "window 5m (this run has 1m)" in unsound.stdout


def test_an_absent_redis_is_named():
    address = f"127.0.0.1:{free_port()}"
    result = run("network", "暴雨", REDIS=f"redis://:hidden@{address}")
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert address in result.stderr
    assert "hidden" not in result.stderr
