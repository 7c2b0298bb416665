"""A plain webhook, which gets the alert record itself."""

import hmac

import msgspec

from weanstream.alerts import Alert
from weanstream.alerts.receivers.endpoint import Endpoint
from weanstream.settings import SECOND
from weanstream.watchlist import ReceiverConfig


class Webhook:
    def __init__(self, config: ReceiverConfig, spacing: int) -> None:
        self.spacing = spacing
        self._endpoint, self._secret = Endpoint(config), config.reveal("secret")

    def send(self, alert: Alert, now: int) -> None:
        body = msgspec.json.encode(alert)
        headers = {"Idempotency-Key": f"{alert.id}-{alert.state}"}
        if self._secret:
            stamp = str(now // SECOND)
            digest = hmac.digest(self._secret.encode(), f"{stamp}.".encode() + body, "sha256")
            headers |= {"Weanstream-Timestamp": stamp, "Weanstream-Signature": digest.hex()}
        self._endpoint.post(body, {}, headers)
