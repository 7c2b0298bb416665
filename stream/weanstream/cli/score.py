"""`weanstream score`."""

import json
import sys
from typing import Annotated

import typer

from weanstream.errors import InputError
from weanstream.settings import Scoring, Windows

_WORDS = 8


def score(
    text: Annotated[str, typer.Argument(help="The text, or - to read it from standard input.")],
    scoring: Scoring,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print JSON, as is done whenever the output is piped.")
    ] = False,
) -> None:
    """Score one text, and show the words that decided it."""
    import polars as pl

    from weanstream.methods.model import Model
    from weanstream.pipeline.engine import Engine
    from weanstream.posts.decode import decode_messages
    from weanstream.records import EMOTIONS, LABELS

    text = sys.stdin.read() if text == "-" else text
    decoded = decode_messages([json.dumps({"id": "1", "text": text}).encode()])
    for _, reason in decoded.rejected:
        raise InputError(f"cannot score this text: {reason}")
    model = Model.load(scoring)
    engine = Engine(model, Windows())
    scored = engine.score_alone(decoded.posts)
    label = scored["label"][0]
    weights = model.contributions(model.reader.read(scored["text"]))
    words = weights.group_by("word").agg(weight=pl.col(label).sum().cast(pl.Float64).round(3))
    words = words.filter(pl.col("weight") != 0).sort(-pl.col("weight").abs(), "word").head(_WORDS)

    if as_json or not sys.stdout.isatty():
        record = engine.post_records(scored).select("label", "emotions", "neutral", "spam", "model")
        fields = json.loads(record.write_ndjson()) | {"words": words.to_dicts()}
        typer.echo(json.dumps(fields, ensure_ascii=False).encode())
        return
    from weanstream.cli.display import print_table

    typer.echo(f"{label}{' (spam)' if scored['spam'][0] else ''}\n")
    print_table(scored.select(LABELS if model.scorer.probabilistic else EMOTIONS))
    if len(words):
        print_table(words.rename({"weight": f"for {label}"}))
