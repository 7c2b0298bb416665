"""A briefing's language: its phrases, numbers and times, and the posts that its words open."""

import re
import tomllib
from collections.abc import Iterable
from datetime import datetime, timedelta
from pathlib import Path
from string import Formatter

import polars as pl

from weanstream.briefing.findings import Mix, Quote, Rows, Word
from weanstream.briefing.render.document import Break, Line, Post, PostList, Text
from weanstream.records import BEIJING_OFFSET
from weanstream.settings import DAY, HOUR, MINUTE, SECOND, Language

_PHRASES = tomllib.loads(Path(__file__).with_name("phrases.toml").read_text("utf-8"))
_MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()  # noqa: SIM905
# Word refuses control characters, and a direction override would garble the rest of a line.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufffe\uffff]+")
_MINOR = 0.08

Part = str | Line


def phrase(key: str, language: str) -> str:
    return str(_PHRASES[key][language == "en"])


def plain(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text)


def number(value: float) -> str:
    return f"{value:,.0f}"


def percent(share: float) -> str:
    """
    >>> percent(0.284), percent(0.012), percent(0)
    ('28%', '1.2%', '0%')
    """
    return f"{share:.1%}" if 0.0005 <= share < 0.095 else f"{share:.0%}"


def phase_numbers(phases: range) -> str:
    return "–".join(str(at + 1) for at in sorted({phases[0], phases[-1]}))


def local(time: int) -> datetime:
    return datetime(1970, 1, 1) + timedelta(milliseconds=time + BEIJING_OFFSET)


class Writer:
    def __init__(self, language: Language, posts: pl.DataFrame) -> None:
        self.language = language
        self.lists: list[PostList] = []
        self._source = posts
        self._places: dict[int, int] = {}

    def text(self, key: str, **values: object) -> str:
        return phrase(key, self.language).format(**values)

    def say(self, key: str, **parts: Part) -> Line:
        line: Line = []
        for literal, name, _, _ in Formatter().parse(phrase(key, self.language)):
            part = parts[name] if name else []
            line += [Text(literal)] * bool(literal)
            line += [Text(plain(part))] if isinstance(part, str) else part
        return line

    def series(self, lines: Iterable[Line], separator: str = "comma") -> Line:
        between = Text(self.text(separator))
        return [inline for line in lines for inline in (between, *line)][1:]

    def stacked(self, lines: Iterable[Line]) -> Line:
        return [inline for line in lines if line for inline in (Break(), *line)][1:]

    def opening(
        self,
        text: str,
        rows: Rows,
        posts: float,
        title: str = "",
        bold: bool = False,
        quoted: bool = False,
    ) -> Line:
        """Text that opens these posts, of so many."""
        if not rows:
            return [Text(plain(text), bold)]
        places = [self._places.setdefault(row, len(self._places)) for row in rows]
        note = self.text("listed", shown=len(rows), posts=number(max(posts, len(rows))))
        found = PostList(plain(title or text), note, places, quoted)
        if found not in self.lists:
            self.lists.append(found)
        return [Text(plain(text), bold, opens=self.lists.index(found))]

    def words(self, words: Iterable[Word], bold: bool = False) -> Line:
        return self.series(self.opening(w.text, w.rows, w.posts, bold=bold) for w in words)

    def quotation(self, quote: Quote, *others: Quote) -> Line:
        rows = tuple(each.row for each in (quote, *others))
        return self.say("quoted", text=self.opening(quote.text, rows, len(rows), quoted=True))

    def fresh(self, quotes: Iterable[Quote], most: int = 1) -> list[Line]:
        """The first of these that are like nothing that the document has quoted yet."""
        told = {found.title for found in self.lists if found.quoted}
        return [
            self.quotation(q) for q in [q for q in quotes if not any(map(q.echoes, told))][:most]
        ]

    def emotion(self, mix: Mix, emotion: str) -> Line:
        share = f"{self.text(emotion)} {mix.shares[emotion]:.0%}"
        return [Text("■", colour=emotion), Text(share)]

    def emotions(self, mix: Mix) -> Line:
        """The strongest, and the next unless it is slight."""
        first, second = mix.ranked[:2]
        told = [first, second] if mix.shares[second] >= _MINOR else [first]
        return self.series(self.emotion(mix, emotion) for emotion in told)

    def day(self, time: int, year: bool = False) -> str:
        moment = local(time)
        if self.language == "zh":
            return f"{moment.year}年" * year + f"{moment.month}月{moment.day}日"
        return f"{moment.day} {_MONTHS[moment.month - 1]}" + f" {moment.year}" * year

    def moment(self, time: int, year: bool = False) -> str:
        return f"{self.day(time, year)} {local(time):%H:%M}"

    def period(self, start: int, end: int, year: bool = False) -> str:
        first, last = local(start), local(end)
        if first.date() == last.date():
            return f"{self.moment(start, year)}–{last:%H:%M}"
        return f"{self.moment(start, year)} – {self.moment(end, first.year != last.year)}"

    def duration(self, length: int) -> str:
        units = (("days", DAY), ("hours", HOUR), ("minutes", MINUTE))
        fitting = (unit for unit in units if length >= 2 * unit[1] or length == unit[1])
        key, size = next(fitting, ("seconds", SECOND))
        return self.text(key, count=max(round(length / size), 1))

    def posts(self) -> list[Post]:
        """Every post that some list opens, in full."""
        found = []
        for post in self._source[list(self._places)].iter_rows(named=True):
            time = "" if post["time"] is None else self.moment(post["time"], year=True)
            author = post["author_name"] and f"@{post['author_name']}"
            byline = " · ".join(filter(None, [author, time, post["region"], post["platform"]]))
            found.append(Post(post["id"], post["text"], plain(byline), post["url"]))
        return found
