"""What is said of each name: the emotion of the clauses that name it, and who is blamed.

Chinese drops a subject that it has just given, so a name also takes the clauses after its own,
until the sentence ends or another name comes.
"""

import re
from collections.abc import Mapping, Sequence

import polars as pl
import rjieba

from weanstream.briefing import vocabulary
from weanstream.briefing.findings import Mix, Name, first_rows
from weanstream.briefing.speech import EMOTICON
from weanstream.methods.model import Model
from weanstream.methods.shares import as_shares
from weanstream.records import LABELS
from weanstream.text.normalize import HAN

MOST_NAMES = 30
BLAMING = 0.4
"""The anger at a name from which a post counts as blaming it."""

_FEWEST_POSTS = 3
_FOLLOWING = 3
_BREAKS = r",。!?;\s"
_CLAUSE = rf"[^{_BREAKS}]+(?:[{_BREAKS}]|{EMOTICON})*"
_ABBREVIATION = re.compile("[a-z]+")
_OPEN, _CLOSE = "\x01", "\x02"
_OBLIQUE = f"(?:{'|'.join(vocabulary.OBLIQUE)})(?:[这那][些个群帮]|广大|现场|全场|的)?$"
_POINTED_AT = "(?:[这那某有][些群帮种]|你们|脑残|无脑|极端|傻逼|部分)的?$"
_PERSONIFIED = "^(?:[佬猪狗人]|方面|官方|政府|当局)"
"""These make a party of the name before them. Other nouns make it a mere attribute."""


def marked(speech: pl.Series, spellings: Mapping[str, str | None]) -> pl.Series:
    """With each name set off by control characters, which folded text never holds."""
    emoticons = speech.str.extract_all(EMOTICON).explode().drop_nulls().unique()
    patterns = {**dict.fromkeys(emoticons), **spellings}
    words = sorted(patterns, key=lambda word: (-len(word), word))
    marks = [f"{_OPEN}{word}{_CLOSE}" if patterns[word] else word for word in words]
    text = pl.first().str.replace_many(words, marks, leftmost=True)
    return speech.to_frame().select(text).to_series()


def without_names(text: pl.Series) -> pl.Series:
    return text.str.replace_all(f"{_OPEN}[^{_CLOSE}]*{_CLOSE}", ",")


def named(text: pl.Series) -> pl.Series:
    """Lists of the spellings in marked texts."""
    found = text.str.extract_all(f"{_OPEN}[^{_CLOSE}]*")
    return found.list.eval(pl.element().str.slice(1))


def mentions(
    posts: pl.DataFrame, spellings: Mapping[str, str | None], model: Model, most: int = MOST_NAMES
) -> pl.DataFrame:
    """For posts with `row` and `marked`: row, name, LABELS, and `blame`, which is anger at it."""
    clauses = (
        posts.filter(pl.col("marked").str.contains(_OPEN, literal=True))
        .select("row", clause=pl.col("marked").str.extract_all(_CLAUSE))
        .explode("clause")
    )
    clause = pl.col("clause")
    naming = clause.str.contains(_OPEN, literal=True)
    after_stop = clause.shift(1).str.contains("[。\n]") | (pl.col("row") != pl.col("row").shift(1))
    passages = (
        clauses.with_columns(passage=(naming | after_stop.fill_null(True)).cum_sum())
        .group_by("passage", maintain_order=True)
        .agg(pl.col("row").first(), clause.first(), text=clause.head(1 + _FOLLOWING).str.join())
        .filter(naming)
        .with_columns(pl.col("text").str.replace_all(f"[{_OPEN}{_CLOSE}]", ""))
    )
    found = _places(passages).with_columns(
        name=pl.col("spelling").replace_strict(dict(spellings), return_dtype=pl.String)
    )
    counts = found.group_by("name").agg(posts=pl.col("row").n_unique())
    common = counts.sort("posts", "name", descending=[True, False]).head(most)
    found = found.join(common, on="name", how="semi", maintain_order="left")
    readings, rows = model.reader.read_distinct(found["text"])
    vectors = pl.DataFrame(as_shares(model.probabilities(readings)), LABELS, orient="row")
    scored = found.hstack(vectors[rows].cast(pl.Float64))
    # A post that names it twice is read by the passage that shows more feeling.
    felt = (1 - pl.col("neutral")) ** 2 + 1e-6
    return scored.group_by("row", "name", maintain_order=True).agg(
        (pl.col(LABELS) * felt).sum() / felt.sum(),
        blame=(pl.col("anger") * pl.col("direct") * felt).sum() / felt.sum(),
    )


def _places(passages: pl.DataFrame) -> pl.DataFrame:
    """A row for each spelling in a passage. It is `direct` unless it only says where or to whom."""
    pieces = passages.select("passage", "row", "text", piece=pl.col("clause").str.split(_OPEN))
    parts = pl.col("piece").str.splitn(_CLOSE, 2).struct.rename_fields(["spelling", "after"])
    places = pieces.explode("piece").with_columns(parts.struct.unnest())
    after = pl.col("after")
    before = pl.coalesce(after, "spelling").shift(1)
    oblique = before.str.contains(_OBLIQUE)
    # In 对香港球迷 the first name modifies the second, which takes the preposition from it.
    joined = after.is_in(["", "的"]) & (pl.col("passage") == pl.col("passage").shift(-1))
    attribute = joined.fill_null(False) | pl.lit(_opens_with_noun(places["after"]))
    following = pl.when(joined).then(pl.col("spelling").shift(-1)).otherwise(after)
    modifier = attribute & ~following.str.contains(_PERSONIFIED)
    inherited = (oblique & joined).shift(1).fill_null(False)
    # Anger about fans or victims is nearly always theirs, or felt for them.
    crowd = pl.col("spelling").is_in(vocabulary.CROWDS) & ~before.str.contains(_POINTED_AT)
    direct = ~(oblique | inherited | modifier | crowd)
    return places.with_columns(direct=direct).drop_nulls("after")


def _opens_with_noun(texts: pl.Series) -> pl.Series:
    heads = texts.str.extract(f"^的?([{HAN}]{{1,3}})")
    tags = {head: rjieba.tag(head, False)[0][1] for head in heads.drop_nulls().unique()}
    nouns = [head for head, tag in tags.items() if tag.startswith(("n", "s", "f"))]
    return heads.is_in(nouns).fill_null(False)


def name_findings(said: pl.DataFrame, posts: pl.DataFrame, phases: Sequence[int]) -> list[Name]:
    """From `mentions`, and posts with `phase` and `clarity`. The most named come first."""
    said = said.join(posts.select("row", "weight", "phase", "clarity"), on="row")
    found = []
    for (name,), about in said.sort("row").group_by("name", maintain_order=True):
        if len(about) < _FEWEST_POSTS:
            continue
        mix = Mix.of(about)
        blaming = about.filter(pl.col("blame") >= BLAMING)
        typical = (pl.col(mix.ranked[0]) + 0.1) * pl.col("clarity")
        found.append(
            Name(
                text=_ABBREVIATION.sub(lambda found: found[0].upper(), name),
                mix=mix,
                blamed=float(blaming["weight"].sum()),
                by_phase=[Mix.of(about.filter(phase=phase)) for phase in phases],
                rows=first_rows(about.sort(-typical, "row")),
                blaming_rows=first_rows(blaming.sort(-pl.col("blame") * pl.col("clarity"), "row")),
            )
        )
    return sorted(found, key=lambda name: (-name.mix.posts, name.text))
