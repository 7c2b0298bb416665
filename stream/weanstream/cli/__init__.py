"""The command line. `app` lists the commands."""

import gc
import sys

from weanstream.errors import WeanstreamError
from weanstream.process import tune


def main() -> None:
    tune("".join(sys.argv[1:2]))
    # Not at the top, since each process that a command starts imports this module again.
    from weanstream.cli.app import build_app

    try:
        build_app()(prog_name="weanstream")
    except WeanstreamError as error:
        sys.exit(f"weanstream: {error}")
    finally:
        gc.freeze()  # or Python spends a tenth of a second on collecting, as it exits
