"""One file's evaluation, and its text form."""

from collections.abc import Iterable, Iterator, Sequence

import msgspec
import polars as pl

from weanstream.pipeline.engine import Engine
from weanstream.records import LABELS
from weanstream.training.evaluate.hidden import HiddenScores, Split, hidden_scores
from weanstream.training.evaluate.labels import (
    Calibration,
    Classes,
    LabelScores,
    calibration,
    label_scores,
)
from weanstream.training.evaluate.scored import score_posts
from weanstream.training.evaluate.shares import EVENT_POSTS, ShareScores, event_scores, mix_scores
from weanstream.training.evaluate.stories import StoryScores, story_lines


class Report(msgspec.Struct):
    """A part is null where the file cannot measure it."""

    method: str
    model: str
    posts: int
    seed: int
    labels: LabelScores | None = None
    calibration: Calibration | None = None
    events: ShareScores | None = None
    shares: ShareScores | None = None
    hidden_emoticons: HiddenScores | None = None
    stories: StoryScores | None = None


def measure(engine: Engine, posts: pl.DataFrame, seed: int = 0, folds: int = 1) -> Report:
    """POSTS with distinct ids. With a `label` column, they are scored against it as well."""
    model = engine.model
    report = Report(model.method, model.name, len(posts), seed)
    if "label" in posts:
        scored, classes = score_posts(engine, posts), Classes.of(posts["label"])
        chosen = classes.chosen(scored["label"])
        report.labels = label_scores(classes, chosen, seed)
        report.calibration = calibration(classes, chosen, scored.select(LABELS).to_numpy(), seed)
        report.events = event_scores(engine, scored.with_columns(truth=posts["label"]), seed)
        report.shares = mix_scores(engine, engine.observe(posts.rename({"label": "truth"})), seed)
    split = Split.of(posts, model.reader, seed)
    report.hidden_emoticons = hidden_scores(engine, split, folds, seed)
    return report


def as_text(report: Report) -> str:
    parts: list[Iterable[str]] = [
        [f"{report.posts:,} posts, model {report.model}. Brackets hold 95% bootstrap intervals."]
    ]
    if report.labels:
        parts.append(_labels(report.labels))
    if report.calibration:
        parts.append(_calibration(report.calibration))
    if report.events:
        parts.append(_shares(f"events with {EVENT_POSTS} or more posts", report.events))
    if report.shares:
        parts.append(_shares(f"uneven mixes of {report.shares.mix_posts} posts", report.shares))
    if report.hidden_emoticons:
        parts.append(_hidden(report.hidden_emoticons))
    if report.stories:
        parts.append(story_lines(report.stories))
    return "\n\n".join("\n".join(lines) for lines in parts)


def _row(name: str, cells: Iterable[object]) -> str:
    shown = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells)
    return f"  {name:<10}" + "".join(f"{cell:>11}" for cell in shown)


def _table(fields: Sequence[str], rows: Iterable[tuple[str, msgspec.Struct]]) -> Iterator[str]:
    yield _row("", fields)
    yield from (_row(name, msgspec.structs.astuple(row)) for name, row in rows)


def _labels(scores: LabelScores) -> Iterator[str]:
    baseline = scores.commonest_class
    yield "Against the labels"
    yield f"  macro-F1  {scores.macro_f1}; always {baseline.label}: {baseline.macro_f1:.3f}"
    yield f"  accuracy  {scores.accuracy}; always {baseline.label}: {baseline.accuracy:.3f}"
    yield ""
    yield from _table(("posts", "precision", "recall", "F1"), scores.classes.items())
    yield "\nConfusion matrix: a row per true label, a column per label chosen"
    yield _row("", scores.confusion)
    yield from (_row(name, row.values()) for name, row in scores.confusion.items())


def _calibration(found: Calibration) -> Iterator[str]:
    yield "Calibration"
    yield f"  expected calibration error  {found.error}"
    yield from _table(("posts", "confidence", "accuracy"), (("", bin_) for bin_ in found.bins))


def _shares(groups: str, scores: ShareScores) -> Iterator[str]:
    yield f"Mean error on {groups}"
    yield f"  shares          {scores.error}; unadapted: {scores.uncorrected_error:.3f}"
    plain = scores.uncorrected_positive_error
    yield f"  positive share  {scores.positive_error}; unadapted: {plain:.3f}"
    width = scores.interval_width
    yield f"  The 95% intervals hold {scores.coverage:.1%} of true shares, at width {width:.3f}."


def _hidden(scores: HiddenScores) -> Iterator[str]:
    yield f"Hidden emoticons, on {scores.test_posts:,} test posts"
    yield f"  top emotion right  {scores.accuracy}"
    yield f"  {'always ' + scores.commonest_emotion:<18} {scores.commonest_accuracy}"
    yield f"  mean cosine        {scores.cosine:.3f}"
    yield f"  no emotion found   {scores.unanswered:.3f}"
