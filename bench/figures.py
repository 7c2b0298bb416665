"""Jiang et al.'s evaluation and result figures, under the `paper` method, from mh370-2014.

python -m bench.figures DATA [--output FOLDER]

Table 3 quotes real posts, so keep the output out of the repository.
"""

import argparse
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl
from matplotlib import font_manager, rcParams
from matplotlib.dates import DateFormatter
from matplotlib.figure import Figure

from bench.accuracy.common import SEED, Bench, markdown
from weanstream.errors import WeanstreamError
from weanstream.network.graph import Cliques, Graph
from weanstream.network.words import WordEmotions
from weanstream.records import BEIJING_OFFSET, EMOTIONS
from weanstream.training.evaluate.hidden import Split, hidden_scores
from weanstream.training.evaluate.scored import score_posts

STREAM = "mh370-2014"
DAYS = pl.date_range(date(2014, 3, 8), date(2014, 4, 6), eager=True).alias("day")
COLOURS = dict(zip(EMOTIONS, ("red", "hotpink", "green", "blue", "black", "c"), strict=True))
GROUPS, ITERATIONS, EXAMPLES = 8, 15, 6
_FONTS = ("Noto Sans CJK", "Source Han Sans", "PingFang", "Microsoft YaHei", "WenQuanYi")


def _axes(title, x, y):
    axes = Figure(figsize=(8, 4.5), layout="constrained").subplots()
    axes.set(title=title, xlabel=x, ylabel=y)
    return axes


def _trace(graph, epsilon, emotion, start):
    """Algorithm 1's values after each iteration, which the product's solver does not keep."""
    scale = np.full(len(start), 0.5 / epsilon, np.float32)
    weights = Cliques(graph.holds, np.ascontiguousarray(graph.links[:, emotion]), scale)
    steps = [start[:, None].astype(np.float32)]
    for _ in range(ITERATIONS):
        steps.append(np.tanh(weights @ steps[-1]))
    return np.hstack(steps)


def convergence(graph, solver):
    """Figures 5 and 6. A cross marks the value that the product's solver finds."""
    sad, rng = EMOTIONS.index("sad"), np.random.default_rng(SEED)
    found = solver.solve(graph, WordEmotions.of())
    limits, nodes = found.vectors[: len(graph.keys), sad], len(graph.keys)
    used = np.flatnonzero(found.posts[:nodes] >= 2)
    words = [int(used[abs(limits[used] - aim).argmin()]) for aim in np.linspace(0.98, 0.08, 10)]
    epsilon = solver.epsilons(graph)[0]

    name = graph.words[words[4]]
    one = _axes(f"Figure 5: {name}, from different starts", "iteration", "sad")
    for top in np.linspace(0.1, 1, 6):
        start = rng.uniform(0, top, nodes)
        start[words[4]] = top
        one.plot(_trace(graph, epsilon, sad, start)[words[4]], marker=".")
    one.plot(ITERATIONS, limits[words[4]], "kx", markersize=10)

    ten = _axes("Figure 6: ten words, from a random start", "iteration", "sad")
    trace = _trace(graph, epsilon, sad, rng.uniform(size=nodes))
    for word in words:
        ten.plot(trace[word], marker=".", label=graph.words[word])
    ten.plot([ITERATIONS] * len(words), limits[words], "kx")
    ten.figure.legend(loc="outside right center")
    return one.figure, ten.figure


def groups(bench, posts):
    """Table 2: eight 80/20 splits, before and after refinement."""
    engines = {"before": bench.engine("paper", refinement=False), "after": bench.engine("paper")}
    for seed in range(GROUPS):
        split = Split.of(posts, engines["after"].model.reader, seed)
        scores = {name: hidden_scores(engine, split, 1, seed) for name, engine in engines.items()}
        after = scores["after"]
        yield {
            "group": seed + 1,
            "test posts": after.test_posts,
            "before refinement": scores["before"].accuracy.value,
            "after refinement": after.accuracy.value,
            "commonest emotion": after.commonest_accuracy.value,
            "unanswered": after.unanswered,
            "right when answered": after.accuracy.value / (1 - after.unanswered),
        }


def accuracy(table):
    axes = _axes("Figure 7: top emotion right, with emoticons hidden", "group", "accuracy")
    for name in ("before refinement", "after refinement", "commonest emotion"):
        axes.plot(table["group"], table[name], marker="o", label=name)
    axes.axhline(0.75, color="grey", linestyle="--", label="the paper reports over .75")
    axes.set_ylim(0, 1)
    axes.legend(ncols=2)
    return axes.figure


def word_emotions(graph, solver):
    linked = np.unique(graph.holds[graph.lengths > 1].indices)
    vectors = solver.solve(graph, WordEmotions.of()).vectors[linked]
    figure = Figure(figsize=(11, 6), layout="constrained")
    figure.suptitle(f"Figure 8: the emotions of {len(vectors):,} words")
    panels = figure.subplots(2, 3, sharex=True, sharey=True).flat
    for axes, values, (emotion, colour) in zip(panels, vectors.T, COLOURS.items(), strict=False):
        axes.scatter(np.arange(len(values)), values, s=3, color=colour)
        axes.set_title(f"{emotion}: {(values > 0.5).sum():,} over 0.5")
    figure.supxlabel("word")
    return figure


def examples(bench, posts):
    """Table 3: test posts that got an answer, drawn at random, whether right or wrong."""
    split = Split.of(posts, bench.engine("paper").model.reader, SEED)
    predicted = split.predict(bench.scorer("paper"), folds=1)
    answered = np.flatnonzero(predicted.any(axis=1))
    for at in np.random.default_rng(SEED).choice(answered, EXAMPLES, replace=False):
        text = " ".join(split.posts["text"][int(split.rows[at])].replace("|", " ").split())
        for name, vector in (("Eq. 7", predicted[at]), ("Eq. 8", split.benchmark[at])):
            shares = dict(zip(EMOTIONS, vector / vector.sum(), strict=True))
            yield {"post": text if name == "Eq. 7" else "", "as shares": name} | shares


def evolution(bench):
    """Each day's sum of post vectors, from the sliding network, as `analyze` scores them."""
    scored = score_posts(bench.engine("paper"), bench.stream(STREAM)).filter(~pl.col("spam"))
    day = (pl.col("time") + BEIJING_OFFSET).cast(pl.Datetime("ms")).dt.date()
    sums = scored.group_by(day=day).agg(pl.col(EMOTIONS).sum())
    sums = DAYS.to_frame().join(sums, on="day", how="left").fill_null(0).sort("day")
    axes = _axes("Figure 10: the event's emotion by day", "2014", "sum of post vectors")
    for emotion, colour in COLOURS.items():
        axes.plot(sums["day"], sums[emotion], color=colour, marker=".", label=emotion)
    axes.set_yscale("symlog", linthresh=10)
    axes.xaxis.set_major_formatter(DateFormatter("%m-%d"))
    axes.legend(ncols=2)
    return axes.figure


def draw(bench, output):
    # With no times, the whole event is one network, as in the paper.
    posts = bench.stream(STREAM).with_columns(time=pl.lit(None, pl.Int64))
    engine, unrefined = bench.engine("paper"), bench.engine("paper", refinement=False)
    rows = engine.observe(posts).filter("updates_network")
    graph = Graph.of(rows.with_columns(event=pl.lit(STREAM), stands_for=pl.lit(1, pl.Float32)))
    table = pl.DataFrame(groups(bench, posts))
    figures = dict(zip((5, 6), convergence(graph, unrefined.model.scorer.solver), strict=True))
    figures |= {7: accuracy(table), 8: word_emotions(graph, engine.model.scorer.solver)}
    output.mkdir(parents=True, exist_ok=True)
    for number, figure in (figures | {10: evolution(bench)}).items():
        figure.savefig(output / f"figure-{number}.png", dpi=120)
    means = table.mean().row(0, named=True) | {"group": "mean", "test posts": ""}
    tables = {2: markdown([*table.to_dicts(), means]), 3: markdown(list(examples(bench, posts)))}
    for number, text in tables.items():
        (output / f"table-{number}.md").write_text(text + "\n", encoding="utf-8")
    print(f"{tables[2]}\n\nFigures 5 to 8 and 10, and tables 2 and 3, are in {output}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help=f"a folder with streams/{STREAM}.jsonl.gz")
    parser.add_argument("--output", type=Path, default=Path("build/figures"))
    arguments = parser.parse_args()
    installed = sorted({font.name for font in font_manager.fontManager.ttflist})
    rcParams["font.family"] = ["sans-serif", *[f for f in installed if f.startswith(_FONTS)][:1]]
    try:
        draw(Bench(arguments.data), arguments.output)
    except WeanstreamError as error:
        parser.exit(1, f"{error}\n")


if __name__ == "__main__":
    main()
