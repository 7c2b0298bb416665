"""What an event's network may do to a post's vector, and what it must leave alone."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from tests.building import engine_for, frame, post, rows
from weanstream.methods.adaptive import emoticon_links
from weanstream.network.words import WordEmotions
from weanstream.records import LABELS, OTHER_EVENT
from weanstream.training.evaluate.scored import score_posts

PLACES = ["大桥", "水库", "道路", "医院", "学校", "村庄", "河堤", "车站", "电网", "农田"]


@pytest.fixture(scope="module")
def angry_network():
    posts = [("e", [f"w{n % 20}", f"x{n}"], {"anger": 12.9, "neutral": 0.1}) for n in range(200)]
    return WordEmotions.of(engine_for().refresh(rows(posts)).words)


def combined(network, vectors, words=(), event="e"):
    evidence = np.array(vectors, np.float32)
    lists = pl.Series([list(words)] * len(evidence), dtype=pl.List(pl.String))
    features = network.features(pl.Series([event] * len(evidence)), lists)
    return engine_for().model.solver.combine(evidence, features)


def label(network, words=(), **shown):
    rest = (1 - sum(shown.values())) / (len(LABELS) - len(shown))
    return LABELS[combined(network, [[shown.get(name, rest) for name in LABELS]], words).argmax()]


def test_the_base_rate_decides_a_short_unclear_post_but_not_a_long_or_clear_one(angry_network):
    assert label(angry_network, sad=0.4, anger=0.2) == "anger"
    assert label(angry_network, [f"w{n}" for n in range(12)], sad=0.4, anger=0.2) == "sad"
    assert label(angry_network, sad=0.8, anger=0.19) == "sad"


@pytest.mark.parametrize(("kept", "shown"), [("fear", 0.3), ("surprise", 0.51), ("neutral", 0.3)])
def test_the_base_rate_never_overrules_a_rare_emotion_or_plain_text(angry_network, kept, shown):
    assert label(angry_network, **{kept: shown, "anger": 0.25}) == kept


def test_faint_surprise_is_as_unclear_as_any_other_emotion(angry_network):
    assert label(angry_network, surprise=0.3, anger=0.25) == "anger"


def test_posts_with_no_event_take_no_mood_from_each_other():
    angry = {"anger": 12.9, "neutral": 0.1}
    posts = [(event, [f"w{n}"], angry) for n in range(200) for event in ("e", OTHER_EVENT)]
    network = WordEmotions.of(engine_for().refresh(rows(posts)).words)
    unclear = [[0.05, 0.05, 0.25, 0.45, 0.05, 0.05, 0.1]]
    assert LABELS[combined(network, unclear).argmax()] == "anger"
    assert combined(network, unclear, event=OTHER_EVENT) == pytest.approx(np.array(unclear), 1e-3)


@settings(derandomize=True, max_examples=50, deadline=None)
@given(arrays(np.float32, (3, 7), elements=st.floats(0, 1, width=32)))
def test_vectors_stay_probabilities_and_other_events_are_untouched(angry_network, values):
    values[:, -1] += 1e-3
    evidence = values / values.sum(axis=1, keepdims=True)
    vectors = combined(angry_network, evidence, ["w1", "x3"])
    assert vectors.min() >= 0
    assert vectors.sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert (combined(angry_network, evidence, ["w1"], event="other") == evidence).all()


def test_more_emoticons_in_one_post_buy_no_more_weight():
    emoticons = np.outer([0, 1, 30], [0, 0, 1, 0, 0, 0]).astype(np.float32)
    none, one, many = emoticon_links(np.full((3, 7), 1 / 7, np.float32), emoticons).sum(axis=1)
    assert none == pytest.approx(1)
    assert one == many > 5


def test_real_texts_keep_their_labels_in_a_furious_event():
    expected = {
        "大桥将于明天上午九点恢复通行": "neutral",
        "水库管理处发布了本周的水位数据": "neutral",
        "终于到家了，好开心": "joy",
        "村庄没了，我好难过": "sad",
        "河堤在晃，我好害怕": "fear",
    }
    crowd = [f"{a}和{b}都没人管，太可恶了[怒]" for a in PLACES for b in PLACES]
    posts = frame(post(n, text) for n, text in enumerate([*expected, *crowd]))
    assert score_posts(engine_for(), posts)["label"].head(5).to_list() == list(expected.values())
