import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.alerting import ANGRY, CALM, START, texts
from weanstream.alerts.explain import Case, Reasons, explain_cases
from weanstream.methods.model import Model
from weanstream.records import EMOTIONS, PROBABILITIES, SAMPLES
from weanstream.settings import Scoring


@pytest.fixture(scope="module")
def model():
    return Model.load(Scoring())


def samples(posts):
    rows = [("停水", START, str(number), START, text) for number, text in enumerate(posts)]
    return pl.DataFrame([dict(zip(SAMPLES, row, strict=False)) for row in rows], SAMPLES)


def explain(model, window, baseline, emotion):
    sides = np.split(np.arange(len(window) + len(baseline)), [len(window)])
    return explain_cases(model, pl.concat([window, baseline]), [Case(*sides, emotion)])[0]


def shifts(reasons):
    return {word.word: word.shift for word in reasons.words}


def test_words_that_came_gain_and_words_that_went_lose(model):
    steady = ["太可恶了"] * 10 + ["明天开会"] * 10
    window, baseline = samples(steady + ["无耻"] * 10), samples(steady + ["气愤"] * 10)
    found = shifts(explain(model, window, baseline, "anger"))
    assert list(found) == ["无耻", "气愤"]
    came, went = model.probabilities(model.reader.read(pl.Series(list(found))))[:, 2]
    assert list(found.values()) == pytest.approx([came / 3, -went / 3], abs=1e-3)


@pytest.mark.parametrize("method", ["adaptive", "prior", "paper", "lexicon"])
@pytest.mark.parametrize("baseline", [[], CALM])
def test_every_method_finds_the_angry_words_and_posts(method, baseline):
    model = Model.load(Scoring(method=method))
    reasons = explain(model, samples(texts(40, 15)), samples(baseline), "anger")
    assert reasons.words[0].shift > 0
    assert reasons.words[0].word in "".join(ANGRY)
    assert len(reasons.samples) >= 2
    assert {sample.text for sample in reasons.samples} <= set(ANGRY)


def test_samples_are_not_copies_of_each_other(model):
    copies = [f"{ANGRY[0]}{'！' * n}{n}" for n in range(40)] + [f"//@示例甲:{ANGRY[0]}"] * 9
    reasons = explain(model, samples([*copies, *ANGRY[1:]]), samples(CALM), "anger")
    assert len(reasons.samples) == 3
    assert sum(ANGRY[0] in sample.text for sample in reasons.samples) == 1


def test_particles_and_pronouns_are_left_out(model):
    found = shifts(explain(model, samples(["你们这也太可恶了吧"] * 9), samples([]), "anger"))
    assert "可恶" in found
    assert not found.keys() & {"你们", "这", "也", "了", "吧"}


def test_nothing_to_explain(model):
    assert explain(model, samples([]), samples(ANGRY), "anger") == Reasons((), ())
    assert explain(model, samples(["", "转发微博"]), samples([]), "anger") == Reasons((), ())


def test_cases_do_not_affect_each_other(model):
    window, baseline = samples(texts(30, 10)), samples(texts(30, 2))
    posts, own, before = pl.concat([window, baseline]), np.arange(30), np.arange(30, 60)
    cases = [Case(own, before, emotion) for emotion in EMOTIONS]
    together = dict(zip(EMOTIONS, explain_cases(model, posts, cases), strict=True))
    assert together == {emotion: explain(model, window, baseline, emotion) for emotion in EMOTIONS}
    cases = [Case(own[:0], own, "joy"), Case(own, before, "anger")]
    assert explain_cases(model, posts, cases)[1] == together["anger"]


@pytest.mark.parametrize("emotion", EMOTIONS)
def test_known_probabilities_change_no_reason(model, emotion):
    sides = samples(texts(30, 10)), samples(texts(30, 2))
    known = [
        side.hstack(
            pl.DataFrame(model.probabilities(model.reader.read(side["text"])), PROBABILITIES)
        )
        for side in sides
    ]
    assert explain(model, *known, emotion) == explain(model, *sides, emotion)


_POSTS = st.lists(st.text("气死怒[]哈/@:# a\n😡", max_size=12).map(lambda t: t * 30), max_size=6)


@settings(derandomize=True, max_examples=15, deadline=None)
@given(_POSTS, _POSTS)
def test_reasons_are_bounded(model, window, baseline):
    words, posts = explain(model, samples(window), samples(baseline), "anger")
    assert len(words) <= 10
    assert all(0 < len(word.word) <= 24 and 0 < abs(word.shift) <= 1 for word in words)
    assert all(len(post.text) <= 140 and window[int(post.id)][:9] in post.text for post in posts)
