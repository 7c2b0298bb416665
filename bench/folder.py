"""How long `serve FOLDER` takes to open, its memory, and how soon a new row is on the page.

    python -m bench.folder DATA [--posts 1000000]

The posts are the streams `threads-2010-2014` and `trending-2019`, repeated under new ids and
event names as far as needed, in one JSON Lines file. It needs Linux, for the memory figures.
"""

import argparse
import json
import re
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import polars as pl
from prometheus_client.parser import text_string_to_metric_families

from tests.served import chromium, listening

_ROWS = 15


def write_posts(data: Path, size: int, path: Path) -> None:
    streams = (
        data / "streams" / f"{name}.jsonl.gz" for name in ("threads-2010-2014", "trending-2019")
    )
    real = pl.concat(map(pl.read_ndjson, streams), how="diagonal_relaxed")
    copies = (
        real.with_columns(pl.col("id", "event") + f"/{n}") for n in range(size // len(real) + 1)
    )
    pl.concat(copies).head(size).write_ndjson(path)


def peak_megabytes(command_part: str) -> float:
    for process in Path("/proc/self/task").glob("*/children"):
        for pid in process.read_text().split():
            if command_part in Path(f"/proc/{pid}/cmdline").read_text():
                return (
                    int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0])
                    / 1e3
                )
    raise LookupError("the server has ended")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--posts", type=int, default=1_000_000)
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        write_posts(arguments.data, arguments.posts, path := Path(folder, "posts.jsonl"))
        began = time.monotonic()
        with listening("serve", folder, "--state", f"{folder}/.state", remark=None) as client:
            opened = time.monotonic() - began
            families = text_string_to_metric_families(client.get("/metrics").text)
            found = {sample.name: sample.value for each in families for sample in each.samples}
            print(
                f"{found['weanstream_posts_total']:,.0f} posts in "
                f"{found['weanstream_events']:,.0f} events open in {opened:.0f} s "
                f"({found['process_cpu_seconds_total']:.0f} s of CPU), and take "
                f"{found['process_resident_memory_bytes'] / 1e6:,.0f} MB "
                f"({peak_megabytes(folder):,.0f} MB at the peak)"
            )
            with chromium() as browser:
                page, delays = browser.new_page(locale="en"), []
                page.goto(f"{client.base_url}#event=新话题")
                for number in range(1, _ROWS + 1):
                    time.sleep(number * 0.37 % 1)  # at every point of the page's polling
                    row = {"id": f"new{number}", "event": "新话题", "text": "太开心了"}
                    with path.open("a") as file:
                        print(json.dumps(row), file=file)
                    began = time.monotonic()
                    shown = page.locator("#summary", has_text=re.compile(rf"\D{number} post"))
                    shown.wait_for()
                    delays.append(time.monotonic() - began)
            print(
                f"a new row is on the page in {median(delays):.1f} s, at most {max(delays):.1f} s"
            )


if __name__ == "__main__":
    main()
