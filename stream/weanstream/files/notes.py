"""What a user should know of how one file was read: fields that were missing, text that was not."""

import re
from collections import Counter

import polars as pl

from weanstream.errors import InputError
from weanstream.files.account import Account, Chunk, counted, printable
from weanstream.posts.names import NONE
from weanstream.posts.options import Reading, column_flag

_EXCEL_DIGITS = 15
_SAMPLED_ROWS = 1_000
_PROSE = r"\p{Han}{3,}[，。！？,!?]\p{Han}{2,}|\p{Han}{10,}"
_NOT_POSTS = re.compile(
    r"(?i)user|member|author|sign|name|place|location|topic|tag|source|page_info|_struct"
    r"|用户|作者|签名|简介|认证|昵称|位置|话题|标签|工具|来源"
)
_NOTES = {
    "nameless": "no id, so equal rows count as different posts (see --id-column)",
    "relative": "a time such as 8分钟前, and so no window until --crawled-at says when that was",
    "timeless": "no time, and so no window (see --time-column)",
    "damaged": "\ufffd, the mark of bytes that could not be decoded (see --encoding)",
}


class FileNotes:
    def __init__(self, name: str, reading: Reading, account: Account) -> None:
        self._name, self._reading, self._account = name, reading, account
        self._tally: Counter[str] = Counter()
        self._places: set[str] = set()
        self.roles: set[str] = set()

    def add(self, place: str, chunk: Chunk, posts: pl.DataFrame, relative: int) -> None:
        """`relative` of the posts have no time only because the crawl's is unknown."""
        self.roles.update(chunk.columns)
        ids = posts["id"]
        long = ids.filter(ids.str.contains(f"^[0-9]{{{_EXCEL_DIGITS + 1},}}$"))
        self._tally.update(
            posts=len(posts),
            nameless=ids.null_count(),
            relative=relative,
            timeless=posts["time"].null_count() - relative,
            damaged=int(posts["text"].str.contains("\ufffd", literal=True).sum()),
            worded=int((posts["text"] != "").sum()),
            long=len(long),
            whole=int((~long.str.ends_with("0")).sum()),
        )
        if len(posts) and place not in self._places:
            self._places.add(place)
            self._note_unread(place, chunk)

    @property
    def ids_are_cut(self) -> bool:
        """Excel keeps 15 digits of a number, and writes zeros for the rest."""
        return bool(self._tally["long"]) and not self._tally["whole"]

    def _note_unread(self, place: str, chunk: Chunk) -> None:
        """Columns with sentences that are in none of the columns that were read."""
        size = min(len(chunk.lines), _SAMPLED_ROWS)
        sample = chunk.table(size).drop("row", strict=False)
        # Replies come after the post that holds them, and so perhaps after the sample.
        read = pl.concat(column.head(10 * size) for column in chunk.columns.values()).drop_nulls()
        for column in sample:
            if _NOT_POSTS.search(column.name):
                continue
            prose = column.filter(column.str.contains(_PROSE))
            if (
                prose.is_empty()
                or (unread := prose.filter(~prose.is_in(read.implode()))).is_empty()
            ):
                continue
            known = "\n".join(read.filter(read.str.contains(_PROSE)))
            found = unread.str.extract_all(_PROSE).explode().drop_nulls().head(200)
            if example := next((each for each in found if each not in known), None):
                self._account.note(
                    f"{place}: {printable(column.name, 30)!r} holds text that was not read, such "
                    f"as {printable(example, 20)!r}; if those are the posts, see --text-column."
                )

    def finish(self) -> None:
        """Raises if a column that the user named is empty throughout."""
        tally, reading = self._tally, self._reading
        for role, column in reading.names.items():
            if column != NONE and role not in self.roles and tally["posts"]:
                raise InputError(f"no post has a value for {column_flag(role)} {column!r}")
        if tally["posts"] and not tally["worded"]:
            self._account.note(f"{self._name}: every text is empty (see --text-column).")
        waived = {"nameless": reading.id_column, "timeless": reading.time_column}
        for kind, note in _NOTES.items():
            if tally[kind] and waived.get(kind) != NONE:
                self._account.note(f"{self._name}: {counted(tally[kind], 'post')} with {note}.")
