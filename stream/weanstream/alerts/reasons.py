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
"""Gives the SAMPLES of at least each event's windows with these starts, in order of time."""

_POSTS_FETCHED = 4_000
_SIDES = pl.Schema({"side": pl.Int64(), "event": pl.String(), "start": pl.Int64()})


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
    sides = [(each.event, side) for each in questions for side in (each.stretch, each.baseline)]
    samples, rows = _sample_rows(sides, read)
    cases = [
        Case(own, before, emotion, question.depth)
        for question, own, before in zip(questions, rows[::2], rows[1::2], strict=True)
        for emotion in question.emotions
    ]
    return explain_cases(model, samples, cases)


def _sample_rows(
    sides: Sequence[tuple[str, list[int]]], read: SampleReader
) -> tuple[pl.DataFrame, list[Integers]]:
    """SAMPLES, and the rows of them that are in each event's windows with these starts."""
    wanted: dict[str, set[int]] = defaultdict(set)
    for event, starts in sides:
        wanted[event].update(starts)
    asked = {event: sorted(starts) for event, starts in wanted.items() if starts}
    samples = read(asked) if asked else SAMPLES.to_frame()
    windows = [(side, event, each) for side, (event, starts) in enumerate(sides) for each in starts]
    found = pl.DataFrame(windows, _SIDES, orient="row").join(
        samples.select("event", "start", row=pl.int_range(pl.len())),
        on=["event", "start"],
        maintain_order="left_right",
    )
    ends = found["side"].to_numpy().searchsorted(np.arange(len(sides)), side="right")
    return samples, np.split(found["row"].to_numpy(), ends)[:-1]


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
    own = windows.select("event", "start", sample_size())
    own = own.filter(pl.col("event").is_in([alert.event for alert, *_ in fired])).sort("start")
    by_event = {
        event: part.drop("event").to_numpy().T
        for (event,), part in own.partition_by("event", as_dict=True).items()
    }
    questions = []
    for alert, start, detection in fired:
        starts, posts = by_event[alert.event]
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
    openings = [(each.event, each.stretch) for each in compress(questions, new)]
    samples, rows = _sample_rows(openings, read)
    words = (stories[event] for event, _ in openings)
    introductions = iter(introduce(samples, list(zip(rows, words, strict=True))))
    reasons = (next(introductions if is_new else answers) for is_new in new)
    return [
        replace(each.alert, **next(reasons)._asdict()) if each.detection else each.alert
        for each in transitions
    ]
