"""One HTTP POST to a secret URL. urllib is used because, unlike its peers, it logs nothing."""

import base64
import ssl
import time
from collections.abc import Mapping
from http.client import HTTPException, HTTPResponse
from urllib.error import HTTPError, URLError
from urllib.parse import quote, unquote, urlencode, urlsplit
from urllib.request import HTTPRedirectHandler, HTTPSHandler, Request, build_opener

from weanstream.alerts.dispatcher import DeliveryError
from weanstream.errors import SettingError
from weanstream.watchlist import ReceiverConfig

TIMEOUT = 8.0
"""Seconds to connect, and again to answer."""

_LONGEST_REPLY = 65_536
_URL_MARKS = "%/:@!$&'()*+,;=?"


class _NoRedirects(HTTPRedirectHandler):
    """A redirected POST becomes a GET with no message, whose success would mean nothing."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


class Endpoint:
    def __init__(self, config: ReceiverConfig) -> None:
        try:
            url = urlsplit(config.reveal("url"))
            usable = url.scheme in ("http", "https") and url.hostname and url.port != 0
        except ValueError:
            usable = False
        if not usable:
            raise SettingError(f"receiver {config.name!r}: the URL must be http(s)://HOST/…")
        self._headers = {
            "Content-Type": "application/json; charset=utf-8",
            "User-Agent": "weanstream",
        }
        if url.username is not None:
            login = f"{unquote(url.username)}:{unquote(url.password or '')}".encode()
            self._headers["Authorization"] = f"Basic {base64.b64encode(login).decode()}"
        self._url = url._replace(
            netloc=url.netloc.rpartition("@")[2],
            path=quote(url.path, _URL_MARKS),
            query=quote(url.query, _URL_MARKS),
            fragment="",
        )
        context = ssl.create_default_context()
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # as before Python 3.13, and as for Kafka
        self._opener = build_opener(_NoRedirects, HTTPSHandler(context=context))

    def post(self, body: bytes, query: Mapping[str, str], headers: Mapping[str, str]) -> bytes:
        """The start of the reply, if its status is 2xx."""
        url = self._url._replace(query="&".join(filter(None, [self._url.query, urlencode(query)])))
        try:
            request = Request(url.geturl(), body, {**self._headers, **headers})
            with self._opener.open(request, timeout=TIMEOUT) as response:
                return _read(response)
        except HTTPError as error:
            error.close()
            reason = f"it answered HTTP {error.code}"
        except (OSError, HTTPException, ValueError) as error:
            reason = _describe(error.reason if isinstance(error, URLError) else error)
        # Raised out here so that it does not carry the original, which can quote the URL.
        raise DeliveryError(reason)


def _read(response: HTTPResponse) -> bytes:
    reply, deadline = b"", time.monotonic() + TIMEOUT
    while len(reply) < _LONGEST_REPLY and time.monotonic() < deadline:
        if not (part := response.read1(_LONGEST_REPLY)):
            break
        reply += part
    return reply


def _describe(error: object) -> str:
    if isinstance(error, TimeoutError):
        return f"no answer within {TIMEOUT:g} s"
    if isinstance(error, ssl.SSLError):
        return f"TLS failed ({error.reason})"
    if isinstance(error, OSError) and error.strerror:
        return f"cannot reach it ({error.strerror})"
    return f"the request failed ({type(error).__name__})"
