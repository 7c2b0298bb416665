"""Installed away from the checkout, with only its declared dependencies, the program runs."""

import json
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def run(*command, cwd: Path) -> str:
    result = subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture(params=["wheel", "git"])
def requirement(request, tmp_path) -> str:
    if request.param == "git":
        return f"git+{ROOT.as_uri()}"  # what is committed
    run("uv", "build", "--wheel", "--out-dir", tmp_path, cwd=ROOT)
    return str(next(tmp_path.glob("*.whl")))


def test_demo_and_analyze_run(requirement, tmp_path):
    run("uv", "venv", "installed", cwd=tmp_path)
    run("uv", "pip", "install", "--python", "installed", requirement, cwd=tmp_path)
    weanstream = tmp_path / "installed/bin/weanstream"
    post = {"id": "1", "text": "太开心了[哈哈]", "created_at": "2024-07-01T20:05:09+08:00"}
    (tmp_path / "posts.jsonl").write_text(json.dumps(post))

    demo = [json.loads(line) for line in run(weanstream, "demo", cwd=tmp_path).splitlines()]
    analyzed = run(weanstream, "analyze", "posts.jsonl", cwd=tmp_path).splitlines()

    assert {record["type"] for record in demo} == {"post", "event", "alert"}
    assert json.loads(analyzed[0])["label"] == "joy"
    # A stream's own files, which the two commands above do not load, came along as well.
    assert list(tmp_path.glob("installed/lib/*/site-packages/weanstream/state/redis/lua/*.lua"))
