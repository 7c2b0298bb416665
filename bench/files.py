"""What `analyze` costs on CSV and on JSON Lines, as the file grows. For Linux.

python bench/files.py DATA [--rows 250000 1000000] [--formats jsonl csv]
"""

import argparse
import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path


def write(stream: Path, rows: int, path: Path) -> None:
    """Repeats the stream with new ids, each time eight years later, so its density stays real."""
    import polars as pl

    posts, time = pl.read_ndjson(stream), pl.col("created_at")
    with path.open("wb") as file:
        for copy, first in enumerate(range(0, rows, len(posts))):
            year = time.str.head(4).cast(pl.Int32) + 8 * copy
            part = posts.head(rows - first).with_columns(
                id=pl.format("{}{}", pl.lit(copy), pl.col("id").str.slice(1)),
                created_at=pl.format("{}{}", year, time.str.slice(4)),
            )
            if path.suffix == ".csv":
                part.write_csv(file, include_header=not copy)
            else:
                part.write_ndjson(file)


def measure(path: Path) -> tuple[float, float]:
    """CPU seconds and peak megabytes of the whole process."""
    command = [sys.executable, "-m", "weanstream", "analyze", path]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"analyze failed on {path}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rows", type=int, nargs="+", default=[250_000, 1_000_000])
    parser.add_argument("--formats", nargs="+", default=["jsonl", "csv"])
    options = parser.parse_args()
    stream = options.data / "streams" / "threads-2010-2014.jsonl.gz"
    print(f"| Rows | Format | CPU µs a row | Speed against {options.formats[0]} | Peak MB |")
    print("|---|---|---|---|---|")
    for rows in options.rows:
        costs = []
        for kind in options.formats:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder) / f"posts.{kind}"
                # In a process of its own, since a child's peak memory starts at its parent's.
                with multiprocessing.Pool(1) as pool:
                    pool.apply(write, (stream, rows, path))
                seconds, megabytes = measure(path)
            costs.append(seconds)
            figures = f"{seconds / rows * 1e6:.1f} | {costs[0] / seconds:.0%} | {megabytes:,.0f}"
            print(f"| {rows:,} | {kind} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
