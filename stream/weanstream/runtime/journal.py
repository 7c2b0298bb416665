"""What a worker with no Redis keeps on disk, in one SQLite file that is made when first needed."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from weanstream.errors import StateError

FORMAT = 1
_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS alert_states (event TEXT PRIMARY KEY, state BLOB, changed INTEGER);
CREATE TABLE IF NOT EXISTS outbox (message BLOB PRIMARY KEY, event TEXT);
CREATE TABLE IF NOT EXISTS documents (name TEXT PRIMARY KEY, value BLOB);
CREATE TABLE IF NOT EXISTS frames (number INTEGER PRIMARY KEY, kind TEXT, frame BLOB);
PRAGMA user_version = {FORMAT};
"""

Statement = tuple[str, Sequence[Any]]


class Journal:
    def __init__(self, path: Path) -> None:
        self._path = path

    def read(self, query: str, *values: object) -> list[Any]:
        if not self._path.exists():
            return []
        with self._transaction() as database:
            return database.execute(query, values).fetchall()

    def write(self, statements: Iterable[Statement]) -> None:
        """All or none."""
        with self._transaction() as database:
            for statement in statements:
                database.execute(*statement)

    def prune(self, *statements: Statement) -> None:
        if self._path.exists():
            self.write(statements)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with closing(sqlite3.connect(self._path, timeout=60)) as database, database:
                (found,) = database.execute("PRAGMA user_version").fetchone()
                if found > FORMAT:
                    raise StateError(f"{self._path} is from a later release; give another --state")
                if not found:
                    database.executescript(_SCHEMA)
                yield database
        except (sqlite3.Error, OSError) as error:
            raise StateError(f"cannot use {self._path} ({error}); give another --state") from error
