"""How to reach the brokers, in each library's terms, and what to say when that fails."""

import logging
import re
import ssl
from typing import Any, TypeVar

from kafka.errors import (
    KafkaConnectionError,
    KafkaError,
    KafkaTimeoutError,
    SaslAuthenticationFailedError,
)
from kafka.net import KafkaConnection, KafkaConnectionManager, KafkaNetClient, NetworkSelector

from weanstream.errors import SettingError, UnavailableError
from weanstream.settings import Kafka

Client = TypeVar("Client")

# It logs several lines for every retry. Each failure that matters is raised, and said once.
logging.getLogger("kafka").setLevel(logging.CRITICAL)

CONNECT_MS = 5_000
REQUEST_MS = 8_000
_RECONNECT_MS = 1_000
_ADDRESS = re.compile(r"(\[[0-9A-Fa-f:.]+\]|[\w.-]+)(:(?P<port>[0-9]{1,5}))?", re.ASCII)

_REASONS = {
    "authentication": "it refused the user name or password",
    "UnsupportedSasl": "it does not offer this --kafka-sasl mechanism",
    "IllegalSaslState": "it does not use SASL on this port",
    "(hostname|address).mismatch": (
        "its certificate is for another name; use that name, or see --no-kafka-check-hostname"
    ),
    "certificate.verify.failed": "its certificate is not trusted for this address; see --kafka-ca",
    "topic.?authorization": "this user is not authorized for the topic",
    "group.?authorization": "this user is not authorized for the consumer group",
    "unknown.?(topic|partition)": "the topic does not exist",
    "refused": "connection refused",
    "DNS|resolve": "the host name is not known",
    "handshake|reset by|disconnected|invalid frame|brokers.(are.)?down": (
        "no connection holds; if it is up, check the TLS and SASL settings"
    ),
    "time.?out|timed.out": "no answer in time",
}


def unavailable(settings: Kafka, cause: object, topic: str | None = None) -> UnavailableError:
    """A port that expects TLS may hang up, or answer with an alert that reads as a huge frame.

    >>> str(unavailable(Kafka("a:1"), "InvalidReceiveError('Invalid frame length: 352518912')"))
    'Kafka at a:1 is unavailable: no connection holds; if it is up, check the TLS and SASL settings'
    """
    text = " ".join(str(cause).split())
    reason = next((why for sign, why in _REASONS.items() if re.search(sign, text, re.I)), None)
    if reason is None:
        reason = text.replace(settings.kafka_password, "***") if settings.kafka_password else text
    about = f" (topic {topic})" if topic else ""
    return UnavailableError(f"Kafka at {settings.kafka}", reason[:200] + about)


def _brokers(settings: Kafka) -> list[str]:
    brokers = [address.strip() for address in settings.kafka.split(",")]
    for address in brokers:
        match = _ADDRESS.fullmatch(address)
        if not match or not 0 < int(match["port"] or 1) < 65_536:
            # Not repeated, since a mistaken URL may hold a password.
            raise SettingError("--kafka must be HOST:PORT, or several separated by commas")
    return brokers


def _uses_tls(settings: Kafka) -> bool:
    return bool(settings.kafka_tls or settings.kafka_ca or settings.kafka_cert)


def _protocol(settings: Kafka) -> str:
    if bool(settings.kafka_username) != bool(settings.kafka_password):
        raise SettingError("--kafka-username and --kafka-password must be given together")
    if settings.kafka_key and not settings.kafka_cert:
        raise SettingError("--kafka-key needs --kafka-cert")
    if not settings.kafka_check_hostname and not settings.kafka_ca:
        # Under the system's authorities, the certificate of any public site would pass.
        raise SettingError("--no-kafka-check-hostname needs --kafka-ca")
    if settings.kafka_username:
        return "SASL_SSL" if _uses_tls(settings) else "SASL_PLAINTEXT"
    return "SSL" if _uses_tls(settings) else "PLAINTEXT"


def _tls_context(settings: Kafka) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.kafka_ca)
    except OSError as error:
        raise SettingError(f"--kafka-ca {settings.kafka_ca}: {error.strerror}") from None
    # Python 3.13 added this flag. It refuses the authority that a plain `openssl req -x509` makes,
    # which librdkafka, Java and earlier Pythons accept.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    context.check_hostname = settings.kafka_check_hostname
    if settings.kafka_cert:
        try:
            # With no password given, OpenSSL would prompt for one and hang a service.
            context.load_cert_chain(settings.kafka_cert, settings.kafka_key, password="")
        except OSError as error:
            raise SettingError(
                f"--kafka-cert {settings.kafka_cert} and its unencrypted key: {error.strerror}"
            ) from None
    return context


class _Connections(KafkaConnectionManager):  # type: ignore[misc]
    """Keeps why connections failed, since the library reports every failed start as a timeout."""

    failure: Exception | None = None

    def get_connection(self, *args: Any, **kwargs: Any) -> KafkaConnection:
        if isinstance(self.failure, SaslAuthenticationFailedError) and not self.bootstrapped:
            raise self.failure  # trying the same password again could lock the account
        connection = super().get_connection(*args, **kwargs)
        if not connection.init_future.is_done:
            connection.init_future.add_errback(self._failed, connection)
            # The library's TLS handshake has no timeout of its own.
            self._net.call_later(CONNECT_MS / 1000, lambda: self._give_up(connection))
        return connection

    def _give_up(self, connection: KafkaConnection) -> None:
        if not connection.init_future.is_done:
            connection.close(KafkaTimeoutError())

    def _failed(self, connection: KafkaConnection, error: Exception) -> None:
        if isinstance(error, KafkaTimeoutError):
            return  # the last attempt is cut short by the deadline, which explains nothing
        # A broker hangs up as it refuses a login, and the library may see only the hanging up.
        logging_in = connection.sasl_enabled and connection.broker_version_data is not None
        hung_up = isinstance(error, KafkaConnectionError)
        self.failure = SaslAuthenticationFailedError() if logging_in and hung_up else error


def connect(kind: type[Client], settings: Kafka, **tuning: Any) -> Client:
    """A kafka-python consumer, producer or admin client."""
    opened: list[tuple[KafkaNetClient, _Connections]] = []

    def network(**options: Any) -> KafkaNetClient:
        selector = NetworkSelector(**options)
        connections = _Connections(selector, **options)
        opened.append((KafkaNetClient(selector, connections), connections))
        return opened[0][0]

    options = {
        "bootstrap_servers": _brokers(settings),
        "client_id": "weanstream",
        "security_protocol": _protocol(settings),
        "ssl_context": _tls_context(settings) if _uses_tls(settings) else None,
        "sasl_mechanism": settings.kafka_sasl,
        "sasl_plain_username": settings.kafka_username,
        "sasl_plain_password": settings.kafka_password,
        "bootstrap_timeout_ms": CONNECT_MS,
        "request_timeout_ms": REQUEST_MS,
        "reconnect_backoff_max_ms": _RECONNECT_MS,
        "kafka_client": network,
    }
    try:
        return kind(**options | tuning)
    except (KafkaError, OSError) as error:
        [(client, connections)] = opened
        cause = repr(connections.failure or error)
        client.close()  # a constructor that fails leaves its thread running
        raise unavailable(settings, cause) from None


def librdkafka_options(settings: Kafka) -> dict[str, Any]:
    options: dict[str, Any] = {
        "bootstrap.servers": ",".join(_brokers(settings)),
        "client.id": "weanstream",
        "security.protocol": _protocol(settings),
        "reconnect.backoff.max.ms": _RECONNECT_MS,
        "enable.metrics.push": False,
        "socket.nagle.disable": True,
        "log_level": 0,
    }
    if settings.kafka_username:
        options["sasl.mechanism"] = settings.kafka_sasl
        options["sasl.username"] = settings.kafka_username
        options["sasl.password"] = settings.kafka_password
    if _uses_tls(settings):
        _tls_context(settings)  # for its errors, which name the flag
        options["ssl.ca.location"] = str(settings.kafka_ca or "probe")
        checked = settings.kafka_check_hostname
        options["ssl.endpoint.identification.algorithm"] = "https" if checked else "none"
    if settings.kafka_cert:
        options["ssl.certificate.location"] = str(settings.kafka_cert)
        options["ssl.key.location"] = str(settings.kafka_key or settings.kafka_cert)
    return options
