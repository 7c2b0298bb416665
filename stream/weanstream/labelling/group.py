"""A running group's totals, corrected from its labels as they are read. What is stored stays the
model's own, so workers know nothing of labels, and removing a label undoes it."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import Any, cast

import polars as pl

from weanstream.errors import InputError
from weanstream.fingerprint import Fingerprint
from weanstream.labelling.matching import DAMAGED_ID, require_one_label
from weanstream.labelling.stored import Label, decode, document_name, document_names
from weanstream.methods.model import Model
from weanstream.network.words import WordEmotions
from weanstream.pipeline.checks import LABELLED, Check, Checks, corrected_windows
from weanstream.pipeline.engine import Engine
from weanstream.ports import StateView, Store
from weanstream.records import LABELS, POSTS, PROBABILITIES, floor_time
from weanstream.settings import Windows

_CACHED_EVENTS = 100


class GroupLabels:
    """Shared by threads."""

    def __init__(self, store: Store, model_for: Callable[[Fingerprint], Model]) -> None:
        self.store, self._model_for = store, model_for
        self._sheet: dict[str, pl.DataFrame] = {}
        self._given = cache(lambda event: self.guessed(event, self._sheet[event]))
        self._labels = lru_cache(_CACHED_EVENTS)(self._read)

    @property
    def state(self) -> StateView:
        """The store, with corrected timelines and splits."""
        return cast(StateView, _Corrected(self))

    def add_sheet(self, labels: pl.DataFrame | None) -> None:
        """Use the rows of `read_labels` too, without storing them. Stored labels come first."""
        if labels is None:
            return
        if any(labels[name].has_nulls() for name in ("id", "event")):
            raise InputError("labels for a running group each need an `id` and an `event`")
        if labels["text"].is_null().all() and len(labels):
            raise InputError("labels for a running group need their `text`")
        damaged = pl.col("id").str.contains(DAMAGED_ID)
        require_one_label(labels.filter(~damaged))
        time = pl.col("created_at").str.to_datetime("%+", strict=False).dt.epoch("ms")
        rows = labels.with_columns(pl.col("text").fill_null(""), time=time)
        rows = rows.filter(damaged | pl.struct("event", "id").is_first_distinct())
        self._sheet = {key[0]: part for key, part in rows.group_by("event")}
        self._given.cache_clear()
        self._labels.cache_clear()

    def events(self) -> list[str]:
        """Those that have labels, even if their totals are gone."""
        values = (self.store.document(name).value for name in document_names(self.store))
        return sorted({*(decode(value).event for value in values if value), *self._sheet})

    def of(self, event: str) -> list[Label]:
        name = document_name(event)
        return self._labels(event, self.store.document_versions([name]).get(name, 0))

    def _read(self, event: str, version: int) -> list[Label]:
        value = self.store.document(document_name(event)).value if version else None
        stored = {label.id: label for label in (decode(value).labels if value else [])}
        given = self._given(event) if event in self._sheet else []
        return [*stored.values(), *(label for label in given if label.id not in stored)]

    def guessed(self, event: str, rows: pl.DataFrame) -> list[Label]:
        """Labels, from rows that have every field but the model's."""
        engine = Engine(self._model()[0], Windows())
        posts = rows.select("id", "text", "time", events=pl.lit([event]))
        observed = engine.observe(pl.concat([POSTS.to_frame(), posts], how="diagonal"))
        scored = engine.score(observed, WordEmotions.of(self.store.words([event])))

        def listed(columns: Sequence[str]) -> pl.Expr:
            return pl.concat_list(pl.col(columns).cast(pl.Float64).round(4))

        guesses = scored.select(
            guess="label", vector=listed(LABELS), probabilities=listed(PROBABILITIES)
        )
        fields = rows.hstack(guesses).select(Label.__struct_fields__)
        return [Label(*row) for row in fields.iter_rows()]

    def checks(self, events: Sequence[str], windows: pl.DataFrame | None = None) -> Checks:
        """Of those events that have labels. `windows` are all of theirs, if already read."""
        names = {event: document_name(event) for event in events}
        versions = self.store.document_versions(list(names.values())) if names else {}
        found = {}
        for event, name in names.items():
            if name in versions or event in self._sheet:
                own = self.store.timelines([event]) if windows is None else windows
                own = own.filter(event=event)
                if len(own) and (check := self._check(event, versions.get(name, 0), own)):
                    found[event] = check
        return found

    def _check(self, event: str, version: int, windows: pl.DataFrame) -> Check | None:
        model, fingerprint = self._model()
        rows = [
            (
                *(event, each.time and floor_time(each.time, fingerprint.window), each.id),
                *(each.given, each.labelled_by, each.drawn, each.drawn_from, each.guess),
                *(*each.vector, *each.probabilities),
            )
            for each in self._labels(event, version)
        ]
        # A post whose window has been dropped is no longer one of the event's.
        counted = pl.col("start").is_in(windows["start"].implode()).fill_null(pl.col("drawn"))
        labelled = pl.DataFrame(rows, LABELLED, orient="row").filter(counted)
        if labelled.is_empty():
            return None
        return Check.of(labelled, windows, model.estimator, guided=not model.scorer.network_alone)

    def _model(self) -> tuple[Model, Fingerprint]:
        fingerprint = self.store.fingerprint()
        if fingerprint is None:
            raise InputError("the group has no state yet")
        return self._model_for(fingerprint), fingerprint


class _Corrected:
    def __init__(self, labels: GroupLabels) -> None:
        self._labels, self._store = labels, labels.store

    def __getattr__(self, name: str) -> Any:
        return getattr(self._store, name)

    def timelines(self, events: Sequence[str], last: int | None = None) -> pl.DataFrame:
        windows = self._store.timelines(events, last)
        return corrected_windows(windows, self._labels.checks(events, None if last else windows))

    def splits(self, event: str) -> pl.DataFrame:
        splits, check = self._store.splits(event), self._labels.checks([event]).get(event)
        return check.splits(splits) if check else splits
