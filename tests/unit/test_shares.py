import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from weanstream.methods.shares import Estimator
from weanstream.records import LABELS, PROBABILITIES

BIASED = Estimator(bias=0.08)


def test_intervals_narrow_as_a_window_grows_but_only_down_to_the_bias():
    counts = np.array([1, 10, 100, 10_000, 1_000_000])
    result = BIASED.estimate(np.outer(counts, [0.5, 0.5, 0, 0, 0, 0, 0]), counts)
    widths = (result.high - result.low)[:, 0]
    assert (np.diff(widths) < 0).all()
    assert widths[-1] == pytest.approx(1.96 * 0.08 + 0.03, rel=0.02)


def test_the_interval_of_a_faint_share_holds_zero():
    sums = np.array([[0.02, 0, 0.98, 0, 0, 0, 0]]) * 10_000
    assert BIASED.estimate(sums, np.array([10_000])).low[0, 0] == 0


def test_one_post_gives_its_own_vector():
    post = np.array([[0.05, 0.05, 0.6, 0.1, 0.05, 0.05, 0.1]])
    assert BIASED.estimate(post, np.array([1])).shares == pytest.approx(post)


def test_a_window_of_spam_alone_is_neutral_and_unknown():
    result = BIASED.estimate(np.zeros((1, 7)), np.array([0]))
    assert result.shares.tolist() == [[0, 0, 0, 0, 0, 0, 1]]
    assert (result.low.max(), result.high.min()) == (0, 1)
    assert np.isnan(result.positive[0])


def test_no_windows():
    assert BIASED.estimate(np.zeros((0, 7)), np.zeros(0)).shares.shape == (0, 7)


@pytest.mark.parametrize(("columns", "top"), [(LABELS, "joy"), (PROBABILITIES, "anger")])
def test_shares_come_from_the_chosen_sums(columns, top):
    sums = dict.fromkeys(LABELS + PROBABILITIES, 0.0) | {"joy": 2.0, "probability_anger": 2.0}
    totals = pl.DataFrame([{"posts": 3, "spam": 1} | sums])
    assert Estimator(columns).of(totals).shares[0, LABELS.index(top)] == 1


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    arrays(float, (4, 7), elements=st.floats(0, 1e6)), arrays(int, 4, elements=st.integers(0, 9**6))
)
def test_shares_sum_to_one_inside_their_intervals(sums, counts):
    before = sums.copy()
    shares, low, high, _ = BIASED.estimate(sums, counts)
    assert shares.sum(axis=1) == pytest.approx(1)
    assert ((low >= 0) & (low <= shares) & (shares <= high) & (high <= 1)).all()
    assert (sums == before).all()
