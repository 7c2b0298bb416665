"""Inputs, timing and printing, for every part of the speed benchmark."""

import os
import subprocess
import time
from pathlib import Path
from select import select
from typing import NamedTuple

import polars as pl
import psutil

STREAMS = ("trending-2019", "threads-2010-2014")
POSTS = 200_000
MB = 1e6


class Run(NamedTuple):
    seconds: float
    megabytes: float


def row(work: str, *figures: str) -> None:
    print(f"| {work} | {' | '.join(figures)} |", flush=True)


def table(*headings: str) -> None:
    print()
    row(*headings)
    print("|---" * len(headings) + "|")


def stream(data: Path, name: str) -> pl.DataFrame:
    return pl.read_ndjson(data / "streams" / f"{name}.jsonl.gz", infer_schema_length=None)


def repeated(posts: pl.DataFrame, first: int, count: int) -> pl.DataFrame:
    """Posts `first` onwards of an endless repetition, each with its `number` and a new id."""
    numbers = pl.int_range(first, first + count, eager=True)
    ids = (numbers + 4_900_000_000_000_000).cast(pl.String)
    return posts[numbers % len(posts)].with_columns(id=ids, number=numbers)


def lines(posts: pl.DataFrame) -> list[bytes]:
    return posts.drop("number", strict=False).write_ndjson().encode().splitlines()


def peer(name: str) -> list[str]:
    """The command of a peer, in an environment of its own: their pins conflict with ours."""
    script = str(Path(__file__).with_name("peers") / f"{name}.py")
    subprocess.run(["uv", "sync", "-q", "--compile-bytecode", "--script", script], check=True)
    python = subprocess.check_output(["uv", "python", "find", "--script", script], text=True)
    return [python.strip(), script]


def timed(command: list[object], runs: int = 3, one_core: bool = False) -> Run:
    """The best of several whole processes, and its peak memory."""
    core = [min(os.sched_getaffinity(0))]
    found = []
    for _ in range(runs):
        began, peak = time.perf_counter(), 0
        with subprocess.Popen(
            list(map(str, command)),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            preexec_fn=(lambda: os.sched_setaffinity(0, core)) if one_core else None,
        ) as process:
            ended = os.pidfd_open(process.pid)
            while not select([ended], [], [], 0.02)[0]:
                peak = max(peak, peak_memory(process.pid))
            os.close(ended)
        if process.returncode:
            raise RuntimeError(f"{command} ended with {process.returncode}")
        found.append(Run(time.perf_counter() - began, peak / MB))
    return min(found)


def peak_memory(pid: int) -> int:
    """Linux's high-water marks, of the process and its children. The one in `rusage` would
    include what the parent held.
    """
    try:
        _, _, rest = Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:  # it has just ended
        return 0
    return int((rest or "0").split()[0]) * 1024 + sum(peak_memory(int(each)) for each in children)


def cpu_seconds(*pids: int) -> float:
    return sum(sum(psutil.Process(pid).cpu_times()[:2]) for pid in pids)
