"""The scripts in lua/, each with the constants and the prelude that they share."""

import re
from importlib.resources import files

from weanstream.network.sampling import RANKS
from weanstream.network.slices import SLICE_SIZE
from weanstream.pipeline.aggregate import SAMPLE_SIZE
from weanstream.pipeline.pool import POOL_BYTES
from weanstream.records import EVERY_EVENT, OTHER_EVENT, TOTALS
from weanstream.state.policy import LANE_WIDTH, LANES

UNDATED = "undated"
"""In place of a start, for the splits of format 1."""

_CONSTANTS = {
    "EVERY_EVENT": EVERY_EVENT,
    "LANES": LANES,
    "LANE_WIDTH": LANE_WIDTH,
    "OTHER": OTHER_EVENT,
    "POOL_BYTES": POOL_BYTES,
    "RANKS": RANKS,
    "SAMPLE_SIZE": SAMPLE_SIZE,
    "SLICE_SIZE": SLICE_SIZE,
    "UNDATED": UNDATED,
    "WIDTH": len(TOTALS),
}


def _read(name: str) -> str:
    """Redis has no `require`, so a line `--include NAME` stands for that file."""
    text = (files(__package__) / "lua" / f"{name}.lua").read_text("utf-8")
    return re.sub(r"(?m)^--include (\w+)$", lambda line: _read(line[1]), text)


def source(name: str) -> str:
    flags, _, body = _read(name).partition("\n")
    constants = (f"local {key} = {value!r}" for key, value in _CONSTANTS.items())
    return "\n".join([flags, *constants, _read("prelude"), body])
