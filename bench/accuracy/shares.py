"""The error of shares and their intervals' coverage. No matrix is checked where it was fitted."""

from functools import cache

import numpy as np
from weanstream.training.confusions import shared_confusion

from bench.accuracy.common import SEED
from weanstream.training.evaluate.labels import Classes
from weanstream.training.evaluate.mixes import MIX_POSTS, share_scores
from weanstream.training.evaluate.scored import counted


@cache
def _counted(bench, name):
    return counted(bench.scorer("prior")(bench.labelled[name]))


@cache
def _fitted(bench, names, half):
    sets = {}
    for name in names:
        vectors = _counted(bench, name)[half::2]
        kept = vectors.any(axis=1)
        sets[name] = vectors[kept], bench.labelled[name]["label"][half::2].filter(kept)
    return shared_confusion(sets)


def _crossed(bench, fitted_on, checked_on, size=MIX_POSTS):
    """Scores from fitting on one half and checking on the other, both ways round."""
    labels, vectors = bench.labelled[checked_on]["label"], _counted(bench, checked_on)
    return [
        share_scores(
            Classes.of(labels[half::2]),
            vectors[half::2],
            _fitted(bench, fitted_on, 1 - half),
            SEED,
            size,
        )
        for half in (0, 1)
    ]


def _pair(errors):
    return " / ".join(f"{error:.3f}" for error in np.mean(errors, axis=0))


def share_error(bench):
    """Mean error of shares / of the positive share, on uneven mixes of 800 posts"""
    names = tuple(bench.labelled)
    fits = {"all three, as shipped": names} | {name: (name,) for name in names}
    for title, fitted_on in fits.items():
        scores = {name: _crossed(bench, fitted_on, name) for name in names}
        yield {"Matrix fitted on": title} | {
            name: _pair([(half.error.value, half.positive_error.value) for half in halves])
            for name, halves in scores.items()
        }
    yield {"Matrix fitted on": "no correction"} | {
        name: _pair([(half.uncorrected_error, half.uncorrected_positive_error) for half in halves])
        for name, halves in scores.items()
    }


def coverage(bench):
    """How often a 95% interval holds the true share, and its mean width"""
    names = tuple(bench.labelled)
    for size in (1, 10, 100, MIX_POSTS, 10_000):
        row = {"Posts in the window": size}
        for name in names:
            halves = _crossed(bench, names, name, size)
            held, width = np.mean([(half.coverage, half.interval_width) for half in halves], axis=0)
            row[name] = f"{held:.1%}, {width:.2f}"
        yield row
