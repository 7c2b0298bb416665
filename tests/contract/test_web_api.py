"""The HTTP interface, on a real socket, against its own OpenAPI description."""

import httpx
import polars as pl
import pytest
import redis
from jsonschema import Draft202012Validator

from tests.served import CALM, NOW, add, engine, flare_up, posts_of, serving, views_of, windows
from weanstream.errors import SettingError
from weanstream.settings import Redis
from weanstream.state.redis import open_store
from weanstream.web.access import Access
from weanstream.web.app import build_app
from weanstream.web.server import PageServer
from weanstream.web.views import Views

NAMES = ["a/b?c=d&e#f", "../..", "100% +1", "null", "<b>粗体</b>", "🌧\n雨"]
TOKEN = "0123456789abcdef"


@pytest.fixture(scope="module")
def views():
    odd = [posts_of(name, CALM, windows(0, 0, 3)) for name in NAMES]
    return views_of(flare_up("暴雨", platform="微博", category="社会"), *odd)


@pytest.fixture(scope="module")
def client(views):
    with (
        serving(build_app(views, Access())) as url,
        httpx.Client(base_url=url, trust_env=False) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def ask(client):
    """Gets a path, and checks the answer against what is described for its status."""
    description = client.get("/api/openapi.json").json()

    def ask(path, status=200, **parameters):
        response = client.get(path, params=parameters)
        assert response.status_code == status, response.text
        operation = description["paths"][path]["get"]
        schema = operation["responses"][str(status)]["content"]["application/json"]["schema"]
        Draft202012Validator(schema | {"components": description["components"]}).validate(
            response.json()
        )
        if status == 200:
            assert set(parameters) <= {each["name"] for each in operation["parameters"]}
        return response.json()

    return ask


def test_every_answer_is_as_described(ask):
    assert ask("/api/events", q="雨", limit=5, offset=0)["matched"] == 2
    detail = ask("/api/event", event="暴雨", span="6h")
    last = detail["buckets"][-1]
    reasons = ask("/api/reasons", event="暴雨", start=last["start"], end=last["end"])
    assert reasons["shares"] == last["shares"]
    assert reasons["emotions"]["anger"]["samples"]
    assert ask("/api/network", event="暴雨")["edges"]


@pytest.mark.parametrize("name", NAMES)
def test_an_event_may_have_any_name(ask, name):
    assert ask("/api/event", event=name)["event"] == name
    assert ask("/api/reasons", event=name)["posts"] == 3


@pytest.mark.parametrize(
    ("path", "parameters", "reason"),
    [
        ("/api/events", {"limit": 101}, "limit"),
        ("/api/events", {"limit": "many"}, "limit"),
        ("/api/events", {"offset": -1}, "offset"),
        ("/api/events", {"q": "长" * 201}, "q"),
        ("/api/events", {"limt": 1}, "limt"),
        ("/api/event", {}, "event"),
        ("/api/event", {"event": "暴雨", "span": "1y"}, "span"),
        ("/api/reasons", {"event": "暴雨", "start": "2024-07-01T18:00:00"}, "timezone"),
        ("/api/reasons", {"event": "暴雨", "start": "9999-12-31T23:59:59Z"}, "start"),
        (
            "/api/reasons",
            {"event": "暴雨", "start": "2024-07-02T00:00:00Z", "end": "2024-07-01T00:00:00Z"},
            "later",
        ),
    ],
)
def test_a_bad_parameter_is_named(ask, path, parameters, reason):
    assert reason in ask(path, 400, **parameters)["error"]


@pytest.mark.parametrize("path", ["/api/event", "/api/reasons", "/api/network"])
def test_an_unknown_event_is_not_found(ask, path):
    assert "no event" in ask(path, 404, event="没有")["error"]


def test_nothing_can_be_written(client):
    assert {client.request(verb, "/api/events").status_code for verb in ("POST", "DELETE")} == {405}


def test_the_page_may_run_only_its_own_scripts(client):
    policy = client.get("/").headers["content-security-policy"]
    assert "default-src 'none'; script-src 'self';" in policy
    assert "unsafe" not in policy


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:1", 200), ("[::1]:8000", 200), ("page.test", 421), ("127.0.0.1.test", 421)],
)
def test_with_no_token_only_loopback_names_are_answered(client, host, status):
    assert client.get("/api/events", headers={"Host": host}).status_code == status


def test_with_a_token_the_data_needs_it(views):
    app = build_app(views, Access(host="0.0.0.0", token=TOKEN))
    with serving(app) as url, httpx.Client(base_url=url, trust_env=False) as client:

        def status(path, token=""):
            headers = {"Host": "page.test", "Authorization": f"Bearer {token}".strip().encode()}
            return client.get(path, headers=headers).status_code

        for path in ("/api/events", "/api/openapi.json", "/metrics"):
            assert [status(path, token) for token in ("", TOKEN[:-1], "令牌")] == [401] * 3
            assert status(path, TOKEN) == 200
        assert {status(path) for path in ("/", "/static/main.js", "/healthz", "/readyz")} == {200}


@pytest.mark.parametrize(
    "settings", [{"host": "0.0.0.0"}, {"host": ""}, {"token": "short"}, {"port": 70_000}]
)
def test_unsafe_settings_are_refused(settings):
    with pytest.raises(SettingError) as refusal:
        Access(**settings)
    assert "short" not in str(refusal.value)


def test_a_port_in_use_is_one_clear_error(client):
    with pytest.raises(SettingError, match="choose another --host or --port"):
        PageServer(Access(port=client.base_url.port))


def test_a_poll_costs_redis_the_same_for_more_events_and_more_viewers(redis_url, monkeypatch):
    monkeypatch.setattr("weanstream.web.sharing.FRESH", 60)

    def bytes_sent(events, viewers):
        store = open_store(Redis(redis_url, group=f"poll-{events}"))
        add(store, pl.concat(posts_of(f"话题{n:04}", CALM, [NOW]) for n in range(events)))
        app = build_app(Views(store, lambda _: engine().model, lambda: NOW), Access())
        with serving(app) as url, redis.from_url(redis_url) as server:
            before = server.info("stats")["total_net_output_bytes"]
            for _ in range(viewers):
                assert httpx.get(f"{url}api/events", trust_env=False).json()["total"] == events
            return server.info("stats")["total_net_output_bytes"] - before

    assert bytes_sent(events=1_000, viewers=10) < 1.2 * bytes_sent(events=40, viewers=1)
