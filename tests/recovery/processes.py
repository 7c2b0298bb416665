"""weanstream's own long-running commands, as child processes."""

import signal
import sys
from pathlib import Path
from urllib.error import HTTPError, URLError
from urllib.request import ProxyHandler, build_opener

from prometheus_client.parser import text_string_to_metric_families

from tests.servers import Server, wait_for

WEANSTREAM = str(Path(sys.executable).with_name("weanstream"))


def flags(**settings: object) -> list[str]:
    return [f"--{name.replace('_', '-')}={value}" for name, value in settings.items()]


class Page(Server):
    """`weanstream serve`."""

    def __init__(self, **settings: object) -> None:
        super().__init__()
        self._flags = flags(**settings)

    def command(self) -> list[str]:
        return [WEANSTREAM, "serve", f"--port={self.port}", *self._flags]


class Worker(Server):
    """`weanstream consume`."""

    def __init__(self, **settings: object) -> None:
        super().__init__()
        self._flags = flags(**settings)

    def command(self) -> list[str]:
        return [WEANSTREAM, "consume", f"--metrics-port={self.port}", *self._flags]

    def ready(self) -> bool:
        return super().ready() and "is reading" in self.log

    def get(self, path: str) -> tuple[int, str]:
        try:
            answer = build_opener(ProxyHandler({})).open(f"http://{self.address}{path}", timeout=30)
        except HTTPError as error:
            answer = error
        except URLError:
            raise AssertionError(f"the worker has ended:\n{self.log}") from None
        with answer:
            return answer.status, answer.read().decode()

    def metric(self, name: str) -> float:
        families = text_string_to_metric_families(self.get("/metrics")[1])
        values = {sample.name: sample.value for family in families for sample in family.samples}
        return values[f"weanstream_{name}"]

    def pause(self) -> None:
        self.signal(signal.SIGSTOP)

    def resume(self) -> None:
        self.signal(signal.SIGCONT)

    def await_outage(self, naming: str) -> None:
        """It stays alive, and shows the outage in its readiness and its metrics."""
        wait_for(lambda: self.metric("waiting"), "the worker to notice the outage")
        wait_for(lambda: self.get("/readyz")[0] == 503, "the worker to be unready")
        wait_for(lambda: naming in self.get("/readyz")[1], f"its readiness to name {naming}")
        assert self.get("/healthz")[0] == 200

    def await_recovery(self) -> None:
        wait_for(lambda: self.get("/readyz")[0] == 200, "the worker to be ready again")
        assert self.metric("waiting") == 0
