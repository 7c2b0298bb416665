"""Labelling on the page: posts to label, and the labels given. Docstrings here are published."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

import polars as pl
from msgspec import Meta, Struct
from msgspec.structs import replace

from weanstream.alerts.explain import SamplePost
from weanstream.alerts.record import iso
from weanstream.errors import WeanstreamError
from weanstream.labelling.draw import draw_stored
from weanstream.labelling.sheet import COLUMNS, DRAWN, write_sheet
from weanstream.labelling.stored import Label, change_labels
from weanstream.pipeline.checks import BY_HAND, Basis
from weanstream.records import floor_time
from weanstream.web.answers import EventName, Revision, Time
from weanstream.web.briefing import File
from weanstream.web.marks import milliseconds
from weanstream.web.views import Views

_DRAWN_AT_ONCE = 20

LabelName = Literal["love", "joy", "anger", "sad", "fear", "surprise", "neutral"]


class UnknownPostError(WeanstreamError):
    def __init__(self) -> None:
        super().__init__("that post's text is not stored; it may have expired")


class LabelsQuery(Struct, forbid_unknown_fields=True):
    event: EventName
    revision: Revision = 0


class SheetQuery(Struct, forbid_unknown_fields=True):
    event: Annotated[str, Meta(max_length=1_000, description="By default, every event.")] = ""


class Draw(Struct):
    """Unlabelled posts, drawn at random from `drawn_from`. Label them in order, and skip none."""

    posts: list[SamplePost]
    drawn_from: int


class NewLabel(Struct, forbid_unknown_fields=True):
    """`drawn_from` is its draw's, and is left out for any other post. A null `label` removes it."""

    event: EventName
    id: Annotated[str, Meta(min_length=1, max_length=1_000)]
    created_at: Time
    label: LabelName | None
    drawn_from: Annotated[int, Meta(ge=1, le=10**12)] | None = None
    labelled_by: Annotated[str, Meta(pattern=r"^[^\x00-\x1f\x7f]{1,100}(?![\s\S])")] = BY_HAND


class GivenLabel(SamplePost, frozen=True):
    """`guess` is the label that the model gave."""

    label: str
    guess: str
    labelled_by: str
    drawn: bool


class Labels(Struct):
    """Every label of an event. `basis` counts those whose windows are still stored."""

    basis: Basis | None
    labels: list[GivenLabel]


class Saved(Struct):
    basis: Basis | None


def _iso(time: int | None) -> str | None:
    return None if time is None else iso(time)


def _basis(views: Views, event: str) -> Basis | None:
    check = views.checks([event]).get(event)
    return check.basis if check else None


def labels(views: Views, query: LabelsQuery) -> Labels:
    found = [
        GivenLabel(x.id, _iso(x.time), x.text, x.given, x.guess, x.labelled_by, x.drawn)
        for x in views.labels.of(query.event)
    ]
    return Labels(_basis(views, query.event), found)


def draw(views: Views, query: LabelsQuery) -> Draw:
    length = views.history(query.event)[1].length
    taken = {each.id: each.time for each in views.labels.of(query.event) if each.drawn}
    posts, size = draw_stored(views.labels.store, query.event, taken, length, _DRAWN_AT_ONCE)
    rows = posts.select("id", "time", "text").iter_rows()
    return Draw([SamplePost(id_, iso(time), text) for id_, time, text in rows], size)


def save(views: Views, query: NewLabel) -> Saved:
    def changed(stored: list[Label]) -> list[Label]:
        others = [each for each in stored if each.id != query.id]
        if query.label is None:
            return others
        old = next((each for each in views.labels.of(query.event) if each.id == query.id), None)
        new = replace(old or _post(views, query), given=query.label, labelled_by=query.labelled_by)
        if query.drawn_from and not new.drawn:
            new = replace(new, drawn=True, drawn_from=query.drawn_from)
        return [*others, new]

    change_labels(views.labels.store, query.event, changed, views.clock())
    return Saved(_basis(views, query.event))


def _post(views: Views, query: NewLabel) -> Label:
    """Its text is the stored one, so that no caller can put words in a post's mouth."""
    start = floor_time(milliseconds(query.created_at), views.history(query.event)[1].length)
    found = views.state.samples({query.event: [start]}).filter(id=query.id).head(1)
    if found.is_empty():
        raise UnknownPostError
    blank = found.with_columns(given=None, labelled_by=None, drawn=False, drawn_from=None)
    return views.labels.guessed(query.event, blank)[0]


def sheet(views: Views, query: SheetQuery) -> File:
    rows = [
        (
            *(each.id, event, each.text, each.given, each.labelled_by),
            *(DRAWN * each.drawn, str(each.drawn_from or ""), _iso(each.time)),
        )
        for event in ([query.event] if query.event else views.labels.events())
        for each in views.labels.of(event)
    ]
    with TemporaryDirectory() as folder:
        path = Path(folder, "labels.csv")
        write_sheet(path, pl.DataFrame(rows, dict.fromkeys(COLUMNS, str), orient="row"), ".csv")
        return File(path.name, "text/csv; charset=utf-8", path.read_bytes())
