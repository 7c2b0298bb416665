"""Alerts on the stream. The `Alerter` decides and queues letters; the `Courier` delivers them."""

from weanstream.runtime.alerting.alerter import Alerter
from weanstream.runtime.alerting.courier import Courier, DeliveryError, Receiver
from weanstream.runtime.alerting.samples import fetch_samples

__all__ = ["Alerter", "Courier", "DeliveryError", "Receiver", "fetch_samples"]
