"""`weanstream train`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from weanstream.errors import SettingError
from weanstream.posts.options import Reading


def train(
    data: Annotated[
        list[Path], typer.Argument(help="A data folder, files of labelled posts, or both.")
    ],
    output: Annotated[Path, typer.Option(help="The model folder to write, for --model.")],
    reading: Reading,
    label_column: Annotated[
        str | None, typer.Option(help="The column or key with the label.")
    ] = None,
    teacher_labels: Annotated[
        Path | None, typer.Option(help="A file of a teacher's labels to learn from as well.")
    ] = None,
    teacher: Annotated[
        bool, typer.Option("--teacher", help="First fine-tune BERT, and write that file.")
    ] = False,
) -> None:
    """Train a model.

    A data folder, which holds labelled/ and streams/, rebuilds the model from nothing. Files of
    your own labelled posts adapt that model to them, or the bundled one if there is no folder.
    """
    from weanstream.classifier.weights import Weights
    from weanstream.files import read_posts
    from weanstream.text.bundled import bundled_models
    from weanstream.text.reader import TextReader
    from weanstream.training.distil import Taught, write_teacher_labels
    from weanstream.training.evaluate.inputs import with_labels
    from weanstream.training.fine_tune import fine_tune
    from weanstream.training.train import rebuild

    folders = [path for path in data if (path / "labelled").is_dir()]
    files = [path for path in data if path not in folders]
    if len(folders) > 1:
        raise SettingError("give at most one data folder")
    if (teacher or teacher_labels) and not (folders and teacher_labels):
        raise SettingError("a teacher needs a data folder and --teacher-labels FILE")
    posts = None
    if files:
        loaded = read_posts(files, reading, keep_rows=True)
        try:
            posts = with_labels(loaded, label_column)
        finally:
            _report("\n".join(loaded.account.lines()))
        if "label" not in posts:
            raise SettingError("the posts have no labels; name their column with --label-column")
    try:
        output.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise SettingError(f"cannot create --output {output}: {error.strerror}") from error

    reader = TextReader.load(bundled_models())
    if folders:
        if teacher and teacher_labels:
            write_teacher_labels(folders[0], teacher_labels, _report)
        taught = Taught.load(teacher_labels) if teacher_labels else None
        trained = rebuild(folders[0], reader, taught, _report)
    if posts is not None:
        trained = fine_tune(
            trained.weights if folders else Weights.load(bundled_models())[0], posts
        )
    trained.save(output)
    _report(trained.summary)
    _report(f"Use the model with --model {output}")


def _report(line: str) -> None:
    print(line, file=sys.stderr)
