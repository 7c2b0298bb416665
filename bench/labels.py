"""How well a labelled sample corrects an event's shares, over many draws.

    python -m bench.labels DATA [--draws 500] [--sample 200]

Every post of a pool has a label, so its true shares are known. No pool was trained on.
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl

from bench.accuracy.common import markdown
from weanstream.files import read_objects
from weanstream.methods.model import Model
from weanstream.methods.shares import wilson
from weanstream.pipeline.aggregate import window_totals
from weanstream.pipeline.checks import LABELLED, Check, one_hot
from weanstream.pipeline.engine import Engine
from weanstream.runtime.replay import replay
from weanstream.settings import Scoring, Windows
from weanstream.training import corpus


def pools(data, engine):
    """Scored in their own events. The tuning events have only 100 labels each, so are pooled."""
    dev = corpus.read_labelled(data / "labelled" / "comments-dev.jsonl.gz")
    both = [
        dev.with_columns(pool="event"),
        corpus.comments(data, "tune").rename({"stream": "pool"}),
    ]
    posts = pl.concat(each.select("id", "event", "text", "pool", given="label") for each in both)
    loaded = read_objects(posts.select("id", "event", "text").to_dicts())
    scored = pl.concat(step.posts for step in replay(engine, loaded.posts)).filter(~pl.col("spam"))
    rows = scored.join(posts.select("id", "pool", "given"), "id").with_columns(
        event="pool", start=0, labelled_by=pl.lit(""), drawn=True, drawn_from=None
    )
    found = {name: part for (name,), part in rows.sort("pool", "id").group_by("pool")}
    return dict(sorted(found.items())) | {"all of these": rows.with_columns(event=pl.lit(""))}


def measure(pool, estimator, size, draws):
    windows, rows = window_totals(pool), pool.select(LABELLED.names()).cast(LABELLED).sort("id")
    truth, random = one_hot(rows["given"]).mean(axis=0), np.random.default_rng(0)
    ours, alone = [], []
    for _ in range(draws):
        sample = rows[random.choice(len(rows), size, replace=False)]
        check = Check.of(sample, windows, estimator)
        ours.append(np.vstack(check.estimator.of(check.windows(windows))[:3]))
        # The labels alone get the same kind of interval, and the same finite-population correction.
        shares = one_hot(sample["given"]).mean(axis=0)
        alone.append([shares, *wilson(shares, 1 / size - 1 / len(rows))])
    shares, low, high = np.stack(ours, axis=1)
    plain, plain_low, plain_high = np.stack(alone, axis=1)
    held = (low <= truth + 1e-9) & (truth <= high + 1e-9)
    return {
        "Posts": len(rows),
        "Error: model": np.abs(estimator.of(windows).shares - truth).mean(),
        "labels alone": np.abs(plain - truth).mean(),
        "corrected": np.abs(shares - truth).mean(),
        "Coverage": f"{held.mean():.1%}",
        "worst label": f"{held.mean(axis=0).min():.1%}",
        "Width: labels alone": (plain_high - plain_low).mean(),
        "corrected ": (high - low).mean(),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--draws", type=int, default=500)
    parser.add_argument("--sample", type=int, default=200)
    options = parser.parse_args()
    engine = Engine(Model.load(Scoring()), Windows())
    rows = [
        {"Pool": name} | measure(pool, engine.model.estimator, options.sample, options.draws)
        for name, pool in pools(options.data, engine).items()
    ]
    print(markdown(rows))


if __name__ == "__main__":
    main()
