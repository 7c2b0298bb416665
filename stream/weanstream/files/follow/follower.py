"""Looks at files and folders again and again, and gives the posts that are new."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from threading import Event
from typing import NamedTuple

import polars as pl

from weanstream.alerts.dates import UNDATED
from weanstream.errors import InputError
from weanstream.files.account import Account, counted, printable
from weanstream.files.follow.displaced import Displaced
from weanstream.files.follow.growing import QUIET, QUIET_AT_START, GrowingFile, Read
from weanstream.files.follow.orphans import Orphans
from weanstream.files.follow.seen import Seen
from weanstream.files.sources import STDIN, Source, find_sources
from weanstream.pipeline.threads import link_threads
from weanstream.posts.options import Reading
from weanstream.records import POSTS

_PAUSE, _LONGEST_PAUSE = 0.2, 1.0
_REST = 3
"""Seconds of pause for each second of looking, so that a large folder leaves most of a core."""
_REMARKS = 20
_PATIENCE = 5
"""Seconds for which a file may be unreadable, as it is in mid-write, before that is reported."""


class News(NamedTuple):
    posts: pl.DataFrame
    """POSTS in order of time, with UNDATED for none. An id may have come before."""
    remarks: list[str]
    """For the user: what was not read, and why. Each is made once."""


@dataclass
class _Followed:
    file: GrowingFile
    number: int
    sent: pl.Series = field(default_factory=lambda: pl.Series(dtype=pl.UInt64))
    """A hash of each row's id and events."""
    set_aside: int = 0
    noted: bool = False
    fault: tuple[str, float] | None = None
    """Why it cannot be read, and when to say so."""


class Follower:
    def __init__(
        self, paths: Sequence[Path], options: Reading, displaced: Displaced | None = None
    ) -> None:
        for path in paths:
            if path == STDIN or not (path.is_dir() or path.is_file()):
                raise InputError(
                    f"{Source(path).name} is not a file or folder that can be followed"
                )
        self._paths, self._options, self._displaced = paths, options, displaced
        self._files: dict[Path, _Followed] = {}
        self._numbers, self._seen = count(), Seen()
        self._orphans = Orphans()

    def opening(self) -> News:
        """All that is there now. Raises if a file that was named cannot be read, and no other."""
        self._list(QUIET_AT_START)
        kept = self._displaced.stored(self._files) if self._displaced else POSTS.to_frame()
        self._seen.reserve(kept)
        posts, remarks = self.look()
        faults = {each.file.source: each.fault[0] for each in self._files.values() if each.fault}
        for each in self._files.values():
            each.fault = None
        for source, fault in faults.items():
            if posts.is_empty() and not source.in_folder:
                raise InputError(fault)
        remarks += [f"{fault}; left out until it changes." for fault in faults.values()]
        kept = kept.unique("id").join(posts, on="id", how="anti")
        if self._displaced and len(kept):
            posts = _in_order([posts, kept])
            remarks.append(
                f"Also counting {counted(len(kept), 'post')} that rewrites removed from these "
                f"files. To forget them, delete {self._displaced.folder}."
            )
        return News(posts, remarks)

    def follow(self, stop: Event, *, from_start: bool = False) -> Iterator[News]:
        if from_start:
            yield self.opening()
        pause = _PAUSE
        while not stop.wait(pause):
            began = time.thread_time()
            news = self.look()
            pause = min(max(_PAUSE, _REST * (time.thread_time() - began)), _LONGEST_PAUSE)
            if len(news.posts) or news.remarks:
                yield news

    def look(self, quiet: float = QUIET) -> News:
        """What is new. `quiet` is for files that it has not met before, as in `growing`."""
        self._list(quiet)
        remarks: list[str] = []
        reads = [(each, read) for each in self._files.values() if (read := _read(each, remarks))]
        if not reads:
            return News(POSTS.to_frame(), remarks)
        self._seen.forget([each.number for each, read in reads if read.whole])
        parts = [
            read.rows.posts.with_columns(source=pl.lit(each.number, pl.UInt32))
            for each, read in reads
        ]
        rows, first, new = self._seen.add(pl.concat(parts)), 0, []
        for each, read in reads:
            own = rows.slice(first, len(read.rows.posts)).select(POSTS.names())
            first += len(own)
            new.append(self._unsent(each, own, read.whole))
            remarks += _remarks(each, read)
        if (more := len(remarks) - _REMARKS) > 1:
            remarks[_REMARKS:] = [f"… and {more:,} more remarks, which `analyze` also makes."]
        return News(self._orphans.reunited(_in_order(new)), remarks)

    def _list(self, quiet: float) -> None:
        found: dict[Path, Source] = {}
        for path in self._paths:
            # It may be empty as yet, or away for a moment.
            with suppress(InputError, OSError):
                found |= {each.path.absolute(): each for each in find_sources([path], Account())}
        gone = self._files.keys() - found.keys()
        self._seen.forget([self._files.pop(path).number for path in gone])
        if self._displaced:
            self._displaced.forget(gone)
        for path, source in found.items():
            if path not in self._files:
                self._files[path] = _Followed(
                    GrowingFile(source, self._options, quiet), next(self._numbers)
                )

    def _unsent(self, each: _Followed, posts: pl.DataFrame, whole: bool) -> pl.DataFrame:
        if self._displaced:
            self._displaced.add(each.file.source.path.absolute(), posts, whole=whole)
        hashes = posts.select(
            pl.struct("id", pl.col("events").list.join("\x1f")).hash()
        ).to_series()
        known, each.sent = (
            each.sent,
            hashes if whole else pl.concat([each.sent, hashes], rechunk=True),
        )
        return posts.filter(~hashes.is_in(known.implode())) if whole and len(known) else posts


def _read(each: _Followed, remarks: list[str]) -> Read | None:
    try:
        if read := each.file.news():
            each.fault = None
            return read
    except InputError as error:
        each.fault = str(error), time.monotonic() + _PATIENCE
    except OSError as error:
        fault = printable(f"{each.file.source.name}: {error.strerror}")
        each.fault = fault, time.monotonic() + _PATIENCE
    if each.fault and time.monotonic() >= each.fault[1]:
        remarks.append(f"{each.fault[0]}; left out until it changes.")
        each.fault = None
    return None


def _remarks(each: _Followed, read: Read) -> list[str]:
    rows = read.rows
    aside = rows.set_aside[each.set_aside if read.whole else 0 :]
    each.set_aside = len(rows.set_aside) + (0 if read.whole else each.set_aside)
    remarks = [] if each.noted else list(rows.notes)
    each.noted |= bool(len(rows.posts))
    for (reason,), alike in aside.group_by("reason", maintain_order=True):
        name, line, _, row = alike.row(0)
        remarks.append(
            f"{printable(name)}: {counted(len(alike), 'row')} set aside because {reason}, "
            f"first on line {line}: {printable(row, 100)}"
        )
    return remarks


def _in_order(parts: list[pl.DataFrame]) -> pl.DataFrame:
    """Of copies the longest text is first, and is the one that counts."""
    posts = pl.concat(parts).with_columns(pl.col("time").fill_null(UNDATED))
    # Most columns are empty, and sorting them too would take most of the memory.
    empty = {each.name: pl.lit(None, each.dtype) for each in posts if len(each) > 0 == each.count()}
    length = pl.col("text").str.len_bytes()
    posts = posts.drop(empty).sort("time", length, descending=[False, True])
    posts = posts.with_columns(**empty).select(POSTS.names())
    first = posts["id"].is_first_distinct()
    if first.all():
        return link_threads(posts)
    return pl.concat([link_threads(posts.filter(first)), posts.filter(~first)]).sort(
        "time", maintain_order=True
    )
