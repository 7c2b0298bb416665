"""A webhook behind a private authority."""

import ssl
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from weanstream.alerts.dispatcher import DeliveryError
from weanstream.alerts.receivers.endpoint import Endpoint
from weanstream.watchlist import ReceiverConfig


class Accepting(BaseHTTPRequestHandler):
    def do_POST(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"taken")


def test_a_plain_openssl_authority_is_trusted_once_it_is_named(certificates, monkeypatch):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificates.key_and_cert)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Accepting) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        config = ReceiverConfig("desk", "webhook", f"https://127.0.0.1:{server.server_port}/")
        try:
            with pytest.raises(DeliveryError, match="TLS failed"):
                Endpoint(config).post(b"", {}, {})
            monkeypatch.setenv("SSL_CERT_FILE", str(certificates.ca))
            assert Endpoint(config).post(b"", {}, {}) == b"taken"
        finally:
            server.shutdown()
