"""Files or objects, to POSTS with distinct ids and an account of every row."""

import lzma
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from weanstream.errors import InputError
from weanstream.files.account import Account, Chunk, counted, printable
from weanstream.files.date_order import with_date_order
from weanstream.files.distinct import CUT, MADE, OWN, find_repeats
from weanstream.files.documents import object_chunks
from weanstream.files.formats import source_chunks
from weanstream.files.sources import Source, find_sources
from weanstream.files.tables import NoPostsError
from weanstream.posts.ids import fingerprints
from weanstream.posts.names import NONE
from weanstream.posts.options import Reading, column_flag
from weanstream.posts.shape import shape_posts
from weanstream.posts.spellings import AMBIGUOUS
from weanstream.records import POSTS

_DEFAULTS = Reading()
_EXCEL_DIGITS = 15


@dataclass(frozen=True)
class Loaded:
    posts: pl.DataFrame
    """POSTS with distinct ids, in the input's order."""
    account: Account
    table: list[pl.DataFrame]
    """The user's own rows and columns, in chunks, if they were asked for."""
    fates: pl.DataFrame
    """For each row of `table`: `file`, its post's `id`, and a `remark` unless it was counted."""


def read_posts(
    paths: Sequence[Path],
    options: Reading = _DEFAULTS,
    *,
    keep_rows: bool = False,
    progress: Callable[[int], object] | None = None,
) -> Loaded:
    """`progress` is told how many rows have been read so far."""
    collector = _Collector(keep_rows, progress)
    for source in find_sources([Path(path) for path in paths], collector.account):
        reading = _with_event_of_path(source, options)
        try:
            collector.read(source.name, source_chunks(source, reading, collector.account), reading)
        except (InputError, OSError, EOFError, zlib.error, lzma.LZMAError, UnicodeError) as error:
            if not (source.in_folder and isinstance(error, NoPostsError)):
                cause = getattr(error, "strerror", None) or error
                raise InputError(printable(f"{source.name}: {cause}")) from None
            collector.account.note(f"{source.name}: left out, as {error}.")
    return collector.finish()


def read_objects(
    objects: Iterable[Any], options: Reading = _DEFAULTS, *, keep_rows: bool = False
) -> Loaded:
    """The same for posts that are already Python mappings. Their lines count from 1."""
    collector, name = _Collector(keep_rows, None), "the input"
    chunks = object_chunks(enumerate(objects, 1), options.names, collector.account, name)
    collector.read(name, ((name, chunk) for chunk in chunks), options)
    return collector.finish()


def _with_event_of_path(source: Source, options: Reading) -> Reading:
    """weibo-search keeps its keyword only in the path: 结果文件/<keyword>/<keyword>.csv."""
    path = source.path.absolute()
    if options.event or options.event_column or path.parent.parent.name != "结果文件":
        return options
    keyword = printable(path.stem, 200).replace("%23", "#").strip("# ")
    return replace(options, event=keyword) if keyword and path.stem == path.parent.name else options


class _Collector:
    def __init__(self, keep_rows: bool, progress: Callable[[int], object] | None) -> None:
        self.account = Account()
        self._keep_rows, self._progress = keep_rows, progress
        self._posts: list[pl.DataFrame] = []
        self._table: list[pl.DataFrame] = []
        self._fates: list[pl.DataFrame] = []
        self._rounded = 0

    def read(self, name: str, chunks: Iterable[tuple[str, Chunk]], reading: Reading) -> None:
        parts: list[pl.DataFrame] = []
        roles: set[str] = set()
        tally: Counter[str] = Counter()
        for place, chunk, settled in with_date_order(chunks, reading):
            roles.update(chunk.columns)
            posts = self._shape(place, chunk, settled)
            ids = posts["id"]
            long = ids.filter(ids.str.contains(f"^[0-9]{{{_EXCEL_DIGITS + 1},}}$"))
            tally.update(
                posts=len(posts),
                nameless=ids.null_count(),
                timeless=posts["time"].null_count(),
                damaged=int(posts["text"].str.contains("\ufffd", literal=True).sum()),
                worded=int((posts["text"] != "").sum()),
                long=len(long),
                whole=int((~long.str.ends_with("0")).sum()),
            )
            parts.append(posts)
        for role, column in reading.names.items():
            if column != NONE and role not in roles and tally["posts"]:
                raise InputError(f"no post has a value for {column_flag(role)} {column!r}")
        self._remark(name, tally, reading)
        # Excel keeps 15 digits of a number, and writes zeros for the rest.
        origin = CUT if tally["long"] and not tally["whole"] else OWN
        while parts:
            self._posts.append(_with_ids(parts.pop(0), origin))

    def _shape(self, place: str, chunk: Chunk, reading: Reading) -> pl.DataFrame:
        shaped = shape_posts(chunk.columns, reading)
        shaped.reasons.update(chunk.reasons)
        # Setting these aside would lose the first twelve days of each month.
        for at in sorted(at for at, reason in shaped.reasons.items() if reason == AMBIGUOUS)[:1]:
            dates = (chunk.columns[role][at] for role in ("day", "time") if role in chunk.columns)
            raise InputError(
                f"line {chunk.lines[at]} has the date {' '.join(filter(None, dates))!r}, which can "
                "be read in more than one way; give --date-order dmy, mdy or ymd"
            )
        self.account.add(place, chunk, shaped.reasons)
        self._rounded += shaped.rounded
        if self._keep_rows and chunk.lines:
            remarks = map(shaped.reasons.get, range(len(chunk.lines)))
            self._table.append(chunk.table())
            self._fates.append(
                pl.DataFrame({"remark": pl.Series(remarks, dtype=pl.String)}).with_columns(
                    remark="set aside: " + pl.col("remark"), file=pl.lit(place)
                )
            )
        if self._progress:
            self._progress(self.account.read)
        return shaped.good()

    def _remark(self, name: str, tally: Counter[str], reading: Reading) -> None:
        notes = {
            "nameless": "no id, so equal rows count as different posts (see --id-column)",
            "timeless": "no time, and so no window (see --time-column)",
            "damaged": "\ufffd, the mark of bytes that could not be decoded (see --encoding)",
        }
        if tally["posts"] and not tally["worded"]:
            self.account.note(f"{name}: every text is empty (see --text-column).")
        waived = {"nameless": reading.id_column, "timeless": reading.time_column}
        for kind, note in notes.items():
            if tally[kind] and waived.get(kind) != NONE:
                self.account.note(f"{name}: {counted(tally[kind], 'post')} with {note}.")

    def finish(self) -> Loaded:
        account, parts = self.account, self._posts
        parts.append(_with_ids(POSTS.to_frame(), OWN))
        repeats = find_repeats(pl.concat(parts, rechunk=False))
        account.repeated = int(repeats.rows["repeated"].sum())
        if rounded := self._rounded + repeats.cut:
            account.note(
                f"A spreadsheet has rounded the ids of {counted(rounded, 'row')}, so those posts "
                "are told apart by their content. To keep ids whole, import them as text."
            )
        if repeats.differing:
            account.note(
                f"{counted(repeats.differing, 'repeated row')} had another text under the same id; "
                "the longest was kept. If those are not the posts' own ids, see --id-column."
            )
        first, marks = 0, []
        for number, part in enumerate(parts):
            marked = repeats.apply(part, first)
            first += len(part)
            if self._keep_rows:
                marks.append(marked.select("id", "repeated"))
            if marked["repeated"].any():
                marked = marked.filter(~pl.col("repeated"))
            parts[number] = marked.drop("origin", "repeated")
        return Loaded(_joined(parts), account, self._table, _fates(self._fates, marks))


def _joined(parts: list[pl.DataFrame]) -> pl.DataFrame:
    """Only the list column is copied together, since otherwise every gather would copy it."""
    posts = pl.concat(parts, rechunk=False)
    return pl.DataFrame([each.rechunk() if each.name == "events" else each for each in posts])


def _with_ids(posts: pl.DataFrame, origin: int) -> pl.DataFrame:
    ids = posts["id"]
    origins = pl.repeat(origin, len(posts), dtype=pl.Int8, eager=True).alias("origin")
    if not ids.has_nulls():
        return posts.with_columns(origins)
    return posts.with_columns(ids.fill_null(fingerprints(posts)), origins.set(ids.is_null(), MADE))


def _fates(rows: list[pl.DataFrame], marks: list[pl.DataFrame]) -> pl.DataFrame:
    if not rows:
        return pl.DataFrame(schema=dict.fromkeys(("file", "id", "remark"), pl.String))
    fates, good = pl.concat(rows), pl.col("remark").is_null()
    post = fates.select(pl.when(good).then(good.cum_sum() - 1)).to_series()
    fates = fates.hstack(pl.concat(marks).select(pl.all().gather(post)))
    repeated = pl.when("repeated").then(pl.lit("repeated"))
    return fates.select("file", "id", remark=pl.coalesce("remark", repeated))
