"""A server as a child process, which can be stopped and started again on its port and data."""

import random
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Self, TypeVar

T = TypeVar("T")
HOST = "127.0.0.1"

# Below the ports that the kernel gives to clients, so that none is taken during a restart.
_PORTS = range(15_000, 32_000)
_given: set[int] = set()


def free_port() -> int:
    while True:
        port = random.SystemRandom().choice(_PORTS)
        with socket.socket() as probe:
            try:
                probe.bind((HOST, port))
            except OSError:
                continue
        if port not in _given:
            _given.add(port)
            return port


def wait_for(condition: Callable[[], T], what: str, timeout: float = 90) -> T:
    """The first true value of `condition`. The timeout only ends a hang, so it is generous."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout:g} s for {what}")
        time.sleep(0.05)
    return value


def program(name: str, package: str) -> str:
    path = shutil.which(name)
    if path is None:
        raise FileNotFoundError(f"{name} is not on PATH; on Debian, install {package}")
    return path


class Server:
    """Runs inside a `with` block, and removes its data afterwards."""

    def __init__(self, port: int | None = None) -> None:
        self.port = port or free_port()
        self.address = f"{HOST}:{self.port}"
        self.folder = Path(tempfile.mkdtemp(prefix="weanstream-server-"))
        self._process: subprocess.Popen[bytes] | None = None

    def command(self) -> list[str]:
        raise NotImplementedError

    def ready(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex((HOST, self.port)) == 0

    @property
    def pid(self) -> int:
        assert self._process is not None
        return self._process.pid

    @property
    def status(self) -> int | None:
        """The exit status, or None while it runs."""
        assert self._process is not None
        return self._process.poll()

    @property
    def log(self) -> str:
        """What the server has printed since it was last started."""
        return (self.folder / "output.log").read_text(errors="replace")

    def start(self) -> None:
        with (self.folder / "output.log").open("wb") as output:
            process = self._process = subprocess.Popen(
                self.command(),
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
            )
        name = type(self).__name__
        wait_for(lambda: process.poll() is not None or self.ready(), f"{name} to start", 180)
        if process.poll() is not None:
            raise RuntimeError(
                f"{name} ended with status {process.returncode}:\n{self.log[-3000:]}"
            )

    def stop(self) -> None:
        """Ask the server to end, as a service manager would."""
        if self._process is not None:
            self._process.terminate()
            try:
                self._process.wait(30)
            except subprocess.TimeoutExpired:
                self.kill()

    def kill(self) -> None:
        if self._process is not None:
            self._process.kill()
            self._process.wait()

    def signal(self, number: int) -> None:
        assert self._process is not None
        self._process.send_signal(number)

    def restart(self) -> None:
        self.stop()
        self.start()

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()  # the data goes too, so there is nothing to flush
        shutil.rmtree(self.folder)
