"""Keeps the posts that a rewrite has removed from a file, so that a restart counts them still."""

import time
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

import polars as pl

from weanstream.errors import InputError
from weanstream.posts.ids import digest
from weanstream.posts.options import Reading
from weanstream.records import POSTS

_SMALL, _MERGED = 1 << 16, 20


def _packed(posts: pl.DataFrame) -> bytes:
    return posts.write_ipc_stream(None, compression="zstd").getvalue()


def _unpacked(blocks: list[bytes]) -> pl.DataFrame:
    return pl.concat(map(pl.read_ipc_stream, blocks), rechunk=True)


def _write(posts: pl.DataFrame, path: Path) -> None:
    posts.write_parquet(draft := path.with_suffix(".draft"))
    draft.replace(path)


class Displaced:
    def __init__(self, folder: Path, options: Reading, lifetime: int) -> None:
        """They are deleted after `lifetime` milliseconds."""
        self.folder, self._options, self._lifetime = folder, options, lifetime
        self._held: dict[Path, list[bytes]] = {}
        """What each file held when it was last read, compressed."""
        self._latest: dict[Path, Path] = {}
        """The part last stored for each."""

    def add(self, file: Path, posts: pl.DataFrame, *, whole: bool) -> None:
        held = self._held.setdefault(file, [])
        if len(posts):
            self._take_back(file, posts)
        if whole and held:
            before = _unpacked(held)
            if len(gone := before.join(posts, on="id", how="anti")):
                self._store(file, gone)
            held.clear()
        if len(posts):
            held.append(_packed(posts))
        # A block for each row that is appended would be mostly overhead.
        if sum(len(block) < _SMALL for block in held[-_MERGED:]) == _MERGED:
            held[-_MERGED:] = [_packed(_unpacked(held[-_MERGED:]))]

    def forget(self, files: Iterable[Path]) -> None:
        for file in files:
            self._held.pop(file, None)

    def stored(self, files: Iterable[Path]) -> pl.DataFrame:
        """POSTS that earlier runs kept for these files, read with the same options."""
        self._expire()
        names, parts = set(map(self._name, files)), [POSTS.to_frame()]
        for part in sorted(self.folder.glob("*-*.parquet")):
            if part.name.partition("-")[0] in names:
                try:
                    parts.append(pl.read_parquet(part.read_bytes()))
                except pl.exceptions.PolarsError as error:
                    raise InputError(f"{part} is damaged; delete it") from error
        return pl.concat(parts, how="diagonal")

    def _expire(self) -> None:
        for part in self.folder.glob("*-*.parquet"):
            if time.time() - part.stat().st_mtime > self._lifetime / 1000:
                part.unlink()

    def _name(self, file: Path) -> str:
        chosen = {name: value for name, value in asdict(self._options).items() if value}
        return digest(ascii((str(file.resolve()), chosen)).encode())

    def _store(self, file: Path, posts: pl.DataFrame) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._expire()
        part = self.folder / f"{self._name(file)}-{time.time_ns()}.parquet"
        _write(posts, part)
        self._latest[file] = part

    def _take_back(self, file: Path, posts: pl.DataFrame) -> None:
        """A file that is read in the middle of a rewrite only seems to have lost its posts."""
        if (part := self._latest.pop(file, None)) and part.exists():
            kept = pl.read_parquet(part.read_bytes())
            if (left := kept.join(posts, on="id", how="anti")).is_empty():
                part.unlink()
            elif len(left) < len(kept):
                _write(left, part)
                self._latest[file] = part
