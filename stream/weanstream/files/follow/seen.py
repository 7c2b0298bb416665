"""Gives rows the ids under which they count as they would if all the files were read at once.

`files.distinct` decides that from all rows together. Here an earlier row is only its hashes, and
has been sent under an id that cannot change, so it is the later row that is told apart.
"""

import polars as pl

from weanstream.files import distinct
from weanstream.files.distinct import GUESSED, MADE, WEAK
from weanstream.posts.ids import tell_apart
from weanstream.records import POSTS

_ID, _ORIGIN, _SOURCE, _CONTENT = map(pl.col, ("id", "origin", "source", "content"))
_GONE = 2**32 - 1
"""The source of rows that are in no file now. Their ids are still taken."""
_MOST_GONE = 1_000_000
_MOST_CHUNKS = 200


def _hashes(rows: pl.DataFrame, look: int) -> pl.DataFrame:
    def hashed(column: pl.Expr) -> pl.Expr:
        short = column.hash().cast(pl.UInt32, wrap_numerical=True)
        return pl.when(column.is_not_null()).then(short)

    return rows.select(
        _ID.hash(),
        "time",
        "origin",
        "source",
        text=hashed(pl.col("text")),
        opening=hashed(distinct.OPENING),
        small=distinct.SMALL_ID,
        author=hashed(pl.col("author")),
        platform=hashed(distinct.known_platform()),
        content=hashed(pl.struct("text", "time", "author", "platform")),
        since=pl.lit(look, pl.UInt32),
    )


class Seen:
    """About 45 bytes a row."""

    def __init__(self) -> None:
        self._looks = 0
        self._rows = _hashes(self._as_gone(POSTS.to_frame()), 0)

    def reserve(self, posts: pl.DataFrame) -> None:
        """The ids of POSTS that are counted, and are in no file."""
        self._rows = pl.concat([self._rows, _hashes(self._as_gone(posts), 0)])

    def forget(self, sources: list[int]) -> None:
        """Their files have been deleted, or are about to be added again."""
        if not sources:
            return
        rows = self._rows.with_columns(_SOURCE.replace(sources, _GONE))
        self._rows = rows.filter(
            (_SOURCE != _GONE) | ((_SOURCE == _GONE).cum_sum(reverse=True) <= _MOST_GONE)
        )

    def add(self, rows: pl.DataFrame) -> pl.DataFrame:
        """POSTS with an `origin` and a `source`, with their ids settled. Copies share an id."""
        self._looks += 1
        new = _hashes(rows, self._looks)
        involved = _ID.is_in(new["id"].implode())
        earlier = self._rows.filter(involved)
        # A row that is read again keeps its seniority, and so its id.
        if len(earlier):
            keys = "id", "content"
            firsts = earlier.group_by(keys).agg(pl.min("since"))
            new = new.update(firsts, on=keys)
            gone = _SOURCE == _GONE
            earlier = pl.concat(
                [earlier.filter(~gone), earlier.filter(gone).join(new, keys, "anti")]
            )
            self._rows = pl.concat([self._rows.filter(~involved), earlier])
        self._rows = pl.concat([self._rows, new], rechunk=self._rows.n_chunks() > _MOST_CHUNKS)
        both = pl.concat([earlier, new]).with_columns(at=pl.int_range(pl.len()) - len(earlier))
        return _settled(rows, _repeats(both.filter(_ID.is_duplicated())))

    @staticmethod
    def _as_gone(posts: pl.DataFrame) -> pl.DataFrame:
        return posts.with_columns(origin=pl.lit(GUESSED, pl.Int8), source=pl.lit(_GONE, pl.UInt32))


def _repeats(shared: pl.DataFrame) -> pl.DataFrame:
    """For each new row whose id is shared: how it differs from the row that had the id first."""
    platform = pl.col("platform")
    clash = (platform != platform.drop_nulls().first().over(_ID)).fill_null(False)
    shared = shared.sort("since", "time", "content", "at").with_columns(clash=clash)
    shared = shared.with_columns(id=pl.when("clash").then(_ID ^ platform).otherwise(_ID))
    several = distinct.several_posts(pl.col("small"), pl.col("opening"))
    shared = shared.with_columns(parted=several & (_CONTENT.first().over(_ID) != _CONTENT))
    present = shared.filter(_SOURCE != _GONE).sort("at")
    found = present.select("at", "clash", "parted", copy=pl.int_range(pl.len()).over(_ID))
    return found.filter(pl.col("at") >= 0)


def _settled(rows: pl.DataFrame, repeats: pl.DataFrame) -> pl.DataFrame:
    ids = rows["id"].clone()
    if len(repeats):
        copies = rows[repeats["at"]].hstack(repeats)
        copies = copies.with_columns(
            id=pl.when("clash").then(distinct.qualified("id")).otherwise(_ID)
        )
        numbered = pl.when((_ORIGIN == MADE) & (pl.col("copy") > 0)).then(
            pl.format("{}-{}", _ID, "copy")
        )
        settled = copies.select(numbered.otherwise(_ID)).to_series()
        if len(parted := repeats["parted"].arg_true()):
            settled = settled.scatter(parted, tell_apart(copies[parted]))
        ids = ids.scatter(repeats["at"], settled)
    # A serial number says nothing, and which row had it first may differ after a restart.
    if len(weak := (rows["origin"] == WEAK).arg_true()):
        ids = ids.scatter(weak, tell_apart(rows[weak]))
    return rows.with_columns(ids)
