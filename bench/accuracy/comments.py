"""Real comments against their model-made labels: each post's label, and each event's shares."""

import polars as pl

from bench.accuracy.common import SEED, signed
from weanstream.training.corpus import allowed_labels
from weanstream.training.evaluate.bootstrap import mean
from weanstream.training.evaluate.labels import Classes, macro_f1
from weanstream.training.evaluate.shares import event_scores, mix_scores

_ANGRY = 0.2


def _right(scored):
    return (scored["label"] == scored["truth"]).cast(pl.Float64).to_numpy()


def labels_right(bench):
    """Labels right, macro-F1, and the event's gain over the classifier alone"""
    for name in bench.comments:
        scored, alone = bench.scored(name), bench.scored(name, "prior")
        classes = Classes.of(scored["truth"])
        either = allowed_labels(scored["truth"]) | allowed_labels(scored["second"])
        yield {
            "Comments": name,
            "Right": mean(_right(scored), SEED),
            "Macro-F1": macro_f1(classes.truth, classes.chosen(scored["label"])),
            "Right or second label": (either & allowed_labels(scored["label"])).any(axis=1).mean(),
            "Gain over prior": signed(mean(_right(scored) - _right(alone), SEED)),
            "cnsenti, right": (bench.scorer("cnsenti")(scored)["label"] == scored["truth"]).mean(),
        }


def event_shares(bench):
    """The error of an event's shares, and how often their 95% intervals hold the truth"""
    for name in bench.comments:
        for method in ("adaptive", "prior"):
            scored = bench.scored(name, method)
            scores = event_scores(bench.engine(method), scored, SEED)
            events = scored.filter(~pl.col("spam")).group_by("events")
            anger = events.agg(pl.col("anger").mean(), true=(pl.col("truth") == "anger").mean())
            anger = anger.filter(pl.col("true") > _ANGRY)
            yield {
                "Comments": name,
                "Method": method,
                "Mean error": scores.error.value,
                "Anger's bias, where over 20%": f"{(anger['anger'] - anger['true']).mean():+.3f}",
                "Intervals hold": f"{scores.coverage:.0%}",
                "Mean width": scores.interval_width,
            }


def uneven_mixes(bench):
    """Error of shares / coverage / width of intervals, on uneven mixes of each size"""
    engine = bench.engine()
    sets = bench.labelled | {"dev": bench.comments["dev"].rename({"truth": "label"})}
    for name, posts in sets.items():
        observed = engine.observe(posts.rename({"label": "truth"}))
        found = {size: mix_scores(engine, observed, SEED, size) for size in (10, 100, 800)}
        yield {"Set": name} | {
            f"{size} posts": f"{x.error.value:.3f} / {x.coverage:.0%} / {x.interval_width:.2f}"
            for size, x in found.items()
        }
