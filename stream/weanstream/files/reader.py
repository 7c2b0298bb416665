"""Files or objects, to POSTS with distinct ids and an account of every row."""

import lzma
import re
import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from weanstream.errors import InputError
from weanstream.files.account import Account, Chunk, counted, printable
from weanstream.files.date_order import with_date_order
from weanstream.files.distinct import GIVEN, GUESSED, MADE, WEAK, Repeats, find_repeats
from weanstream.files.documents import object_chunks
from weanstream.files.formats import source_chunks
from weanstream.files.notes import FileNotes
from weanstream.files.sources import Source, find_sources
from weanstream.files.tables import NoPostsError
from weanstream.pipeline.anonymous import anonymised
from weanstream.pipeline.threads import link_threads
from weanstream.posts.ids import fingerprints
from weanstream.posts.options import Reading
from weanstream.posts.platforms import FOLDERS
from weanstream.posts.shape import shape_posts
from weanstream.posts.spellings import AMBIGUOUS, RELATIVE
from weanstream.records import POSTS

_DEFAULTS = Reading()
_NAMELESS = ("text", "category", "platform", "region", "likes", "reposts", "parent_id", "root_id")
_MEDIA_CRAWLER = re.compile("(?:search|detail|creator)_(?:contents|comments|videos|dynamics)")


@dataclass(frozen=True)
class Loaded:
    posts: pl.DataFrame
    """POSTS with distinct ids, in the input's order."""
    account: Account
    table: list[pl.DataFrame]
    """The user's own rows and columns, in chunks, if they were asked for."""
    row_status: pl.DataFrame
    """For each row of `table`: `file`, its post's `id`, and a `remark` unless it was counted."""


class Rows(NamedTuple):
    """One file's, before any repeats are found."""

    posts: pl.DataFrame
    """POSTS, with the `origin` of each one's id."""
    set_aside: pl.DataFrame
    notes: list[str]
    headers: set[tuple[str, ...]]
    """A table's column names. One that was appended to may have several headers."""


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
        collector.read_file(source, options)
    return collector.finish()


def read_rows(source: Source, options: Reading) -> Rows:
    collector = _Collector(keep_rows=False, progress=None)
    collector.read_file(source, options)
    return collector.rows()


def read_objects(
    objects: Iterable[Any], options: Reading = _DEFAULTS, *, keep_rows: bool = False
) -> Loaded:
    """The same for posts that are already Python mappings. Their lines count from 1."""
    collector, name = _Collector(keep_rows, None), "the input"
    chunks = object_chunks(enumerate(objects, 1), options.names, collector.account, name)
    collector.read(name, ((name, chunk) for chunk in chunks), options)
    return collector.finish()


def _with_path(source: Source, options: Reading) -> Reading:
    """What crawlers keep only in the path: weibo-search its keyword, MediaCrawler its platform."""
    path = source.path.absolute()
    folders = path.parent.name, path.parent.parent.name
    if _MEDIA_CRAWLER.search(path.name) and not options.platform and not options.platform_column:
        options = replace(options, platform=FOLDERS.get(folders[0]) or FOLDERS.get(folders[1]))
    if options.event or options.event_column or folders != (path.stem, "结果文件"):
        return options
    return replace(options, event=printable(path.stem, 200).replace("%23", "#").strip("# ") or None)


class _Collector:
    def __init__(self, keep_rows: bool, progress: Callable[[int], object] | None) -> None:
        self.account = Account()
        self._keep_rows, self._progress = keep_rows, progress
        self._posts: list[pl.DataFrame] = []
        self._table: list[pl.DataFrame] = []
        self._status: list[pl.DataFrame] = []
        self._sources: list[tuple[str, bool]] = []
        """Each one's name, and whether its long ids are cut."""
        self._rounded = 0
        self._headers: set[tuple[str, ...]] = set()

    def read_file(self, source: Source, options: Reading) -> None:
        reading = _with_path(source, options)
        try:
            self.read(source.name, source_chunks(source, reading, self.account), reading)
        except (InputError, OSError, EOFError, zlib.error, lzma.LZMAError, UnicodeError) as error:
            if not (source.in_folder and isinstance(error, NoPostsError)):
                cause = getattr(error, "strerror", None) or error
                raise InputError(printable(f"{source.name}: {cause}")) from None
            self.account.note(f"{source.name}: left out, as {error}.")

    def rows(self) -> Rows:
        posts = pl.concat([_with_ids(POSTS.to_frame(), GIVEN, 0), *self._posts], rechunk=False)
        return Rows(posts, self.account.set_aside_rows, list(self.account.notes), self._headers)

    def read(self, name: str, chunks: Iterable[tuple[str, Chunk]], reading: Reading) -> None:
        parts: list[pl.DataFrame] = []
        notes = FileNotes(name, reading, self.account)
        for place, chunk, settled in with_date_order(chunks, reading):
            posts, relative = self._shape(place, chunk, settled)
            notes.add(place, chunk, posts, relative)
            parts.append(posts)
            self._headers.add(tuple(chunk.table(0).columns))
        notes.finish()
        origin = GIVEN if reading.id_column else GUESSED
        if notes.ids_are_cut or "serial_id" in notes.roles:
            origin = WEAK
        while parts:
            posts = _with_ids(parts.pop(0), origin, len(self._sources))
            self._posts.append(anonymised(posts) if reading.anonymous else posts)
        self._sources.append((name, notes.ids_are_cut))

    def _shape(self, place: str, chunk: Chunk, reading: Reading) -> tuple[pl.DataFrame, int]:
        """The good posts, and how many of them have a time that counts from an unknown one."""
        shaped = shape_posts(chunk.columns, reading)
        shaped.reasons.update(chunk.reasons)
        # Setting these aside would lose the first twelve days of each month.
        for at in sorted(at for at, reason in shaped.reasons.items() if reason == AMBIGUOUS)[:1]:
            dates = (chunk.columns[role][at] for role in ("day", "time") if role in chunk.columns)
            raise InputError(
                f"line {chunk.lines[at]} has the date {' '.join(filter(None, dates))!r}, which can "
                "be read in more than one way; give --date-order dmy, mdy or ymd"
            )
        relative = [at for at, reason in shaped.reasons.items() if reason == RELATIVE]
        for at in relative:
            del shaped.reasons[at]
        if reading.anonymous:
            # Any of the user's own columns may hold a name, so only those that were read remain.
            table = anonymised(shaped.posts).select(_NAMELESS).cast(pl.String)
            chunk = replace(chunk, raw=lambda _: "", table=table.head)
        self.account.add(place, chunk, shaped.reasons)
        self._rounded += shaped.rounded
        if self._keep_rows and chunk.lines:
            remarks = map(shaped.reasons.get, range(len(chunk.lines)))
            self._table.append(chunk.table(len(chunk.lines)))
            self._status.append(
                pl.DataFrame({"remark": pl.Series(remarks, dtype=pl.String)}).with_columns(
                    remark="set aside: " + pl.col("remark"), file=pl.lit(place)
                )
            )
        if self._progress:
            self._progress(self.account.read)
        return shaped.good(), len(relative)

    def finish(self) -> Loaded:
        account, parts = self.account, self._posts
        parts.append(_with_ids(POSTS.to_frame(), GIVEN, 0))
        repeats = find_repeats(pl.concat(parts, rechunk=False))
        account.repeated = int(repeats.rows["repeated"].sum())
        self._note(repeats)
        first, marks = 0, []
        for number, part in enumerate(parts):
            marked = repeats.apply(part, first)
            first += len(part)
            if self._keep_rows:
                marks.append(marked.select("id", "repeated"))
            if marked["repeated"].any():
                marked = marked.filter(~pl.col("repeated"))
            parts[number] = marked.drop("origin", "source", "repeated")
        posts = link_threads(repeats.merge(_joined(parts)))
        return Loaded(posts, account, self._table, _row_status(self._status, marks))

    def _note(self, repeats: Repeats) -> None:
        account, rounded = self.account, self._rounded
        for source, rows in sorted(repeats.parted.items()):
            name, cut = self._sources[source]
            if cut:
                rounded += rows
            else:
                account.note(
                    f"{name}: the ids of {counted(rows, 'row')} also stand for other posts, so "
                    "those are told apart by their content (see --id-column)."
                )
        if rounded:
            account.note(
                f"A spreadsheet has rounded the ids of {counted(rounded, 'row')}, so those posts "
                "are told apart by their content. To keep ids whole, import them as text."
            )
        if repeats.differing:
            account.note(
                f"{counted(repeats.differing, 'repeated row')} had another text under the same id; "
                "the longest was kept. If those are not the posts' own ids, see --id-column."
            )


def _joined(parts: list[pl.DataFrame]) -> pl.DataFrame:
    """Only the list column is copied together, since otherwise every gather would copy it."""
    posts = pl.concat(parts, rechunk=False)
    return pl.DataFrame([each.rechunk() if each.name == "events" else each for each in posts])


def _with_ids(posts: pl.DataFrame, origin: int, source: int) -> pl.DataFrame:
    posts = posts.with_columns(source=pl.lit(source, pl.UInt32))
    ids = posts["id"]
    origins = pl.repeat(origin, len(posts), dtype=pl.Int8, eager=True).alias("origin")
    if not ids.has_nulls():
        return posts.with_columns(origins)
    return posts.with_columns(ids.fill_null(fingerprints(posts)), origins.set(ids.is_null(), MADE))


def _row_status(rows: list[pl.DataFrame], marks: list[pl.DataFrame]) -> pl.DataFrame:
    if not rows:
        return pl.DataFrame(schema=dict.fromkeys(("file", "id", "remark"), pl.String))
    status, good = pl.concat(rows), pl.col("remark").is_null()
    post = status.select(pl.when(good).then(good.cum_sum() - 1)).to_series()
    status = status.hstack(pl.concat(marks).select(pl.all().gather(post)))
    repeated = pl.when("repeated").then(pl.lit("repeated"))
    return status.select("file", "id", remark=pl.coalesce("remark", repeated))
