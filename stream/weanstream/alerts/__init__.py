"""When an event deserves attention, why, and telling those who should know.

Detect:   `timeline` → `rolling` → `statistics` → `kinds`, run by `detect`.
Episodes: `episodes` turns detections into each firing and resolved `record`, kept in `state`.
Explain:  `reasons` chooses the posts, and `explain` reads them.
Deliver:  `outbox` → `dispatcher` → `receivers`.

`scan` drives the first three for a file, and `alerter` for a stream.
"""

from weanstream.alerts.record import Alert
from weanstream.alerts.scan import AlertScan
from weanstream.alerts.state import state_of

__all__ = ["Alert", "AlertScan", "state_of"]
