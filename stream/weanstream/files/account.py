"""What became of every row of a run's input."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from weanstream.posts import limits

SET_ASIDE = pl.Schema(
    {"file": pl.String(), "line": pl.Int64(), "reason": pl.String(), "row": pl.String()}
)

_EXAMPLES = 3
_NOTES = 12
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str, limit: int = 1_000) -> str:
    """Users' text as one line that cannot steer a terminal.

    >>> printable("a\\x1b[2Jb\\nc", 6)
    'a [2J…'
    """
    return _CONTROLS.sub(" ", text if len(text) <= limit else text[: limit - 1] + "…")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _bounded(row: str) -> str:
    return row if len(row) <= limits.MESSAGE_BYTES else printable(row)


@dataclass(frozen=True)
class Chunk:
    """Consecutive rows of one input, whatever its format."""

    columns: Mapping[str, pl.Series]
    """By role, as `shape_posts` takes them."""
    lines: Sequence[int]
    reasons: Mapping[int, str]
    """Rows that the format's reader has already refused."""
    raw: Callable[[int], str]
    """One row, as it was found."""
    table: Callable[[int], pl.DataFrame]
    """The user's own columns, as text, for so many of the first rows."""


@dataclass
class Account:
    """`read` is always `posts` + `repeated` + `set_aside`."""

    read: int = 0
    repeated: int = 0
    notes: dict[str, None] = field(default_factory=dict)
    """Choices made on the user's behalf, each with the flag that changes it."""
    _aside: list[pl.DataFrame] = field(default_factory=list, repr=False)

    @property
    def set_aside(self) -> int:
        return sum(map(len, self._aside))

    @property
    def posts(self) -> int:
        return self.read - self.repeated - self.set_aside

    @property
    def verdict(self) -> str | None:
        """Why the run does not stand for its input, if it does not."""
        if 2 * self.set_aside <= self.read:
            return None
        return f"most rows were set aside ({self.set_aside:,} of {self.read:,})"

    @property
    def set_aside_rows(self) -> pl.DataFrame:
        return pl.concat([SET_ASIDE.to_frame(), *self._aside])

    def note(self, text: str) -> None:
        self.notes[printable(text)] = None

    def add(self, name: str, chunk: Chunk, reasons: Mapping[int, str]) -> None:
        self.read += len(chunk.lines)
        if reasons:
            rows = [
                (name, chunk.lines[at], reasons[at], _bounded(chunk.raw(at)))
                for at in sorted(reasons)
            ]
            self._aside.append(pl.DataFrame(rows, schema=SET_ASIDE, orient="row"))

    def lines(self) -> Iterator[str]:
        """For a person to read."""
        if self.verdict:
            yield f"{self.verdict.capitalize()}."
        notes = list(self.notes)
        yield from notes[:_NOTES]
        if len(notes) > _NOTES:
            yield f"… and {counted(len(notes) - _NOTES, 'more note')}."
        yield (
            f"{counted(self.read, 'row')} read: {counted(self.posts, 'post')}, "
            f"{self.repeated:,} repeated, {self.set_aside:,} set aside."
        )
        for (reason,), rows in self.set_aside_rows.group_by("reason", maintain_order=True):
            yield f"  {len(rows):,} set aside because {reason}:"
            for name, line, _, row in rows.head(_EXAMPLES).iter_rows():
                yield f"    {printable(name)}, line {line}: {printable(row, 100)}"
