"""The figures of docs/briefing.md: python -m bench.briefing DATA [agreement|speed]

pairs.tsv is model-labelled: a language model read each post, and gave the emotion of what it says
about the name, and whether it blames the name.
"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import polars as pl

from weanstream.briefing import mentions
from weanstream.briefing.names import find_names
from weanstream.briefing.speech import speech
from weanstream.methods.model import Model
from weanstream.records import LABELS
from weanstream.settings import Scoring

POSTS = 200_000


def stream(data: Path, name: str) -> pl.DataFrame:
    return pl.read_ndjson(data / "streams" / f"{name}.jsonl.gz", infer_schema_length=None)


def read(posts: pl.DataFrame, pairs: pl.DataFrame, model: Model) -> pl.DataFrame:
    """One event's pairs, with their label and blame by the name's clauses and by the whole post."""
    spellings = find_names(speech(posts["text"]), model.reader.segmenter)
    own = pairs.join(posts.select("id", "text"), on="id").with_row_index("row")
    own = own.with_columns(marked=mentions.marked(speech(own["text"]), spellings))
    own = own.with_columns(pl.col("name").replace(spellings))
    said = own.join(mentions.mentions(own, spellings, model, most=1_000), on=["row", "name"])
    whole = model.probabilities(model.reader.read(said["text"]))
    return said.select(
        "label",
        blamed=pl.col("blamed") == 1,
        clauses=pl.Series(LABELS).gather(said.select(LABELS).to_numpy().argmax(axis=1)),
        clauses_blame=pl.col("blame") >= mentions.BLAMING,
        post=pl.Series(LABELS).gather(whole.argmax(axis=1)),
        post_blame=whole[:, LABELS.index("anger")] >= mentions.BLAMING,
    )


def agreement(data: Path) -> None:
    model = Model.load(Scoring())
    pairs = pl.read_csv(Path(__file__).with_name("pairs.tsv"), separator="\t")
    named = pairs.filter(pl.col("label") != "no_name")
    parts = []
    for (name,), own in named.group_by("stream"):
        posts = stream(data, name)
        events = posts.filter(pl.col("id").is_in(own["id"].implode()))["event"].unique()
        parts += [read(posts.filter(event=event), own, model) for event in events]
    found = pl.concat(parts)
    print(f"{len(pairs)} pairs, {len(named)} of names, {len(found)} read")
    print("| Read from | Same label | Blame: precision | Blame: recall |\n|---|---|---|---|")
    for source in ("clauses", "post"):
        same, blame = (found[source] == found["label"]).mean(), found[f"{source}_blame"]
        precision, recall = (
            found["blamed"].filter(blame).mean(),
            blame.filter(found["blamed"]).mean(),
        )
        print(f"| {source} | {same:.0%} | {precision:.0%} | {recall:.0%} |")


def cpu_seconds(*arguments: object) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    command = [sys.executable, "-m", "weanstream", *map(str, arguments)]
    subprocess.run(command, check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def speed(data: Path) -> None:
    """Whole commands, on a stream taken for one event."""
    print("| Posts | brief, CPU seconds | analyze | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name in ("messi-hk-2024", "trending-2019"):
            posts, path = stream(data, name).head(POSTS), Path(folder, "posts.jsonl")
            posts.with_columns(event=pl.lit(name)).write_ndjson(path)
            brief = cpu_seconds("brief", path, "-o", path.with_suffix(".docx"))
            analyze = cpu_seconds("analyze", path, "-o", path.with_name("records.jsonl"))
            print(f"| {len(posts):,} | {brief:.1f} | {analyze:.1f} | {brief / analyze:.1f} |")


if __name__ == "__main__":
    for part in sys.argv[2:] or ("agreement", "speed"):
        {"agreement": agreement, "speed": speed}[part](Path(sys.argv[1]))
