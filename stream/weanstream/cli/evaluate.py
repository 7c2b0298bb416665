"""`weanstream evaluate`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from weanstream.errors import InputError
from weanstream.posts.options import Reading
from weanstream.settings import Scoring, Windows


def evaluate(
    files: Annotated[list[Path], typer.Argument(help="Labelled posts or a stream; - is stdin.")],
    scoring: Scoring,
    windows: Windows,
    reading: Reading,
    label_column: Annotated[
        str | None, typer.Option(help="The column or key with the label, or 'none'.")
    ] = None,
    truth_column: Annotated[
        str | None,
        typer.Option(
            help="The column with each post's true event, or 'none'.  "
            "[default: truth, or else the event]"
        ),
    ] = None,
    folds: Annotated[
        int, typer.Option(min=1, max=5, help="How many fifths to hide emoticons in, one at a time.")
    ] = 1,
    seed: Annotated[int, typer.Option(min=0, help="Fixes the split and the resampling.")] = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
) -> None:
    """Measure a method or model against labels, hidden emoticons and true events.

    Labels may be ours, SMP2020's or NLPCC's. They give macro-F1, scores per class, the confusion
    matrix, calibration and the error of shares. Posts with emoticons give the hidden-emoticon test:
    a fifth of them lose their emoticons, which the method must then predict. Posts whose true
    events are known lose their events, and measure how well stories are found.
    """
    import msgspec

    from weanstream.files import read_posts
    from weanstream.methods.model import Model
    from weanstream.pipeline.engine import Engine
    from weanstream.training.evaluate.inputs import with_labels, with_truth
    from weanstream.training.evaluate.report import as_text, measure
    from weanstream.training.evaluate.stories import measure_stories

    engine = Engine(Model.load(scoring), windows)
    loaded = read_posts(files, reading, keep_rows=True)
    try:
        posts, known = with_labels(loaded, label_column), with_truth(loaded, truth_column)
    finally:
        print(*loaded.account.lines(), sep="\n", file=sys.stderr)
    report = measure(engine, posts, seed, folds)
    if known is not None:
        report.stories = measure_stories(engine, known)
    if not (report.labels or report.hidden_emoticons or report.stories):
        raise InputError(
            "there is nothing to measure against: the posts have no labels (see --label-column) "
            "and no true events (see --truth-column), "
            "and none has both words and an emoticon that shows an emotion"
        )
    print(msgspec.json.format(msgspec.json.encode(report)).decode() if as_json else as_text(report))
