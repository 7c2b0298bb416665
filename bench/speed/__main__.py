"""Runs the speed benchmarks and prints their tables. It needs Linux, uv, Java, Maven and Redis.

python -m bench.speed DATA [PART ...]
"""

import argparse
import compileall
import os
import tempfile
from pathlib import Path

import weanstream
from bench.speed import files, growth, refresh, workers
from bench.speed.group import SERVERS

PARTS = {
    "cnsenti": files.against_cnsenti,
    "start": files.cold_starts,
    "inputs": files.across_inputs,
    "api": files.python_api,
    "large": files.large_files,
    "quix": workers.against_quix,
    "latency": workers.latency,
    "refresh": refresh.warm_refresh,
    "floor": refresh.floor,
    "scale": growth.scale,
    "soak": growth.soak,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder that holds streams/")
    parser.add_argument("parts", nargs="*", help=f"some of {', '.join(PARTS)}; by default, all")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - PARTS.keys():
        parser.error(f"there is no part {unknown.pop()}")
    # As an install does, and as the peers are, even where Python is told to write no bytecode.
    compileall.compile_dir(weanstream.__path__[0], quiet=1)
    # Importing polars sets this, and a command would take it for the user's choice of allocator.
    os.environ.pop("_RJEM_MALLOC_CONF", None)
    with SERVERS, tempfile.TemporaryDirectory() as scratch:
        for name in arguments.parts or PARTS:
            PARTS[name](arguments.data, Path(scratch))


if __name__ == "__main__":
    main()
