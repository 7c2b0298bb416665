"""The group robots of DingTalk, WeCom and Feishu. All three report failure under HTTP 200.

Messages are of the plain text type, in which a post cannot become a link or a heading.
"""

import base64
import hmac
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import msgspec

from weanstream.alerts import Alert
from weanstream.alerts.dispatcher import DeliveryError
from weanstream.alerts.receivers.endpoint import Endpoint
from weanstream.alerts.receivers.message import compose, cut
from weanstream.settings import MINUTE, SECOND
from weanstream.watchlist import ReceiverConfig

_Request = tuple[dict[str, Any], dict[str, str]]
"""The body and the query."""


class Refusal(NamedTuple):
    meaning: str
    wait: int = 0  # for which the robot is left alone


class Service(NamedTuple):
    request: Callable[[str, str, int], _Request]  # from the text, the secret and the time
    text_bytes: int
    status_key: str
    # The service's own wording is not shown, since it can quote the request.
    refusals: Mapping[int, Refusal]


def _sign(key: str, message: str) -> str:
    return base64.b64encode(hmac.digest(key.encode(), message.encode(), "sha256")).decode()


def _wecom(text: str, secret: str, now: int) -> _Request:
    return {"msgtype": "text", "text": {"content": text}}, {}


def _dingtalk(text: str, secret: str, now: int) -> _Request:
    signature = {"timestamp": str(now), "sign": _sign(secret, f"{now}\n{secret}")}
    body = {"msgtype": "text", "text": {"content": text}, "at": {"isAtAll": False}}
    return body, signature if secret else {}


def _feishu(text: str, secret: str, now: int) -> _Request:
    stamp = str(now // SECOND)
    signature = {"timestamp": stamp, "sign": _sign(f"{stamp}\n{secret}", "")}
    return {"msg_type": "text", "content": {"text": text}} | (signature if secret else {}), {}


_BAD_URL = Refusal("check the URL")
_TOO_FAST = Refusal("too many messages", MINUTE)
_BLOCKED = Refusal("over 20 messages a minute, so it is blocked for 10 minutes", 10 * MINUTE)
# DingTalk and Feishu limit the whole request to 20,000 bytes; the rest is left for the envelope.
ROBOTS = {
    "dingtalk": Service(
        _dingtalk,
        19_000,
        "errcode",
        {
            310000: Refusal("check the secret, the clock, and the robot's keywords and addresses"),
            300001: _BAD_URL,
            300005: _BAD_URL,
            130101: _BLOCKED,
            410100: _BLOCKED,
            90030: Refusal(
                "the quota of webhook calls is used up; raise it in DingTalk", 30 * MINUTE
            ),
        },
    ),
    "wecom": Service(_wecom, 2_048, "errcode", {93000: _BAD_URL, 45009: _TOO_FAST}),
    "feishu": Service(
        _feishu,
        19_000,
        "code",
        {
            19021: Refusal("check the secret and the clock"),
            19022: Refusal("this address is not allowed"),
            19024: Refusal("the message lacks the robot's keywords"),
            11232: _TOO_FAST,
        },
    ),
}


class Robot:
    def __init__(self, service: Service, config: ReceiverConfig, spacing: int) -> None:
        self.spacing = spacing
        self._service, self._language = service, config.language
        self._endpoint, self._secret = Endpoint(config), config.reveal("secret")

    def send(self, alert: Alert, now: int) -> None:
        service = self._service
        text = cut("\n".join(compose(alert, self._language)), service.text_bytes)
        body, query = service.request(text, self._secret, now)
        reply = self._endpoint.post(msgspec.json.encode(body), query, {})
        try:
            code = msgspec.convert(
                msgspec.json.decode(reply)[service.status_key], int, strict=False
            )
        except (ValueError, msgspec.DecodeError, KeyError, TypeError):
            raise DeliveryError(
                f"its answer has no `{service.status_key}`; check the URL"
            ) from None
        if code:
            meaning, wait = service.refusals.get(code, Refusal(""))
            reason = f"it answered {service.status_key} {code}"
            raise DeliveryError(f"{reason} ({meaning})" if meaning else reason, wait)
