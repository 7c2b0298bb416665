"""When an event deserves attention. Files and the stream share this code, which does no I/O.

`signs` tests windows, `episodes` turns signs into firing and resolved records, `state` is what is
kept between looks, and `scan` drives them for a file.
"""

from weanstream.alerts.record import Alert
from weanstream.alerts.scan import AlertScan
from weanstream.alerts.state import read_alerts, state_of, still_firing

__all__ = ["Alert", "AlertScan", "read_alerts", "state_of", "still_firing"]
