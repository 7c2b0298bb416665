"""Bytes to text, for every file that a user saves."""

import io
from typing import IO

import chardet

from weanstream.errors import InputError

_ENCODINGS = ("utf-8", "utf-8-sig", "gb18030", "utf-16", "utf-16-le", "utf-16-be")
_SAMPLE_BYTES = 1 << 20


def peek(stream: IO[bytes], size: int) -> bytes:
    start = stream.read(size)
    stream.seek(0)
    return start


def open_text(stream: IO[bytes], encoding: str | None) -> io.TextIOWrapper:
    """Bytes that are not of the encoding become U+FFFD, which the reader counts and reports."""
    encoding = (
        encoding
        or chardet.detect(
            peek(stream, _SAMPLE_BYTES + 1),
            max_bytes=_SAMPLE_BYTES,
            include_encodings=_ENCODINGS,
            no_match_encoding="utf-8",
        )["encoding"]
    )
    if encoding is None:
        raise InputError("it is neither text nor a workbook; if it is text, give its --encoding")
    return io.TextIOWrapper(stream, encoding, errors="replace")
