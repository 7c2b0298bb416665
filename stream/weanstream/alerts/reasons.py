"""Chooses the posts that explain a stretch of an event, for alerts and for the page alike."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import compress
from operator import not_
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl
from msgspec.structs import replace
from numpy.typing import NDArray

from weanstream.alerts.episodes import Transition
from weanstream.alerts.explain import Case, Reasons, explain_cases, introduce
from weanstream.alerts.kinds import DETECTORS
from weanstream.alerts.record import Alert
from weanstream.alerts.timeline import Integers, sample_size
from weanstream.pipeline.aggregate import SAMPLE_SIZE
from weanstream.pipeline.stories import StoryWords
from weanstream.records import SAMPLES

if TYPE_CHECKING:
    from weanstream.methods.model import Model

SampleReader = Callable[[Mapping[str, Sequence[int]]], pl.DataFrame]
"""Gives the SAMPLES of each event's windows with these starts, in order of time."""

_POSTS_FETCHED = 4_000
_READ = ("event", "start", "id", "time", "text")


class Question(NamedTuple):
    """Why these emotions stand as they do. Both sides are window starts, chosen by `spread`."""

    event: str
    stretch: list[int]
    baseline: list[int]
    emotions: Sequence[str]
    depth: float = 1  # as in `Case`


def spread(starts: Integers, posts: NDArray[np.number]) -> list[int]:
    """The starts of a bounded number of these windows, spaced evenly among their posts."""
    if not posts.any():
        return []
    few = np.minimum(posts, SAMPLE_SIZE).sum() <= _POSTS_FETCHED
    windows = SAMPLE_SIZE if few else _POSTS_FETCHED // SAMPLE_SIZE
    marks = (np.arange(windows) + 0.5) * posts.sum() / windows
    return list(starts[np.unique(np.cumsum(posts).searchsorted(marks))].tolist())


def answer(model: "Model", questions: Sequence[Question], read: SampleReader) -> list[Reasons]:
    """One for each emotion of each question, from a single read."""
    wanted: dict[str, set[int]] = defaultdict(set)
    for question in questions:
        wanted[question.event].update(question.stretch, question.baseline)
    asked = {event: sorted(starts) for event, starts in wanted.items() if starts}
    samples = (read(asked) if asked else SAMPLES.to_frame()).select(_READ)
    by_event = samples.partition_by("event", as_dict=True)
    cases, nothing = [], samples.clear()
    for event, stretch, baseline, emotions, depth in questions:
        posts = by_event.get((event,), nothing)
        starts = posts["start"].to_numpy()
        own, before = (posts[np.flatnonzero(np.isin(starts, side))] for side in (stretch, baseline))
        cases += [Case(own, before, emotion, depth) for emotion in emotions]
    return explain_cases(model, cases)


def with_reasons(
    model: "Model",
    transitions: Sequence[Transition],
    windows: pl.DataFrame,
    read: SampleReader,
    stories: StoryWords,
) -> list[Alert]:
    """The finished records. `windows` is the WINDOWS that they were decided from."""
    fired = [(each.alert, each.start, each.detection) for each in transitions if each.detection]
    if not fired:
        return [each.alert for each in transitions]
    own = windows.filter(pl.col("event").is_in([alert.event for alert, *_ in fired])).sort("start")
    by_event = own.select("event", "start", sample_size()).partition_by("event", as_dict=True)
    questions = []
    for alert, start, detection in fired:
        starts, posts = (by_event[alert.event,][name].to_numpy() for name in ("start", "posts"))
        first, middle, end = starts.searchsorted(
            (detection.baseline_start, detection.since, start + 1)
        )
        stretch, baseline = (
            spread(starts[side], posts[side]) for side in (slice(middle, end), slice(first, middle))
        )
        depth = max(1 / len(fired), DETECTORS[alert.kind].least_depth)
        questions.append(Question(alert.event, stretch, baseline, [alert.emotion], depth))
    new = [alert.kind == "story" for alert, *_ in fired]
    answers = iter(answer(model, list(compress(questions, map(not_, new))), read))
    wanted = {question.event: question.stretch for question in compress(questions, new)}
    openings = read(wanted) if wanted else SAMPLES.to_frame()
    reasons = (
        introduce(
            openings.filter(pl.col("start").is_in(asked.stretch), event=asked.event),
            stories[asked.event],
        )
        if is_new
        else next(answers)
        for asked, is_new in zip(questions, new, strict=True)
    )
    return [
        replace(each.alert, **next(reasons)._asdict()) if each.detection else each.alert
        for each in transitions
    ]
