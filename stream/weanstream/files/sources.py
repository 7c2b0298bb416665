"""Paths to open, unpacked, seekable streams, and bytes to text."""

import bz2
import gzip
import lzma
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from io import BytesIO, StringIO
from itertools import chain
from pathlib import Path
from typing import IO, Any, NamedTuple

from weanstream.errors import InputError
from weanstream.files.account import Account, counted
from weanstream.posts import limits
from weanstream.posts.encoding import peek

STDIN = Path("-")
TABLES = {".csv", ".tsv", ".tab"}
JSON_LINES = {".jsonl", ".ndjson"}
WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
PIECE_CHARS = 1 << 15
_BLOCK_PIECES = 64
_LINE_CHARS = 2 * limits.MESSAGE_BYTES

_PACKED = {".gz", ".bz2", ".xz"}
_READABLE = (
    TABLES | JSON_LINES | WORKBOOKS | {".json", ".txt", ".parquet", ".db", ".sqlite", ".sqlite3"}
)
_TWINS = (".csv", ".json")
_UNPACKERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh9": bz2.open, b"\xfd7zXZ": lzma.open}


class Source(NamedTuple):
    path: Path
    in_folder: bool = False
    has_twin: bool = False
    """Whether a CSV or JSON file of the same name is read too."""
    content: bytes | None = None
    """To read in place of the file's own."""

    @property
    def name(self) -> str:
        # A name in another encoding than the file system's holds surrogates.
        return "stdin" if self.path == STDIN else str(self.path).encode(errors="replace").decode()

    @property
    def suffix(self) -> str:
        packed = self.path.suffix.lower() in _PACKED
        return (self.path.with_suffix("") if packed else self.path).suffix.lower()


def find_sources(paths: Sequence[Path], account: Account) -> list[Source]:
    """Each file once, with folders searched to any depth."""
    sources: dict[Path, Source] = {}
    for path in paths:
        if path == STDIN or not path.is_dir():
            if path != STDIN and not path.exists():
                raise InputError(f"{Source(path).name} does not exist")
            sources[path.resolve()] = Source(path)
            continue
        inside = [
            Source(file, in_folder=True)
            for file in sorted(path.rglob("*"))
            if file.is_file()
            and not any(part.startswith((".", "~$")) for part in file.relative_to(path).parts)
        ]
        others = [source for source in inside if source.suffix not in _READABLE]
        if len(others) == len(inside):
            raise InputError(f"{path} holds no file that ends in {', '.join(sorted(_READABLE))}")
        if others:
            account.note(
                f"{path}: left out {counted(len(others), 'file')} of other kinds, "
                f"such as {others[0].path.name}; name a file to have it read."
            )
        for source in inside:
            if source.suffix in _READABLE:
                sources.setdefault(source.path.resolve(), source)
    return [
        source._replace(
            has_twin=any(path.parent / f"{path.stem}{end}" in sources for end in _TWINS)
        )
        for path, source in sources.items()
    ]


@contextmanager
def open_bytes(source: Source) -> Iterator[IO[bytes]]:
    with ExitStack() as stack:
        piped = source.path == STDIN
        stream: IO[bytes]
        if source.content is not None:
            stream = BytesIO(source.content)
        else:
            stream = sys.stdin.buffer if piped else stack.enter_context(source.path.open("rb"))
        if piped or not stream.seekable():
            spool = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(stream, spool)
            spool.seek(0)
            stream = spool
        start = peek(stream, 8)
        for magic, unpack in _UNPACKERS.items():
            if start.startswith(magic):
                stream = stack.enter_context(unpack(stream))
        yield stream


def text_blocks(text: IO[str]) -> Iterator[list[str]]:
    """Each block is in pieces of whole lines, since one large string costs twice the time.

    A line is cut short once it is far past every limit, so that its row is set aside unread.
    """
    block: list[str] = []
    size = 0
    while piece := text.read(PIECE_CHARS):
        end = text.readline(_LINE_CHARS)
        if len(end) == _LINE_CHARS and not end.endswith("\n"):
            while (rest := text.readline(_LINE_CHARS)) and not rest.endswith("\n"):
                pass
            end += "\n"
        block.append(piece + end)
        size += len(block[-1])
        if len(block) == _BLOCK_PIECES or size > _LINE_CHARS:
            yield block
            block, size = [], 0
    if block:
        yield block


def split_lines(block: list[str]) -> list[str]:
    """With their ends. `str.splitlines` would also break at characters that posts hold."""
    return list(chain.from_iterable(map(StringIO, block)))
