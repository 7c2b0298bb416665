"""A real Prometheus, on the shipped configuration, scraping a worker and `serve`."""

import json
import re
import subprocess
from pathlib import Path
from urllib.error import URLError
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import yaml

from tests.recovery.pipeline import Pipeline
from tests.recovery.processes import WEANSTREAM, Page
from tests.servers import Server, wait_for
from tests.servers.process import program

DEPLOY = Path(__file__).parents[2] / "deploy"
TOKEN = "a-token-for-this-test"


class Prometheus(Server):
    def __init__(self, targets: dict[str, str]) -> None:
        super().__init__()
        config = yaml.safe_load((DEPLOY / "prometheus/prometheus.yml").read_text("utf-8"))
        config["global"] = {"scrape_interval": "1s"}
        config["rule_files"] = [str(DEPLOY / "prometheus" / name) for name in config["rule_files"]]
        for job in config["scrape_configs"]:
            job.pop("dns_sd_configs", None)
            job["static_configs"] = [{"targets": [targets[job["job_name"]]]}]
            if "authorization" in job:
                job["authorization"] = {"credentials": TOKEN}
        (self.folder / "prometheus.yml").write_text(yaml.safe_dump(config))

    def command(self) -> list[str]:
        return [
            program("prometheus", "prometheus"),
            f"--config.file={self.folder}/prometheus.yml",
            f"--storage.tsdb.path={self.folder}/data",
            f"--web.listen-address={self.address}",
        ]

    def ready(self) -> bool:
        try:
            return bool(self.query("vector(1)"))
        except URLError:
            return False

    def query(self, expression: str) -> list[dict]:
        """The series that have a number."""
        url = f"http://{self.address}/api/v1/query?{urlencode({'query': expression})}"
        with build_opener(ProxyHandler({})).open(url, timeout=30) as answer:
            found = json.load(answer)["data"]["result"]
        return [series["metric"] for series in found if series["value"][1] != "NaN"]


def test_every_dashboard_query_and_rule_has_data(kafka_address, redis_url):
    dashboard = json.loads((DEPLOY / "grafana/dashboards/weanstream.json").read_text("utf-8"))
    queries = [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]
    rules = (DEPLOY / "prometheus/rules.yml").read_text("utf-8")
    queries += sorted(set(re.findall(r"weanstream_\w+", rules)))
    [variable] = dashboard["templating"]["list"]
    listing, label = re.fullmatch(r"label_values\((\w+), (\w+)\)", variable["query"]).groups()

    with Pipeline(kafka_address, redis_url, "confluent") as pipeline:
        worker = pipeline.start_worker()
        page = pipeline.enter_context(Page(redis=redis_url, group=pipeline.group, token=TOKEN))
        targets = {"weanstream-worker": worker.address, "weanstream-serve": page.address}
        prometheus = pipeline.enter_context(Prometheus(targets))
        posts = subprocess.check_output([WEANSTREAM, "demo", "--posts"])
        pipeline.input.write((None, line) for line in posts.splitlines())

        with pipeline.flowing():
            event = wait_for(lambda: prometheus.query(listing), "the list of events")[0][label]
            for query in queries:
                filled = query.replace("$__rate_interval", "1m").replace("$event", event)
                wait_for(lambda: prometheus.query(filled), filled)  # noqa: B023
