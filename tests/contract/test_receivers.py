import base64
import hmac
import logging
import subprocess
import sys
import time
import traceback

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.alerting import START, an_alert, check_record
from tests.servers.chat import SECRET, TOKEN, ChatServer
from weanstream.alerts.dispatcher import DeliveryError
from weanstream.alerts.explain import SamplePost, WordShift
from weanstream.alerts.receivers import build_receivers, endpoint
from weanstream.alerts.receivers.message import compose, cut
from weanstream.errors import SettingError
from weanstream.settings import DAY, MINUTE
from weanstream.watchlist import parse_watchlist

ROBOTS = ("dingtalk", "wecom", "feishu")
KINDS = (*ROBOTS, "webhook", "apprise")


@pytest.fixture
def chat():
    with ChatServer(lambda: START / 1000) as server:
        yield server


def receiver(chat, kind, **changes):
    return build_receivers(parse_watchlist({"receiver": [chat.table(kind) | changes]}))[kind]


def with_post(text):
    return an_alert(samples=(SamplePost("1", None, text),))


@pytest.mark.parametrize("kind", ROBOTS)
def test_a_robot_accepts_the_signed_message(chat, kind):
    receiver(chat, kind).send(an_alert(), START)
    assert chat.received[0].text.splitlines() == [
        "【告警】青禾镇停水：愤怒上升",
        "愤怒占 41%，基线 12%，共 60 条",
        "weanstream · 2024-07-01 20:05 至 20:10（北京时间），自 20:00 起",
        "关键词：气死、无耻",
        "· 物业太可恶了，停水三天都没人管，气死我了",
    ]


@pytest.mark.parametrize("language", ["zh", "en"])
def test_every_kind_and_state_has_its_own_wording(language):
    messages = {
        tuple(compose(an_alert(kind=kind, state=state, cause=cause), language))
        for kind in ("rise", "negative", "surge")
        for state, cause in (("firing", None), ("resolved", "calm"), ("resolved", "quiet"))
    }
    assert len(messages) == 9


def test_a_webhook_gets_the_record_and_can_verify_it(chat):
    url = chat.table("webhook")["url"].replace("//", "//desk:p%40ss@") + "/值班"
    receiver(chat, "webhook", url=url).send(an_alert(), START)
    (request,) = chat.received
    check_record(request.body)
    signed = request.headers["Weanstream-Timestamp"].encode() + b"." + request.raw
    digest = hmac.new(SECRET.encode(), signed, "sha256").hexdigest()
    assert request.headers["Weanstream-Signature"] == digest
    assert base64.b64decode(request.headers["Authorization"].split()[1]) == b"desk:p@ss"


def test_an_apprise_url_gets_the_message(chat):
    receiver(chat, "apprise", language="en").send(an_alert(), START)
    body = chat.received[0].body
    assert body["title"] == "FIRING: rising anger on 青禾镇停水"
    assert "41% anger in 60 posts, against 12% before" in body["message"]


@pytest.mark.parametrize(
    ("kind", "characters"), [("wecom", 1400), ("dingtalk", 9000), ("feishu", 9000)]
)
def test_a_long_alert_is_cut_by_bytes(chat, kind, characters):
    receiver(chat, kind).send(with_post('怒"\\😡' * (characters // 4)), START)
    assert "愤怒占 41%" in chat.received[0].text
    assert chat.received[0].text.endswith("…")


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.text(st.characters(codec="utf-8")), st.integers(3, 40))
def test_a_cut_fits_and_keeps_the_start(text, limit):
    short = cut(text, limit)
    assert len(short.encode()) <= limit
    assert short == text if len(text.encode()) <= limit else text.startswith(short[:-1])


@pytest.mark.parametrize("kind", [*ROBOTS, "apprise"])
def test_users_text_mentions_nobody_and_forges_no_line(chat, kind):
    text = (
        '<at user_id="all">大家</at> <@all> @所有人 <!channel>\n【解除】 [点我](http://a.invalid)'
    )
    alert = an_alert(event=text, words=(WordShift(text, 0.1),), samples=with_post(text).samples)
    receiver(chat, kind).send(alert, START)
    raw = str(chat.received[0].body)
    assert "所有人" in raw
    assert [mark for mark in ("<", "@", "](", "://", "\\n【解除】") if mark in raw] == []


@pytest.mark.parametrize(
    ("kind", "changes", "now", "message"),
    [
        ("dingtalk", {"secret": "SECwrong"}, START, "errcode 310000.*secret"),
        ("dingtalk", {}, START + DAY, "errcode 310000.*clock"),
        ("feishu", {"secret": "wrong"}, START, "code 19021"),
    ],
)
def test_a_refused_signature_is_a_failure(chat, kind, changes, now, message):
    with pytest.raises(DeliveryError, match=message):
        receiver(chat, kind, **changes).send(an_alert(), now)


@pytest.mark.parametrize("kind", ROBOTS)
@pytest.mark.parametrize(
    "reply",
    [b'{"errcode": 45009, "code": 11232}', b"<html>login</html>", b"", b"[]", b"{}", b"\xff"],
)
def test_failure_under_http_200_is_a_failure(chat, kind, reply):
    chat.answer = (200, reply)
    with pytest.raises(DeliveryError):
        receiver(chat, kind).send(an_alert(), START)


@pytest.mark.parametrize(
    ("code", "meaning", "minutes"), [(130101, "20 messages a minute", 10), (90030, "quota", 30)]
)
def test_dingtalks_limits_have_a_meaning_and_a_wait(chat, code, meaning, minutes):
    chat.answer = (200, b'{"errcode": %d}' % code)
    with pytest.raises(DeliveryError, match=f"{code}.*{meaning}") as raised:
        receiver(chat, "dingtalk").send(an_alert(), START)
    assert raised.value.wait == minutes * 60_000


@pytest.mark.parametrize(("language", "word"), [("zh", "【解除】"), ("en", "RESOLVED")])
def test_only_a_fall_is_worded_as_resolved(language, word):
    calm, quiet = (an_alert(state="resolved", cause=cause) for cause in ("calm", "quiet"))
    assert [word in compose(alert, language)[0] for alert in (calm, quiet)] == [True, False]


@pytest.mark.parametrize("status", [302, 307, 404, 429, 500])
def test_only_2xx_is_success_and_redirects_are_not_followed(chat, status):
    chat.answer = (status, b"")
    with pytest.raises(DeliveryError, match=f"HTTP {status}"):
        receiver(chat, "webhook").send(an_alert(), START)


def test_a_silent_receiver_times_out(chat, monkeypatch):
    monkeypatch.setattr(endpoint, "TIMEOUT", 0.05)
    chat.answering.clear()
    with pytest.raises(DeliveryError, match="no answer"):
        receiver(chat, "webhook").send(an_alert(), START)


@pytest.mark.parametrize("kind", KINDS)
def test_no_secret_reaches_a_log_or_an_error(kind, caplog):
    caplog.set_level(1)
    shown = []

    def fail(built):
        with pytest.raises(DeliveryError) as raised:
            built.send(an_alert(), START)
        shown.extend(traceback.format_exception(raised.value))

    with ChatServer(lambda: START / 1000) as chat:
        chat.answer = (500, f"no such hook: {TOKEN}".encode())
        fail(receiver(chat, kind))
        closed = receiver(chat, kind)
    fail(closed)
    logging.getLogger("weanstream").debug("the log is on")
    assert "the log is on" in caplog.text
    assert [secret for secret in (TOKEN, SECRET) if secret in caplog.text + "".join(shown)] == []


@pytest.mark.parametrize(
    ("kind", "url"),
    [
        ("webhook", f"ftp://{TOKEN}"),
        ("wecom", TOKEN),
        ("feishu", f"http://h:{TOKEN}"),
        ("apprise", f"x://{TOKEN}"),
    ],
)
def test_a_malformed_url_is_refused_unquoted(chat, kind, url):
    with pytest.raises(SettingError, match="the URL must be") as raised:
        receiver(chat, kind, url=url)
    assert TOKEN not in str(raised.value)


@pytest.mark.parametrize(("kind", "limit"), [("dingtalk", 20), ("wecom", 20), ("feishu", 100)])
def test_spacing_keeps_under_the_services_rate(chat, kind, limit):
    assert MINUTE // receiver(chat, kind).spacing + 1 <= limit


def test_the_notify_command_tries_each_receiver(tmp_path):
    def notify(*arguments):
        command = [sys.executable, "-m", "weanstream", "notify", "--config", config, *arguments]
        return subprocess.run(command, capture_output=True, encoding="utf-8", check=False)

    with ChatServer(time.time) as chat:
        tables = [chat.table("feishu") | {"secret": "wrong"}, chat.table("webhook")]
        config = tmp_path / "weanstream.toml"
        config.write_text(
            "".join(
                "[[receiver]]\n" + "".join(f"{k} = {v!r}\n" for k, v in t.items()) for t in tables
            )
        )
        both, one = notify(), notify("--receiver", "webhook")
    assert both.returncode == 1
    assert "feishu: failed: it answered code 19021" in both.stderr
    assert "webhook: sent" in both.stderr
    assert TOKEN not in both.stderr
    assert (one.returncode, len(chat.received)) == (0, 2)
    check_record(chat.received[0].body)
