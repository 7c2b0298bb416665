"""`weanstream notify`: prove the receivers work before an alert depends on them."""

import sys
import time
import uuid
from typing import TYPE_CHECKING, Annotated

import typer

from weanstream.cli.options import Config
from weanstream.errors import SettingError, WeanstreamError
from weanstream.settings import MINUTE, SECOND

if TYPE_CHECKING:
    from weanstream.alerts import Alert


def notify(
    config: Config,
    receiver: Annotated[str | None, typer.Option(help="Only the receiver of this name.")] = None,
) -> None:
    """Send a test alert to each receiver in the --config file."""
    from weanstream.alerts.receivers import build_receiver
    from weanstream.watchlist import parse_watchlist

    known = parse_watchlist(config).receivers
    if not known:
        raise SettingError("there are no receivers; give a --config file with a [[receiver]] table")
    chosen = [each for each in known if receiver in (None, each.name)]
    if not chosen:
        names = ", ".join(each.name for each in known)
        raise SettingError(f"--receiver must be one of {names}")
    failed = 0
    for each in chosen:
        now = round(time.time() * SECOND)
        try:
            build_receiver(each).send(_test_alert(now), now)
            print(f"{each.name}: sent", file=sys.stderr)
        except WeanstreamError as error:
            failed += 1
            print(f"{each.name}: failed: {error}", file=sys.stderr)
    if failed:
        raise WeanstreamError(f"{failed} of {len(chosen)} receivers did not take the test alert")


def _test_alert(now: int) -> "Alert":
    from weanstream.alerts.explain import SamplePost, WordShift
    from weanstream.alerts.record import Alert, iso

    start = now - now % MINUTE
    return Alert(
        id=uuid.uuid4().hex[:20],
        event="测试 (test)",
        kind="rise",
        emotion="anger",
        state="firing",
        window_start=iso(start),
        window_end=iso(start + 5 * MINUTE),
        since=iso(start),
        share=0.4,
        baseline=0.12,
        posts=60,
        usual_posts=60.0,
        words=(WordShift("测试", 0.28),),
        samples=(SamplePost("0", iso(start), "这是一条测试告警，无需处理。This is only a test."),),
    )
