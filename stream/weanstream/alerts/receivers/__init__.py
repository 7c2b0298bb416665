"""The receivers of alerts. Their URLs are secrets, and appear in no log and no error."""

from weanstream.alerts.dispatcher import Receiver
from weanstream.alerts.receivers.robots import ROBOTS, Robot
from weanstream.alerts.receivers.webhook import Webhook
from weanstream.settings import MINUTE
from weanstream.watchlist import ReceiverConfig, Watchlist

_PER_MINUTE = {"webhook": 600, "dingtalk": 20, "wecom": 20, "feishu": 100, "apprise": 20}
_MARGIN = 1.1  # messages can reach a service closer together than they left


def build_receiver(config: ReceiverConfig) -> Receiver:
    """Raises `SettingError` if its URL or secret is missing or malformed."""
    spacing = round(_MARGIN * MINUTE / (config.per_minute or _PER_MINUTE[config.kind]))
    if config.kind == "apprise":
        from weanstream.alerts.receivers.other import AppriseReceiver

        return AppriseReceiver(config, spacing)
    if config.kind == "webhook":
        return Webhook(config, spacing)
    return Robot(ROBOTS[config.kind], config, spacing)


def build_receivers(watchlist: Watchlist) -> dict[str, Receiver]:
    return {config.name: build_receiver(config) for config in watchlist.receivers}
