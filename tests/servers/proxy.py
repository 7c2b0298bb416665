"""A TCP relay in front of a local server, which can lose a reply."""

import socket
from contextlib import suppress
from select import select
from socketserver import BaseRequestHandler, ThreadingTCPServer
from threading import Thread
from typing import Self

from tests.servers.process import HOST


class Proxy(ThreadingTCPServer):
    """While `doomed` is set, a request that holds those bytes arrives but is never answered.

    A change of `upstream_port` moves only new connections, as a change of DNS record does.
    """

    daemon_threads = True

    def __init__(self, upstream_port: int) -> None:
        super().__init__((HOST, 0), _Relay)
        self.upstream_port = upstream_port
        self.address = f"{HOST}:{self.server_address[1]}"
        self.doomed: bytes | None = None
        self.lost: list[bytes] = []

    def __enter__(self) -> Self:
        Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()


class _Relay(BaseRequestHandler):
    server: Proxy

    def handle(self) -> None:
        proxy, client, losing = self.server, self.request, False
        with suppress(OSError), socket.create_connection((HOST, proxy.upstream_port)) as upstream:
            while True:
                for source in select([client, upstream], [], [])[0]:
                    if not (data := source.recv(1 << 16)):
                        return
                    if source is client:
                        doomed = proxy.doomed
                        losing = losing or (doomed is not None and doomed in data)
                        upstream.sendall(data)
                    elif losing:
                        proxy.lost.append(data)
                        return
                    else:
                        client.sendall(data)
