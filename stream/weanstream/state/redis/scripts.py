"""The scripts in lua/, each with the constants and the prelude that they share."""

from importlib.resources import files

from weanstream.network.sampling import RANKS
from weanstream.network.slices import SLICE_SIZE
from weanstream.pipeline.aggregate import SAMPLE_SIZE
from weanstream.records import EVERY_EVENT, OTHER_EVENT, TOTALS
from weanstream.state.policy import LANE_WIDTH, LANES

UNDATED = "undated"
"""In place of a start, for the splits of format 1."""

_CONSTANTS = {
    "EVERY_EVENT": EVERY_EVENT,
    "LANES": LANES,
    "LANE_WIDTH": LANE_WIDTH,
    "OTHER": OTHER_EVENT,
    "RANKS": RANKS,
    "SAMPLE_SIZE": SAMPLE_SIZE,
    "SLICE_SIZE": SLICE_SIZE,
    "UNDATED": UNDATED,
    "WIDTH": len(TOTALS),
}


def source(name: str) -> str:
    folder = files(__package__) / "lua"
    flags, _, body = (folder / f"{name}.lua").read_text("utf-8").partition("\n")
    constants = (f"local {key} = {value!r}" for key, value in _CONSTANTS.items())
    return "\n".join([flags, *constants, (folder / "prelude.lua").read_text("utf-8"), body])
