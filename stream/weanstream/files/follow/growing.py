"""One file's new rows.

A large table or JSON Lines file that has only grown is read from where it ended, behind its own
first rows, so that its format, encoding and header are found as before. Any other is read whole.
"""

import codecs
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import polars as pl

from weanstream.errors import InputError
from weanstream.files.follow.records import looks_whole, whole_rows
from weanstream.files.reader import Rows, read_rows
from weanstream.files.sources import JSON_LINES, TABLES, Source
from weanstream.posts.decode import parse_json
from weanstream.posts.options import Reading

QUIET = 60
"""Seconds without a write, after which a last line with no line break is taken as finished."""
QUIET_AT_START = 2
"""The same for a file that was there at the start, and has not been seen to change."""

_HEAD, _END = 1 << 16, 1 << 12
_MAGIC, _FEW_BYTES = 16, 1 << 12
_BINARY = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b", codecs.BOM_UTF16_BE)


class Read(NamedTuple):
    rows: Rows
    whole: bool
    """Whether these are all the file's rows, or follow those read before."""


@dataclass
class _Place:
    """How far a file has been read, and what shows that those bytes are still there."""

    head: bytes
    quoted: bool
    offset: int
    end: bytes
    lines: int
    head_rows: Rows | None = None


def _stamp(path: Path) -> tuple[int, ...]:
    """SQLite may write only to its log."""
    parts = [path.stat()]
    if path.suffix not in TABLES | JSON_LINES:
        with suppress(OSError):
            parts.append(Path(f"{path}-wal").stat())
    return tuple(n for part in parts for n in (part.st_mtime_ns, part.st_size, part.st_ino))


def _is_object(line: bytes) -> bool:
    try:
        return isinstance(parse_json(line.decode(errors="replace")), dict)
    except ValueError:
        return False


class GrowingFile:
    def __init__(self, source: Source, options: Reading, quiet: float) -> None:
        self.source, self._options, self._quiet = source, options, quiet
        self._stamp: tuple[int, ...] = ()
        self._place: _Place | None = None
        self._read_quiet = False
        self._waiting = False
        """Whether the last read failed or left a line, so that it is worth one more when quiet."""

    def news(self) -> Read | None:
        """None if nothing has changed. Raises `InputError` or `OSError`, once for each change."""
        stamp = _stamp(self.source.path)
        if self._stamp and stamp != self._stamp:
            self._quiet = QUIET
        quiet = time.time() - stamp[0] / 1e9 > self._quiet
        if stamp == self._stamp and not (self._waiting and quiet and not self._read_quiet):
            return None
        grown = bool(self._stamp) and stamp[1] > self._stamp[1] and stamp[2] == self._stamp[2]
        self._stamp, self._read_quiet, self._waiting = stamp, quiet, True
        place, self._place = self._place, None
        if place and grown and (tail := self._tail(place)):
            return Read(tail, whole=False)
        return Read(self._whole(quiet), whole=True) if stamp[1] else None

    def _read(self, content: bytes | None) -> Rows:
        return read_rows(self.source._replace(content=content), self._options)

    def _whole(self, quiet: bool) -> Rows:
        with self.source.path.open("rb") as stream:
            start = stream.read(_HEAD)
            first_line, suffix = start.partition(b"\n")[0], self.source.path.suffix.lower()
            document = first_line.strip() == b"{" or first_line.startswith(b"[")
            objects = (suffix in JSON_LINES and not document) or _is_object(first_line)
            if start.startswith(_BINARY) or not (objects or suffix in {".txt", *TABLES}):
                # Until its first bytes are there, a binary file would be taken for text.
                begun = len(start) >= _MAGIC or suffix == ".json"
                rows, self._waiting = self._read(None if begun else b""), False
                return rows
            stream.seek(0)
            content = stream.read()
        quoted = not objects and suffix in TABLES
        end = whole_rows(content, quoted=quoted)
        rest = content[end:]
        finished = _is_object(rest) if objects else quiet and looks_whole(rest, first_line)
        rows = self._read(content if finished else content[:end])
        # The first few rows can be too few to tell their encoding by.
        if end < _FEW_BYTES and not quiet and rows.posts["text"].str.contains("\ufffd").any():
            return self._read(b"")
        self._waiting = bool(rest) and not finished
        uniform = objects or (quoted and len(rows.headers) == 1)
        # A row that was taken without its line break is read again with whatever follows it.
        if uniform and not (rest and finished) and end > _HEAD and b"\0" not in start:
            head = start[: whole_rows(start, quoted=quoted)]
            known = content[end - _END : end], content.count(b"\n", 0, end)
            self._place = _Place(head, quoted, end, *known)
        return rows

    def _tail(self, place: _Place) -> Rows | None:
        """None if the file must be read whole after all."""
        with self.source.path.open("rb") as stream:
            head = stream.read(len(place.head))
            stream.seek(place.offset - len(place.end))
            if (head, stream.read(len(place.end))) != (place.head, place.end):
                return None
            added = stream.read()
        end = whole_rows(added, quoted=place.quoted)
        if not place.quoted and _is_object(added[end:]):
            end = len(added)
        new = added[:end]
        try:
            before = place.head_rows = place.head_rows or self._read(head)
            rows = self._read(head + new)
        except InputError:
            return None
        if place.quoted and rows.headers != before.headers:
            return None
        shift = place.lines - head.count(b"\n")
        aside = rows.set_aside[len(before.set_aside) :].with_columns(pl.col("line") + shift)
        place.offset, place.end = place.offset + end, (place.end + new)[-_END:]
        place.lines += new.count(b"\n")
        self._place, self._waiting = place, end < len(added)
        return rows._replace(posts=rows.posts[len(before.posts) :], set_aside=aside, notes=[])
