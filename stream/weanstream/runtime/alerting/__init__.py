"""Alerts on the stream. The `Alerter` decides and queues letters; the `Courier` delivers them."""

from weanstream.runtime.alerting.alerter import Alerter
from weanstream.runtime.alerting.courier import Courier, DeliveryError, Receiver

__all__ = ["Alerter", "Courier", "DeliveryError", "Receiver"]
