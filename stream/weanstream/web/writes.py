"""What a request must pass before it may change anything. The token has been checked by then."""

import time
from collections.abc import Callable

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request

MOST_BYTES = 16_384
PER_SECOND, BURST = 10, 250
"""Of the whole server. The burst lets a script send a sample at once."""


class WriteGuard:
    """Used on the event loop alone, so it needs no lock."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._tokens, self._counted = clock, float(BURST), clock()

    async def body(self, request: Request) -> bytes:
        if not _same_origin(request):
            raise HTTPException(403, "pages of other origins may not write")
        # No form can send this type, and another origin's script cannot without asking first.
        if request.headers.get("content-type", "").partition(";")[0].strip() != "application/json":
            raise HTTPException(415, "send `Content-Type: application/json`")
        now = self._clock()
        self._tokens = min(self._tokens + (now - self._counted) * PER_SECOND, BURST)
        self._counted = now
        if self._tokens < 1:
            raise HTTPException(429, f"at most {PER_SECOND} writes a second", {"Retry-After": "1"})
        self._tokens -= 1
        body = b""
        try:
            async for chunk in request.stream():
                if len(body := body + chunk) > MOST_BYTES:
                    raise HTTPException(413, f"a request holds at most {MOST_BYTES:,} bytes")
        except ClientDisconnect:
            raise HTTPException(400, "the request was cut short") from None
        return body


def _same_origin(request: Request) -> bool:
    """A browser's own word comes first, as a proxy may have changed the host. Scripts send none."""
    if site := request.headers.get("sec-fetch-site"):
        return site == "same-origin"
    origin = request.headers.get("origin")
    return origin is None or origin.partition("://")[2] == request.headers.get("host")
