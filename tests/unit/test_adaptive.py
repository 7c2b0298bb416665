"""What an event may do to a post's vector, and what it must leave alone."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.building import NOON, engine_for, frame, post
from weanstream.network.words import WordEmotions
from weanstream.pipeline import schemas
from weanstream.pipeline.neighbours import REACH, Neighbours
from weanstream.records import LABELS, POSTS, PROBABILITIES
from weanstream.runtime.replay import replay
from weanstream.training.evaluate.scored import score_posts

PLACES = ["大桥", "水库", "道路", "医院", "学校", "村庄", "河堤", "车站", "电网", "农田"]
FURIOUS = [f"{a}和{b}都没人管，太可恶了[怒]" for a in PLACES for b in PLACES]
GLAD = [f"{a}和{b}都修好了，好开心" for a in PLACES for b in PLACES]
UNCLEAR = "又是这样啊"


def in_order(texts, first=0, **fields):
    return [post(n, text, NOON + 1000 * n, **fields) for n, text in enumerate(texts, first)]


def scored(texts, method="adaptive"):
    return score_posts(engine_for(method), frame(in_order(texts)))


def test_an_unclear_post_leans_the_way_of_its_event():
    alone = scored([UNCLEAR], "prior")["anger"][0]
    furious, glad = (scored([UNCLEAR, *crowd])["anger"][0] for crowd in (FURIOUS, GLAD))
    assert glad * 1.2 < alone < furious / 1.2


def test_a_lone_post_keeps_its_probabilities():
    found = scored([UNCLEAR])
    assert found.select(LABELS).row(0) == pytest.approx(found[PROBABILITIES].row(0), abs=0.06)


def test_clear_texts_keep_their_labels_in_a_furious_event():
    expected = {
        "大桥将于明天上午九点恢复通行": "neutral",
        "水库管理处发布了本周的水位数据": "neutral",
        "终于到家了，好开心": "joy",
        "村庄没了，我好难过": "sad",
        "河堤在晃，我好害怕": "fear",
    }
    assert scored([*expected, *FURIOUS])["label"].head(5).to_list() == list(expected.values())


def test_bare_reposts_make_no_other_post_calmer():
    alone, among = (scored([UNCLEAR, *crowd])["anger"][0] for crowd in ([], ["转发微博"] * 200))
    assert among == pytest.approx(alone, abs=1e-3)


def test_a_turn_shows_at_once_in_a_file_and_in_small_batches():
    """A day of joy must not hide the first minute of anger."""
    engine, calm, after = engine_for(), GLAD * 10, [*FURIOUS[:59], UNCLEAR]
    unadapted = scored(after, "prior")["anger"]
    in_file = scored(calm + after)["anger"].tail(60)

    observed = engine.observe(frame(in_order(calm + after)))
    rows = observed.head(len(calm)).with_columns(event=pl.lit("暴雨"), stands_for=1.0)
    stale, neighbours = WordEmotions.of(engine.refresh(rows).words), Neighbours()
    batches = observed.tail(120).iter_slices(2)
    live = pl.concat(engine.score(batch, stale, neighbours) for batch in batches)["anger"].tail(60)
    for anger in (in_file, live):
        assert anger.mean() > unadapted.mean() - 0.03
        assert anger[-1] > unadapted[-1]


@pytest.mark.parametrize("method", ["adaptive", "prior", "paper"])
def test_an_events_shares_are_the_weighted_mean_of_its_windows(method):
    engine = engine_for(method)
    texts = GLAD[:7] + FURIOUS + [UNCLEAR] * 3
    posts = frame(post(n, text, NOON + 500 * n * n) for n, text in enumerate(texts))
    windows = pl.concat(step.windows for step in replay(engine, posts))
    of = engine.model.estimator.of
    mean = np.average(of(windows).shares, axis=0, weights=windows["posts"])
    assert len(windows) > 10
    assert of(windows.sum()).shares[0] == pytest.approx(mean, abs=1e-4)


@pytest.mark.parametrize("method", ["adaptive", "prior", "paper", "lexicon"])
def test_the_stages_add_only_the_columns_that_they_declare(method):
    engine = engine_for(method)
    observed = engine.observe(frame(in_order(FURIOUS[:3])))
    declared = {**POSTS, **schemas.READ, **schemas.ASSIGNED, **schemas.CLASSIFIED}
    assert dict(observed.schema) == declared
    assert dict(engine.score(observed, WordEmotions.of()).schema) == declared | schemas.ADAPTED


@given(st.lists(st.tuples(st.sampled_from("ab"), st.integers(0, 6)), min_size=1, max_size=150))
def test_neighbours_are_the_posts_of_the_same_event_within_reach(posts):
    events, labels = map(np.array, zip(*posts, strict=True))
    shown = np.eye(7, dtype=np.float32)[labels]
    found = Neighbours().around(pl.Series(events), pl.Series(range(len(posts))), shown)
    for event in set(events):
        own = shown[events == event]
        expected = [own[max(n - REACH, 0) : n + REACH + 1].sum(0) - own[n] for n in range(len(own))]
        assert found[events == event] == pytest.approx(np.array(expected), abs=1e-4)


def test_earlier_batches_are_remembered_by_event_and_up_to_the_reach():
    neighbours, shown = Neighbours(), np.eye(7, dtype=np.float32)
    neighbours.around(pl.Series(["a"] * 99), pl.Series(range(99)), shown[[2] * 99])
    found = neighbours.around(pl.Series(["b", "a"]), pl.Series([100, 100]), shown[[0, 0]])
    assert found.tolist() == [[0] * 7, [0, 0, REACH, 0, 0, 0, 0]]
