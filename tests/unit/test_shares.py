import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from weanstream.errors import InputError
from weanstream.methods.shares import estimate, fit_confusion, load_confusion, save_confusion

LEAKY = 0.6 * np.eye(7) + 0.4 / 7


def classified(labels, rng):
    """Calibrated probabilities from a classifier that is right about two times in three."""
    scores = np.exp(1.8 * (1.8 * np.eye(7)[labels] + rng.normal(size=(len(labels), 7))))
    return scores / scores.sum(axis=1, keepdims=True)


@pytest.fixture(scope="module")
def confusion():
    rng = np.random.default_rng(0)
    labels = rng.integers(7, size=20_000)
    return fit_confusion(classified(labels, rng), np.eye(7)[labels])


def windows(size):
    rng = np.random.default_rng(size)
    labels = [rng.choice(7, size, p=rng.dirichlet(np.ones(7))) for _ in range(200)]
    sums = np.array([classified(window, rng).sum(axis=0) for window in labels])
    truth = np.array([np.bincount(window, minlength=7) / size for window in labels])
    return sums, np.full(len(sums), size), truth


@pytest.mark.parametrize(("size", "ratio"), [(3, 1.0), (30, 0.9), (800, 0.35)])
def test_the_correction_lowers_the_error_at_every_size(confusion, size, ratio):
    sums, counts, truth = windows(size)
    corrected, plain = (estimate(sums, counts, matrix).shares for matrix in (confusion, None))
    assert np.abs(corrected - truth).mean() < ratio * np.abs(plain - truth).mean()


@pytest.mark.parametrize("size", [1, 10, 800])
def test_intervals_cover_the_true_shares(confusion, size):
    sums, counts, truth = windows(size)
    result = estimate(sums, counts, confusion)
    assert ((result.low <= truth) & (truth <= result.high)).mean() > 0.93


def test_intervals_narrow_as_a_window_grows():
    counts = np.array([1, 10, 100, 10_000])
    result = estimate(np.outer(counts, LEAKY[:3].mean(axis=0)), counts, LEAKY)
    widths = (result.high - result.low).mean(axis=1)
    assert (np.diff(widths) < 0).all()
    assert widths[-1] < 0.2


def test_one_post_gives_its_own_vector():
    post = np.array([[0.05, 0.05, 0.6, 0.1, 0.05, 0.05, 0.1]])
    assert estimate(post, np.array([1]), LEAKY).shares == pytest.approx(post)


@pytest.mark.parametrize("matrix", [LEAKY, None])
def test_a_window_of_spam_alone_is_neutral_and_unknown(matrix):
    result = estimate(np.zeros((1, 7)), np.array([0]), matrix)
    assert result.shares.tolist() == [[0, 0, 0, 0, 0, 0, 1]]
    assert (result.low.max(), result.high.min()) == (0, 1)
    assert np.isnan(result.positive[0])


def test_the_correction_erases_no_label_and_keeps_love_against_joy():
    read = np.array([[0.04, 0.16, 0.6, 0.1, 0.02, 0.04, 0.04]])
    love, joy, anger, _, fear, *_ = estimate(read * 5_000, np.array([5_000]), LEAKY).shares[0]
    assert joy == pytest.approx(4 * love)
    assert anger > 0.7
    assert 0.004 < fear < 0.02


def test_no_windows():
    assert estimate(np.zeros((0, 7)), np.zeros(0), LEAKY).shares.shape == (0, 7)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    arrays(float, (4, 7), elements=st.floats(0, 1e6)), arrays(int, 4, elements=st.integers(0, 9**6))
)
def test_shares_sum_to_one_inside_their_intervals(sums, counts):
    before = sums.copy()
    shares, low, high, _ = estimate(sums, counts, LEAKY)
    assert shares.sum(axis=1) == pytest.approx(1)
    assert ((low >= 0) & (low <= shares) & (shares <= high) & (high <= 1)).all()
    assert (sums == before).all()


def test_a_partial_label_is_divided_as_the_model_divides_it():
    vectors = np.tile([[0.9, 0, 0, 0, 0, 0, 0.1], [0, 0.6, 0, 0, 0, 0, 0.4]], (5_000, 1))
    matrix = fit_confusion(vectors, np.tile([1, 1, 0, 0, 0, 0, 0], (10_000, 1)))
    assert matrix[:2] == pytest.approx(vectors[:2], abs=1e-3)
    assert matrix[2:] == pytest.approx(np.eye(7)[2:])


def test_a_saved_matrix_loads_again(tmp_path, confusion):
    save_confusion(tmp_path, confusion)
    assert load_confusion(tmp_path) == pytest.approx(confusion, abs=1e-4)


@pytest.mark.parametrize(
    ("matrix", "message"),
    [(np.full((7, 7), 1 / 7), "tell the labels apart"), (LEAKY * 2, "sum to 1")],
)
def test_an_unusable_matrix_is_refused(tmp_path, matrix, message):
    save_confusion(tmp_path, matrix)
    with pytest.raises(InputError, match=message):
        load_confusion(tmp_path)


def test_a_missing_matrix_is_named(tmp_path):
    with pytest.raises(InputError, match=r"confusion\.json"):
        load_confusion(tmp_path)
