"""A throwaway certificate authority, made with the openssl command."""

import subprocess
from pathlib import Path

from tests.servers.process import HOST, program


class Certificates:
    """`cert` is valid for 127.0.0.1, and serves both as a server's and as a client's."""

    def __init__(self, folder: Path) -> None:
        self.ca, self.cert, self.key, self.key_and_cert, ca_key = (
            folder / f"{name}.pem" for name in ("ca", "cert", "key", "both", "ca-key")
        )
        _issue(self.ca, ca_key, "authority")  # with no key usage, as most people make one
        _issue(
            *(self.cert, self.key, "local", "-CA", self.ca, "-CAkey", ca_key),
            *("-addext", f"subjectAltName=IP:{HOST}", "-addext", "basicConstraints=CA:FALSE"),
        )
        self.key_and_cert.write_bytes(self.key.read_bytes() + self.cert.read_bytes())


def _issue(cert: Path, key: Path, name: str, *options: str | Path) -> None:
    subprocess.run(
        [
            *(program("openssl", "openssl"), "req", "-x509", "-days", "2", "-subj", f"/CN={name}"),
            *("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"),
            *("-keyout", key, "-out", cert, *options),
        ],
        check=True,
        capture_output=True,
    )
