"""The sparse solver against Jiang et al.'s pseudo-code, written out densely."""

import itertools
import random

import numpy as np
import polars as pl
import pytest

from tests.building import engine_for, frame, post, rows
from weanstream.methods.paper import PaperSolver
from weanstream.network.graph import Graph
from weanstream.network.refine import STEP, TOLERATED_ERROR
from weanstream.network.words import WordEmotions
from weanstream.records import EMOTIONS

WORDS = list("abcdefghijkl")
THESAURUS = {"a": 1, "b": 3, "l": 2}


def invented(seed, event="event"):
    chance = random.Random(seed)
    return [
        (
            event,
            chance.sample(WORDS, chance.randint(1, 4)),
            {emotion: chance.choice([0.5, 1]) for emotion in chance.sample(EMOTIONS[1:4], 2)},
        )
        for _ in range(25)
    ]


def weights_by_equation_2(posts, emotion):
    weights = np.zeros((len(WORDS), len(WORDS)))
    for _, words, values in posts:
        for a, b in itertools.permutations(words, 2):
            weights[WORDS.index(a), WORDS.index(b)] += values.get(emotion, 0)
    return weights


def algorithm_1(weights, epsilon):
    values = np.random.default_rng(1).uniform(0.01, 1, len(weights))
    for _ in range(3000):
        x = values @ weights / epsilon
        values = (1 - np.exp(-x)) / (1 + np.exp(-x))
    return values


def algorithm_2(weights, epsilon, anchors):
    linked = weights > 0
    while True:
        values = algorithm_1(weights, epsilon)
        short = [i for i in anchors if linked[i].any() and abs(1 - values[i]) > TOLERATED_ERROR]
        if not short:
            return values
        for i in short:
            for j in np.flatnonzero(linked[i]):
                added = STEP * epsilon * abs(1 - values[i]) / TOLERATED_ERROR
                weights[i, j] += added
                weights[j, i] += added


def solver(**options):
    table = pl.DataFrame({"word": list(THESAURUS), "column": list(THESAURUS.values())})
    return PaperSolver(table, **options)


def solved(posts, warm=None, **options):
    graph = Graph.of(rows(posts))
    solution = solver(**options).solve(graph, WordEmotions.of(warm))
    return solution.table(graph).sort("event", "word"), solution.iterations


def vectors(table):
    return table.filter(pl.col("word") != "").select(EMOTIONS).to_numpy()


@pytest.mark.parametrize("seed", range(4))
def test_algorithm_1_matches_the_dense_one(seed):
    posts = invented(seed)
    (epsilon,) = solver().epsilons(Graph.of(rows(posts)))
    dense = [algorithm_1(weights_by_equation_2(posts, each), epsilon) for each in EMOTIONS]
    found, _ = solved(posts, refinement=False)
    assert vectors(found) == pytest.approx(np.transpose(dense), abs=0.03)


@pytest.mark.parametrize("seed", range(4))
def test_algorithm_2_matches_the_dense_one_and_brings_thesaurus_words_within_delta(seed):
    posts = invented(seed)
    (epsilon,) = solver().epsilons(Graph.of(rows(posts)))
    dense = [
        algorithm_2(
            weights_by_equation_2(posts, emotion),
            epsilon,
            [WORDS.index(word) for word, column in THESAURUS.items() if column == k],
        )
        for k, emotion in enumerate(EMOTIONS)
    ]
    found = vectors(solved(posts)[0])
    assert found == pytest.approx(np.transpose(dense), abs=0.02)
    assert not np.allclose(found, vectors(solved(posts, refinement=False)[0]), atol=0.05)
    for word, k in THESAURUS.items():
        is_linked = weights_by_equation_2(posts, EMOTIONS[k])[WORDS.index(word)].any()
        assert (1 - found[WORDS.index(word), k] <= TOLERATED_ERROR) == is_linked


@pytest.mark.parametrize("seed", range(4))
def test_warm_and_cold_starts_agree(seed):
    posts = invented(seed)
    earlier, _ = solved(posts[:8])
    assert vectors(solved(posts, earlier)[0]) == pytest.approx(vectors(solved(posts)[0]), abs=0.02)


def test_events_solved_together_do_not_affect_each_other():
    together, _ = solved(invented(0, "x") + invented(1, "y") * 9)
    alone, _ = solved(invented(0, "x"))
    assert vectors(together.filter(event="x")) == pytest.approx(vectors(alone), abs=0.01)


def test_a_text_is_the_sum_of_its_words():
    """Eq. 7."""
    engine = engine_for("paper")
    table, _ = solved(
        [("暴雨", ["暴雨", "大桥"], {"sad": 1}), ("暴雨", ["大桥", "救援"], {"love": 1})]
    )
    posts = frame([post(1, "暴雨，大桥，救援，火车[怒]"), post(2, "火车")])
    scored = engine.score(engine.observe(posts), WordEmotions.of(table))
    assert scored.select(EMOTIONS).row(0) == pytest.approx(vectors(table).sum(axis=0), abs=1e-3)
    assert (scored["label"][1], scored["neutral"].to_list()) == ("neutral", [0, 1])
