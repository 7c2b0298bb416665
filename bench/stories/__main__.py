"""python -m bench.stories DATA [quality] [cost] [latency] [peer]"""

import argparse
from pathlib import Path

from bench.stories import measures

PARTS = {
    "quality": measures.quality,
    "cost": measures.cost,
    "latency": measures.latency,
    "peer": measures.against_peer,
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="a folder that holds streams/")
parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; all by default")
arguments = parser.parse_args()
for part in arguments.parts or PARTS:
    PARTS[part](arguments.data)
