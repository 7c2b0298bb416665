"""Runs the application on a socket that is bound first, so that a port in use is one clear line."""

import mimetypes
import socket

import uvicorn
from starlette.types import ASGIApp

from weanstream.errors import SettingError
from weanstream.web.access import Access


class PageServer:
    def __init__(self, access: Access) -> None:
        family = socket.AF_INET6 if ":" in access.host else socket.AF_INET
        try:
            self._socket = socket.create_server((access.host, access.port), family=family)
        except OSError as error:
            raise SettingError(
                f"cannot listen on {access.host} port {access.port} ({error.strerror}); "
                "choose another --host or --port"
            ) from error
        # Or each small reply waits some 40 ms for the acknowledgement of its headers.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        host = f"[{access.host}]" if family == socket.AF_INET6 else access.host
        self.url = f"http://{host}:{self._socket.getsockname()[1]}/"
        self._server: uvicorn.Server | None = None
        self._stopped = False

    def run(self, app: ASGIApp) -> None:
        """Until `stop`, or a signal if this is the main thread."""
        # Windows may have registered scripts as text/plain, which browsers refuse to run.
        mimetypes.add_type("text/javascript", ".js")
        config = uvicorn.Config(
            app,
            log_level="warning",
            access_log=False,
            server_header=False,
            ws="none",
            lifespan="off",
            timeout_graceful_shutdown=3,
        )
        self._server = uvicorn.Server(config)
        self._server.should_exit = self._stopped
        with self._socket:
            self._server.run([self._socket])

    def stop(self) -> None:
        self._stopped = True
        if self._server:
            self._server.should_exit = True
