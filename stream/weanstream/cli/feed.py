"""`weanstream feed`: files into the input topic, oldest post first."""

import logging
import math
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from weanstream.cli.terminal import (
    Files,
    SetAside,
    conclude,
    load,
    log_to_stderr,
    progress,
    stop_on_signals,
)
from weanstream.errors import SettingError, UnavailableError, WeanstreamError
from weanstream.posts.options import Reading
from weanstream.settings import SECOND, Kafka

if TYPE_CHECKING:
    import polars as pl

    from weanstream.ports import Sink

log = logging.getLogger(__name__)

_BATCH = 20_000
_RETRY_SECONDS = 5
_LONGEST_PAUSE = 10.0
"""In seconds. Replies trail their event by months, and a replay should not wait for them."""


def feed(
    files: Files,
    reading: Reading,
    kafka: Kafka,
    speed: Annotated[
        float | None,
        typer.Option(
            envvar="WEANSTREAM_SPEED",
            show_envvar=False,
            help="Replay at this multiple of real time: 60 is an hour a minute.",
        ),
    ] = None,
    set_aside: SetAside = None,
    follow: Annotated[
        bool, typer.Option("--follow", help="Go on sending what is written, until stopped.")
    ] = False,
) -> None:
    """Send the posts in files to the input topic, keyed by id, creating the topic if need be."""
    from weanstream.alerts.dates import UNDATED
    from weanstream.files.account import counted
    from weanstream.runtime.kafka import ensure_topics, open_sink

    if follow:
        if speed or set_aside:
            raise SettingError("--follow cannot go with --speed or --set-aside")
        _follow(files, reading, kafka)
        return
    if speed is not None and not 0 < speed < math.inf:
        raise SettingError("--speed must be above 0; leave it out for full speed")
    loaded = load(files, reading, set_aside)
    topic, total = kafka.input_topic, len(loaded.posts)
    ensure_topics(kafka, [topic])
    # Or a worker would date them by their arrival, and page people as if they were live.
    times = loaded.posts["time"]
    dated = loaded.posts.with_columns(times.fill_null(UNDATED))
    sent = 0
    refused: list[str] = []
    try:
        with closing(open_sink(kafka)) as sink, progress("Sending", total) as advance:
            for posts in _when_due(dated, speed):
                refused += _send(sink, topic, posts)
                advance(sent := sent + len(posts))
    except UnavailableError as error:
        raise WeanstreamError(
            f"{error}. {sent - len(refused):,} of {total:,} posts were sent; "
            "it is safe to feed them all again, as an id counts once"
        ) from None
    outcome = f"Sent {counted(total, 'post')} to {topic}."
    if undated := times.null_count():
        outcome += f"\n{counted(undated, 'post')} had no time: "
        outcome += "sent as of 1970-01-01, to raise no alerts."
    conclude(loaded.account, set_aside, "" if refused else outcome)
    if refused:
        raise WeanstreamError(
            f"Kafka refused {len(refused):,} of {total:,} posts; the first was {refused[0]}"
        )


def _send(sink: "Sink", topic: str, posts: "pl.DataFrame") -> list[str]:
    """The id of each post that Kafka refused, and why."""
    from weanstream.files.account import printable
    from weanstream.posts.encode import encode_messages

    ids = posts["id"].to_list()
    reasons = sink.publish(topic, [each.encode() for each in ids], encode_messages(posts))
    return [printable(f"{ids[at]}: {reason}") for at, reason in reasons.items()]


def _follow(files: list[Path], reading: Reading, kafka: Kafka) -> None:
    """It starts from the files' beginning every time, which is safe since an id counts once."""
    from weanstream.files.follow import Follower
    from weanstream.runtime.kafka import ensure_topics, open_sink

    stop, follower, topic = stop_on_signals(), Follower(files, reading), kafka.input_topic
    log_to_stderr()
    ensure_topics(kafka, [topic])
    with closing(open_sink(kafka)) as sink:
        log.info("following %s into %s", ", ".join(map(str, files)), topic)
        for posts, remarks in follower.follow(stop, from_start=True):
            for remark in remarks:
                log.warning("%s", remark)
            while len(posts) and not stop.is_set():
                try:
                    for refusal in _send(sink, topic, posts[:_BATCH]):
                        log.warning("Kafka refused post %s", refusal)
                    posts = posts[_BATCH:]
                except UnavailableError as outage:
                    log.warning("%s; trying again", outage)
                    stop.wait(_RETRY_SECONDS)


def _when_due(posts: "pl.DataFrame", speed: float | None) -> Iterator["pl.DataFrame"]:
    """Batches in time order. It sleeps until each is due."""
    import polars as pl

    order = posts.select(pl.arg_sort_by("time", "id")).to_series()
    pauses = posts["time"].gather(order).diff().fill_null(0) / SECOND / (speed or math.inf)
    due = pauses.clip(upper_bound=_LONGEST_PAUSE).cum_sum()
    start, first = time.monotonic(), 0
    while first < len(order):
        time.sleep(max(due[first] - (time.monotonic() - start), 0))
        now = max(time.monotonic() - start, due[first])
        end = min(due.search_sorted(now, side="right"), first + _BATCH)
        yield posts[order[first:end]]
        first = end
