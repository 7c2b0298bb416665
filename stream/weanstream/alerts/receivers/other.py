"""Every other service, by its Apprise URL. Apprise is slow to import, so this loads on need."""

import logging

from apprise import Apprise, AppriseAsset, NotifyFormat, NotifyType

from weanstream.alerts import Alert
from weanstream.alerts.dispatcher import DeliveryError
from weanstream.alerts.receivers.endpoint import TIMEOUT
from weanstream.alerts.receivers.message import compose
from weanstream.errors import SettingError
from weanstream.watchlist import ReceiverConfig

_LOGGERS_OF_URLS = ("apprise", "urllib3", "oauthlib", "requests_oauthlib")
_TYPES = {None: NotifyType.WARNING, "calm": NotifyType.SUCCESS, "quiet": NotifyType.INFO}


class AppriseReceiver:
    def __init__(self, config: ReceiverConfig, spacing: int) -> None:
        for logger in map(logging.getLogger, _LOGGERS_OF_URLS):
            logger.handlers, logger.propagate = [logging.NullHandler()], False
        self.spacing, self._language = spacing, config.language
        self._apprise = Apprise(asset=AppriseAsset(async_mode=False, interpret_emojis=False))
        # One service each, or a retry for one would repeat the message to the others.
        if not self._apprise.add(config.reveal("url")) or len(self._apprise) != 1:
            raise SettingError(f"receiver {config.name!r}: the URL must be one that Apprise knows")

    def send(self, alert: Alert, now: int) -> None:
        title, *lines = compose(alert, self._language)
        result = self._apprise.notify(
            "\n".join(lines),
            title,
            _TYPES[alert.cause],
            body_format=NotifyFormat.TEXT,
            timeout=2 * TIMEOUT,
        )
        if not result:
            raise DeliveryError("Apprise could not deliver it; try the URL with `apprise -vv`")
