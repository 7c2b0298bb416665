"""Redis as hosted services run it: one address over a failover, their policy, and users' ACLs."""

import re
import shlex
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from redis import Redis as Client

from tests.recovery.processes import WEANSTREAM, flags
from tests.servers import RedisServer, SentinelServer, free_port, wait_for
from tests.servers.proxy import Proxy
from weanstream.errors import UnavailableError
from weanstream.settings import Redis
from weanstream.state.redis import connection as module
from weanstream.state.redis.connection import Connection
from weanstream.state.redis.permissions import DIRECT

MANUAL = Path(__file__).parents[2] / "docs/deploy.md"


@pytest.fixture
def redis_url(redis):
    return redis.url


def allow(redis, *rules, group="weanstream") -> str:
    """The address for the manual's user, with further rules."""
    [line] = re.findall(r"^redis-cli (ACL SETUSER .*)", MANUAL.read_text("utf-8"), re.M)
    redis.client().execute_command(*shlex.split(line.replace("GROUP", group)), *rules)
    return f"redis://weanstream:PASSWORD@{redis.address}"


def faults(url, **settings) -> list[str]:
    with closing(Connection(Redis(url, **settings))) as connection:
        return connection.faults()


def test_a_failover_behind_one_address(pipeline, redis):
    replica = pipeline.enter_context(RedisServer({"replicaof": redis.address.replace(":", " ")}))
    wait_for(lambda: replica.client().info()["master_link_status"] == "up", "the replica")
    address = pipeline.enter_context(Proxy(redis.port))
    worker = pipeline.start_worker(redis=f"redis://{address.address}")
    with pipeline.flowing():
        pipeline.await_progress()

        replica.client().replicaof("NO", "ONE")
        redis.client().replicaof(*replica.address.split(":"))
        worker.await_outage("read")
        address.upstream_port = replica.port

        pipeline.state = Redis(replica.url, group=pipeline.group)
        wait_for(lambda: not worker.metric("waiting"), "the worker to dial again", 40)
        pipeline.await_progress()
    pipeline.assert_exact()


def test_a_reader_follows_the_address_though_it_gets_no_error(redis, monkeypatch):
    with (
        RedisServer() as successor,
        Proxy(redis.port) as address,
        closing(Connection(Redis(address.address))) as connection,
    ):
        connection.info()
        address.upstream_port = successor.port
        assert connection.info()["tcp_port"] == redis.port

        monkeypatch.setattr(module, "_RECONNECT_SECONDS", 0)

        assert connection.info()["tcp_port"] == successor.port


@pytest.mark.parametrize("order", ["lru", "lfu", "random"])
def test_only_a_policy_that_can_evict_our_keys_is_refused(redis, order):
    redis.client().config_set("maxmemory-policy", f"volatile-{order}")
    assert faults(redis.url) == []
    redis.client().config_set("maxmemory-policy", f"allkeys-{order}")
    assert f"allkeys-{order}" in faults(redis.url)[0]


def test_a_full_volatile_redis_evicts_only_others_keys(pipeline, redis):
    client = redis.client()
    client.config_set("maxmemory-policy", "volatile-lru")
    client.set("a neighbour's", "cache", ex=3600)
    worker = pipeline.start_worker()
    with pipeline.flowing():
        pipeline.await_progress()
        client.config_set("maxmemory", 1)
        worker.await_outage("maxmemory")
        client.config_set("maxmemory", 0)
    pipeline.assert_exact()
    assert client.info()["evicted_keys"] == 1
    assert client.info()["db0"]["expires"] == 0


def test_the_manuals_user_runs_a_worker_even_without_info(pipeline, redis):
    url = allow(redis, group=pipeline.group)
    assert faults(url, group=pipeline.group) == []
    allow(redis, "-info", group=pipeline.group)
    command = [WEANSTREAM, "doctor", *flags(**pipeline.settings | {"redis": url})]
    doctor = subprocess.run(command, capture_output=True, text=True)
    assert doctor.returncode == 0, doctor.stdout + doctor.stderr
    assert "allow INFO" in doctor.stdout

    worker = pipeline.start_worker(redis=url)
    pipeline.send(500)

    pipeline.assert_exact()
    assert "allow INFO" in worker.log
    assert worker.metric("outages_total") == 0


@pytest.mark.parametrize(
    ("rules", "named"),
    [
        ("-exists", "run EXISTS on"),
        ("-zcard -hset", "run HSET, ZCARD on"),
        ("-@scripting", "SCRIPT LOAD"),
        ("-script", "SCRIPT LOAD"),
        ("resetkeys ~elsewhere:*", "HGETALL"),
        ("resetkeys %R~weanstream:*", "HSET"),
    ],
)
def test_a_missing_permission_is_named(redis, rules, named):
    assert faults(allow(redis)) == []
    [fault] = faults(allow(redis, *rules.split()))
    assert named in fault


def test_a_permission_taken_from_a_running_worker_applies_no_half_batch(pipeline, redis):
    worker = pipeline.start_worker(redis=allow(redis, group=pipeline.group))
    with pipeline.flowing():
        pipeline.await_progress()
        allow(redis, "-exists", group=pipeline.group)
        worker.await_outage("may not run EXISTS")
        allow(redis, group=pipeline.group)
    pipeline.assert_exact()


def test_the_check_covers_every_command_sent_from_python():
    code = "".join(path.read_text("utf-8") for path in Path(module.__file__).parent.glob("*.py"))
    called = set(re.findall(r"(?<![\w.])(?:client|pipeline)\.(\w+)\(", code))
    plumbing = {"pipeline", "register_script", "script_load", "execute_command", "info"}
    assert {name.upper() for name in called - plumbing if hasattr(Client, name)} <= set(DIRECT)


@pytest.mark.parametrize(
    ("required", "given"), [("theirs", "theirs"), ("hunter2", None), (None, None)]
)
def test_sentinels_may_have_their_own_password_or_the_primarys_or_none(required, given):
    with (
        RedisServer({"requirepass": "hunter2"}) as primary,
        SentinelServer(primary, password=required) as sentinel,
    ):
        url, settings = f"redis://:hunter2@{sentinel.service}", {"redis_sentinel": sentinel.address}
        assert faults(url, redis_sentinel_password=given, **settings) == []
        if required:
            with pytest.raises(UnavailableError, match="refused the login") as raised:
                faults(url, redis_sentinel_password="mistaken", **settings)
            assert not re.search("hunter2|mistaken", str(raised.value))


def test_a_plain_openssl_authority_is_trusted(certificates):
    port = free_port()
    tls = {"tls-cert-file": certificates.cert, "tls-key-file": certificates.key}
    with RedisServer(tls | {"tls-port": port, "tls-auth-clients": "no"}):
        assert faults(f"rediss://127.0.0.1:{port}", redis_ca=certificates.ca) == []
        misnamed = f"rediss://localhost:{port}"
        with pytest.raises(UnavailableError, match="mismatch"):
            faults(misnamed, redis_ca=certificates.ca)
        assert faults(f"{misnamed}?ssl_check_hostname=false", redis_ca=certificates.ca) == []
