"""What `--output` writes, by the ending of its name."""

from io import BytesIO
from pathlib import Path
from typing import IO

import msgspec

from weanstream.errors import SettingError
from weanstream.files.reader import Loaded
from weanstream.files.results import Results
from weanstream.files.spreadsheets import write_csv, write_workbook
from weanstream.files.staging import Staging
from weanstream.pipeline.checks import checked_records
from weanstream.pipeline.engine import Engine
from weanstream.runtime.replay import Step

_SIDE_TABLES = ("windows", "groups", "alerts")


def write_records(stream: IO[bytes], engine: Engine, step: Step) -> None:
    """As JSON Lines."""
    # Through Python's own file, so that a closed pipe or a full disk raises Python's own error.
    events = checked_records(engine, step.windows, step.checks)
    for records in (engine.post_records(step.posts), events):
        buffer = BytesIO()
        records.write_ndjson(buffer)
        stream.write(buffer.getbuffer())
    stream.write(msgspec.json.Encoder().encode_lines(step.alerts))
    stream.flush()


class Output:
    def __init__(self, path: Path, staging: Staging, engine: Engine) -> None:
        self._kind = path.suffix.lower()
        if self._kind not in (".csv", ".xlsx", ".jsonl"):
            raise SettingError(f"--output {path} must end in .csv, .xlsx or .jsonl")
        # A CSV file holds one table, so the others go beside it.
        sides = _SIDE_TABLES if self._kind == ".csv" else ()
        self.paths = [path, *(path.with_suffix(f".{name}{path.suffix}") for name in sides)]
        self._drafts = [staging.draft(each) for each in self.paths]
        self._engine, self._results = engine, Results(engine)

    @property
    def needs_rows(self) -> bool:
        return self._kind != ".jsonl"

    def add(self, step: Step) -> None:
        if self.needs_rows:
            self._results.add(step)
        else:
            with self._drafts[0].open("ab") as file:
                write_records(file, self._engine, step)

    def finish(self, loaded: Loaded) -> None:
        if not self.needs_rows:
            return
        results = self._results
        tables = [
            results.posts(loaded),
            results.windows(),
            results.groups.table(),
            results.alerts(),
        ]
        if self._kind == ".xlsx":
            write_workbook(
                self._drafts[0], dict(zip(("posts", *_SIDE_TABLES), tables, strict=True))
            )
        else:
            for draft, table in zip(self._drafts, tables, strict=True):
                write_csv(draft, table)
