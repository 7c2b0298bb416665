"""The Python API: score texts, and analyze posts."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import (
    TYPE_CHECKING,
    Any,
    Generic,
    Literal,
    TypedDict,
    TypeVar,
    Unpack,
    cast,
    get_args,
    overload,
)

import polars as pl
import polars.selectors as cs

from weanstream.errors import InputError, SettingError
from weanstream.files import Account, Loaded, Reading, frames, read_objects, read_posts
from weanstream.files.results import Results, decimals
from weanstream.labelling.run import LabelledRun
from weanstream.labelling.sheet import read_labels
from weanstream.methods.model import Model
from weanstream.pipeline.engine import Engine
from weanstream.posts.objects import as_text
from weanstream.posts.shape import shape_posts
from weanstream.prefetch import threaded_map
from weanstream.records import EMOTIONS, LABELS
from weanstream.runtime.replay import Step, replay
from weanstream.settings import MethodName, Scoring, Windows, parse_duration
from weanstream.watchlist import parse_watchlist

if TYPE_CHECKING:
    import pandas as pd

FilePath = str | PathLike[str]
Posts = FilePath | Iterable[FilePath] | Iterable[Mapping[str, Any]] | pl.DataFrame
Frame = TypeVar("Frame")

_BATCH = 20_000


class Score(TypedDict):
    """As in a post record."""

    label: str
    emotions: dict[str, float]
    neutral: float
    spam: bool


class ScoreOptions(TypedDict, total=False):
    method: MethodName
    model: FilePath | None
    lexicon: FilePath | None
    intensity: bool


class AnalyzeOptions(ScoreOptions, total=False):
    """The flags of `weanstream analyze`. `config` is what its TOML file would hold."""

    window: str
    network_window: str
    events: Literal["stories", "hashtags"]
    config: Mapping[str, Any]
    labels: "FilePath | Iterable[Mapping[str, Any]] | pl.DataFrame | pd.DataFrame"
    event: str
    platform: str
    text_column: str
    id_column: str
    time_column: str
    event_column: str
    category_column: str
    platform_column: str
    author_column: str
    author_name_column: str
    parent_id_column: str
    root_id_column: str
    region_column: str
    likes_column: str
    reposts_column: str
    url_column: str
    input_format: str
    encoding: str
    separator: str
    sheet: str
    crawled_at: str
    date_order: str
    anonymous: bool


@dataclass(frozen=True)
class Analysis(Generic[Frame]):
    """The tables of `analyze --output`, as pandas frames if one went in, and else as polars'."""

    posts: Frame
    """Every row of the input, with its scores."""
    windows: Frame
    groups: Frame
    """Shares over all time, by event, category and platform."""
    alerts: Frame
    account: Account

    def to_pandas(self) -> "Analysis[pd.DataFrame]":
        posts, windows, groups, alerts = (
            frames.to_pandas(table) if isinstance(table, pl.DataFrame) else cast(Any, table)
            for table in (self.posts, self.windows, self.groups, self.alerts)
        )
        return Analysis(posts, windows, groups, alerts, self.account)


@overload
def score(texts: str, **options: Unpack[ScoreOptions]) -> Score: ...  # type: ignore[overload-overlap]
@overload
def score(texts: "pd.Series[Any]", **options: Unpack[ScoreOptions]) -> "pd.DataFrame": ...
@overload
def score(texts: Iterable[str], **options: Unpack[ScoreOptions]) -> list[Score]: ...
def score(texts: Iterable[str], **options: Unpack[ScoreOptions]) -> Any:
    """Each text on its own, with no event's network. A pandas Series gives a frame."""
    settings: dict[str, Any] = dict(options)
    engine = Engine(_model(settings), Windows())
    if settings:
        raise TypeError(f"score() has no option {next(iter(settings))!r}")
    if frames.is_series(texts):
        return frames.to_pandas(_scores(engine, frames.series_values(texts, ""))).set_axis(
            texts.index
        )
    if isinstance(texts, Mapping | pl.DataFrame) or frames.is_frame(texts):
        raise TypeError("score() takes texts; give it one column, or give the posts to analyze()")
    table = _scores(engine, [texts] if isinstance(texts, str) else list(texts))
    found = table.select("label", pl.struct(EMOTIONS).alias("emotions"), "neutral", "spam")
    return found.row(0, named=True) if isinstance(texts, str) else found.to_dicts()


def _scores(engine: Engine, texts: list[Any]) -> pl.DataFrame:
    try:
        column = pl.Series([as_text(text) for text in texts], dtype=pl.String)
    except TypeError:
        raise InputError("every text must be a string") from None
    shaped = shape_posts({"text": column}, Reading())
    for at, reason in sorted(shaped.reasons.items()):
        raise InputError(f"the text at index {at} cannot be scored: {reason}")
    posts = shaped.posts.with_columns(id=pl.lit(""))
    parts = [
        pl.DataFrame(schema={"label": pl.String, **dict.fromkeys(LABELS, float), "spam": bool})
    ]
    for scored in threaded_map(engine.score_alone, posts.iter_slices(_BATCH), 2):
        parts.append(scored.select("label", decimals(pl.col(LABELS)), "spam"))
    return pl.concat(parts)


@overload
def analyze(
    posts: "pd.DataFrame", **options: Unpack[AnalyzeOptions]
) -> "Analysis[pd.DataFrame]": ...
@overload
def analyze(posts: Posts, **options: Unpack[AnalyzeOptions]) -> Analysis[pl.DataFrame]: ...
def analyze(posts: Any, **options: Unpack[AnalyzeOptions]) -> Analysis[Any]:
    """Score posts with their events' networks, and add them up by event and window.

    `posts` is a path, several paths, mappings, or a pandas or polars frame. Rows that cannot be
    read are set aside, with a warning; `account` says why.
    """
    settings: dict[str, Any] = dict(options)
    lengths = {
        name: parse_duration(settings.pop(name))
        for name in ("window", "network_window")
        if name in settings
    }
    events = settings.pop("events", "stories")
    watchlist = parse_watchlist(settings.pop("config", {}))
    engine = Engine(_model(settings), Windows(**lengths, events=events), watchlist)
    labels = _labels(settings.pop("labels", None))
    loaded = _load(posts, Reading(**settings))
    if loaded.account.set_aside:
        account = "\n".join(loaded.account.lines())
        if loaded.posts.is_empty():
            raise InputError(f"no row could be read as a post\n{account}")
        warnings.warn(account, stacklevel=2)
    results = Results(engine)
    steps: Iterable[Step] = replay(engine, loaded.posts)
    if labels is not None:
        steps = run = LabelledRun.of(engine, steps, labels)
        if run.problems:
            warnings.warn("\n".join(run.problems), stacklevel=2)
    for step in steps:
        results.add(step)

    def local(table: pl.DataFrame) -> pl.DataFrame:
        return table.with_columns(cs.datetime().dt.convert_time_zone(frames.ZONE))

    others = (local(results.windows()), results.groups.table(), local(results.alerts()))
    if frames.is_frame(posts):
        ours = frames.to_pandas(results.scores(loaded, posts.columns))
        rows = posts.assign(**{str(name): column.array for name, column in ours.items()})
        return Analysis[Any](rows, *others, loaded.account).to_pandas()
    if isinstance(posts, pl.DataFrame):
        own = posts.hstack(local(results.scores(loaded, posts.columns)))
        return Analysis(own, *others, loaded.account)
    return Analysis(local(results.posts(loaded)), *others, loaded.account)


def _labels(sheet: Any) -> pl.DataFrame | None:
    if frames.is_frame(sheet):
        sheet = sheet.astype(object).where(sheet.notna(), None).to_dict("records")
    elif isinstance(sheet, pl.DataFrame):
        sheet = sheet.to_dicts()
    return None if sheet is None else read_labels(sheet)


def _load(posts: Any, reading: Reading) -> Loaded:
    if frames.is_frame(posts) or isinstance(posts, pl.DataFrame):
        return read_objects(frames.frame_rows(posts, reading.names), reading, keep_rows=True)
    items: list[Any] = [posts] if isinstance(posts, str | PathLike | Mapping) else list(posts)
    if items and all(isinstance(item, str | PathLike) for item in items):
        return read_posts(items, reading, keep_rows=True)
    return read_objects(items, reading, keep_rows=True)


def _model(settings: dict[str, Any]) -> Model:
    """Takes its own options out of `settings`."""
    chosen = {name: settings.pop(name) for name in ScoreOptions.__annotations__ if name in settings}
    if chosen.get("method", "adaptive") not in get_args(MethodName):
        raise SettingError(f"method must be one of {', '.join(get_args(MethodName))}")
    paths = {
        name: Path(chosen[name]).absolute() for name in ("model", "lexicon") if chosen.get(name)
    }
    chosen.update(paths)
    return _cached_model(Scoring(**chosen))


_cached_model = lru_cache(maxsize=4)(Model.load)
