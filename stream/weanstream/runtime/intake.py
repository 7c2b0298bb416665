"""Polled messages as posts, and the dead letters of those that cannot be."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain

import msgspec
import numpy as np
import polars as pl

from weanstream.errors import UnavailableError
from weanstream.pipeline.anonymous import anonymised
from weanstream.ports import Fetched, Sink
from weanstream.posts.decode import decode_messages

QUOTED_BYTES = 100_000
"""A dead letter repeats this much of its input, and says where in the log the whole of it is."""


class DeadLetter(msgspec.Struct, tag="dead_letter"):
    reason: str
    topic: str
    partition: int
    offset: int
    value: str | None
    truncated: bool


class Intake:
    def __init__(
        self, topic: str, fetched: Sequence[Fetched], now: int, anonymous: bool = False
    ) -> None:
        self._topic = topic
        # What could not be read cannot have its names taken out.
        self._quoted = (0,) if anonymous else (QUOTED_BYTES, 0)
        self._values = list(chain.from_iterable(part.values for part in fetched))
        self._fetched = fetched
        decoded = decode_messages(self._values)
        self.rejected = decoded.rejected
        """The row of each message that is no post, and the reason."""
        self.posts = anonymised(decoded.posts) if anonymous else decoded.posts
        if self.posts["id"].has_nulls() or self.posts["time"].has_nulls():
            origins = self._origins[self.posts["row"]]
            # The stamp tells a post from the one at the same offset of a topic made again.
            place = origins.select(pl.concat_str(pl.all(), separator="-")).to_series()
            stamp = origins["stamp"].set(origins["stamp"] < 0, now)
            self.posts = self.posts.with_columns(
                pl.col("id").fill_null(place), pl.col("time").fill_null(stamp)
            )

    @cached_property
    def _origins(self) -> pl.DataFrame:
        fetched = self._fetched
        return pl.DataFrame(
            {
                "partition": np.concatenate([[p.partition] * len(p.offsets) for p in fetched]),
                "offset": np.concatenate([part.offsets for part in fetched]),
                "stamp": np.concatenate([part.timestamps for part in fetched]),
            }
        )

    def send_dead_letters(self, pending: list[tuple[int, str]], sink: Sink, topic: str) -> None:
        """Raises unless each is acknowledged: a message is never dropped."""
        for quoted in self._quoted:
            if pending:
                letters = [self._letter(row, reason, quoted) for row, reason in pending]
                keys = [f"dead:{each.partition}:{each.offset}".encode() for each in letters]
                refused = sink.publish(topic, keys, [msgspec.json.encode(x) for x in letters])
                pending = [pending[index] for index in refused]
        if pending:
            raise UnavailableError("Kafka", f"{topic} refuses even an empty dead letter")

    def _letter(self, row: int, reason: str, quoted: int) -> DeadLetter:
        value = self._values[row]
        partition, offset, _ = self._origins.row(row)
        text = None if value is None else value[:quoted].decode(errors="backslashreplace")
        truncated = value is not None and len(value) > quoted
        return DeadLetter(reason, self._topic, partition, offset, text, truncated)
