"""The compose file and deploy/. No container is started, since that needs an engine."""

import re
import shlex
import subprocess
import tomllib
from pathlib import Path

import pytest
import yaml
from kubernetes_validate import validate
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.recovery.processes import WEANSTREAM
from tests.servers.process import program
from weanstream.watchlist import parse_watchlist

ROOT = Path(__file__).parents[2]
KUBERNETES = ROOT / "deploy/kubernetes"
KUSTOMIZATION = yaml.safe_load((KUBERNETES / "kustomization.yaml").read_text("utf-8"))
COMPOSE = yaml.safe_load((ROOT / "docker-compose.yml").read_text("utf-8"))


def manifests(kind: str | None = None) -> list[dict]:
    texts = [(KUBERNETES / name).read_text("utf-8") for name in KUSTOMIZATION["resources"]]
    found = [manifest for text in texts for manifest in yaml.safe_load_all(text)]
    return [manifest for manifest in found if kind in (None, manifest["kind"])]


def as_autoscaler(scaled: dict) -> dict:
    """What KEDA makes of a ScaledObject, whose own schema the validator does not have."""
    spec = scaled["spec"]
    return {
        "apiVersion": "autoscaling/v2",
        "kind": "HorizontalPodAutoscaler",
        "metadata": scaled["metadata"],
        "spec": {
            "scaleTargetRef": {"kind": "Deployment", **spec["scaleTargetRef"]},
            "minReplicas": spec["minReplicaCount"],
            "maxReplicas": spec["maxReplicaCount"],
            **spec["advanced"]["horizontalPodAutoscalerConfig"],
        },
    }


@pytest.mark.parametrize(
    "manifest",
    [each for each in manifests() if each["kind"] != "PodMonitor"],
    ids=lambda manifest: manifest["kind"],
)
def test_manifests_follow_the_kubernetes_schemas(manifest):
    checked = as_autoscaler(manifest) if manifest["kind"] == "ScaledObject" else manifest
    assert validate(checked, "1.33", strict=True) == "1.33"


def test_scaling_follows_the_workers_own_group():
    [scaled], [settings] = manifests("ScaledObject"), manifests("ConfigMap")
    deployments = [manifest["metadata"]["name"] for manifest in manifests("Deployment")]
    [trigger] = scaled["spec"]["triggers"]
    variables = {value for key, value in trigger["metadata"].items() if key.endswith("FromEnv")}

    assert scaled["spec"]["scaleTargetRef"]["name"] in deployments
    assert variables == {"WEANSTREAM_KAFKA", "WEANSTREAM_GROUP", "WEANSTREAM_INPUT_TOPIC"}
    assert variables <= settings["data"].keys()


def test_every_pod_is_scraped_and_the_page_with_its_token():
    for deployment in manifests("Deployment"):
        pod = deployment["spec"]["template"]
        [container] = pod["spec"]["containers"]
        [endpoint] = [
            endpoint
            for monitor in manifests("PodMonitor")
            if monitor["spec"]["selector"]["matchLabels"] == pod["metadata"]["labels"]
            for endpoint in monitor["spec"]["podMetricsEndpoints"]
        ]
        assert endpoint["port"] in [port["name"] for port in container["ports"]]
        if container["name"] == "serve":
            token = endpoint["authorization"]["credentials"]
            assert token["key"] == "WEANSTREAM_TOKEN"
            assert {"secretRef": {"name": token["name"]}} in container["envFrom"]


def test_every_pod_reads_the_toml_file_and_its_example_is_valid():
    [generated], [settings] = KUSTOMIZATION["configMapGenerator"], manifests("ConfigMap")
    [file] = generated["files"]
    for deployment in manifests("Deployment"):
        pod = deployment["spec"]["template"]["spec"]
        [volume], [mount] = pod["volumes"], pod["containers"][0]["volumeMounts"]
        assert (volume["name"], volume["configMap"]["name"]) == (mount["name"], generated["name"])
        assert settings["data"]["WEANSTREAM_CONFIG"] == f"{mount['mountPath']}/{file}"

    _, _, example = (KUBERNETES / file).read_text("utf-8").partition("\n\n")
    watchlist = parse_watchlist(tomllib.loads(example.replace("# ", "")))
    assert (len(watchlist.watches), len(watchlist.receivers)) == (1, 1)


def test_the_constraints_pin_every_dependency_and_name_no_registry():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    lines = (ROOT / "constraints.txt").read_text("utf-8").splitlines()
    pins = [Requirement(line) for line in lines if not line.startswith("#")]
    assert all(str(pin.specifier).startswith("==") and not pin.url for pin in pins)
    wanted = [*project["project"]["dependencies"], *project["dependency-groups"]["dev"]]
    names = {canonicalize_name(Requirement(each).name) for each in wanted}
    assert names - {pin.name for pin in pins} == {"weanstream"}


def test_containers_use_only_flags_and_variables_that_exist():
    services = COMPOSE["services"]
    commands = [
        *(
            each["spec"]["template"]["spec"]["containers"][0]["args"]
            for each in manifests("Deployment")
        ),
        *(services[name]["command"] for name in ("worker", "serve")),
        *(shlex.split(part)[1:] for part in services["feed"]["command"][0].split("|")),
    ]
    helps = {
        name: subprocess.check_output(
            [WEANSTREAM, name, "--help"], text=True, env={"COLUMNS": "200"}
        ).split()
        for name in {command[0] for command in commands}
    }
    for name, *arguments in commands:
        assert {word for word in arguments if word.startswith("--")} <= set(helps[name])
    for variable in [*manifests("ConfigMap")[0]["data"], *services["serve"]["environment"]]:
        if variable.startswith("WEANSTREAM_"):
            flag = variable.replace("WEANSTREAM_", "--").replace("_", "-").lower()
            assert flag in helps["consume"] + helps["serve"]


def test_compose_publishes_on_loopback_only_and_mounts_files_that_exist():
    for service in COMPOSE["services"].values():
        assert all(port.startswith("127.0.0.1:") for port in service.get("ports", []))
        for volume in service.get("volumes", []):
            source, *_ = re.sub(r"\$\{\w+:-(.*)\}", r"\1", volume).split(":")
            assert source in COMPOSE["volumes"] or (ROOT / source).exists()


def test_prometheus_rules_pass_their_tests():
    folder = ROOT / "deploy/prometheus"
    command = [program("promtool", "prometheus"), "test", "rules", folder / "rules.test.yml"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr

    [group] = yaml.safe_load((folder / "rules.yml").read_text("utf-8"))["groups"]
    tests = (folder / "rules.test.yml").read_text("utf-8")
    assert all(rule["alert"] in tests for rule in group["rules"])
