import itertools

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.building import rows
from weanstream.errors import StateError
from weanstream.network.edges import edges
from weanstream.network.graph import Cliques, Graph
from weanstream.network.sampling import RANKS, ranks
from weanstream.network.slices import ROWS, read_slices
from weanstream.pipeline.samples import read_samples

posts = st.lists(
    st.tuples(
        st.sampled_from(["flood", "match"]),
        st.sets(st.sampled_from("abcdefg"), max_size=5),
        st.dictionaries(st.sampled_from(["joy", "sad"]), st.sampled_from([0.25, 1, 3])),
    ),
    max_size=12,
)


@given(posts)
def test_an_edge_weight_is_the_sum_over_posts_that_hold_both_words(posts):
    """Eq. 2."""
    expected = {}
    for event, words, values in posts:
        for a, b in itertools.combinations(sorted(words), 2):
            joy, sad = expected.get((event, a, b), (0, 0))
            expected[event, a, b] = (joy + values.get("joy", 0), sad + values.get("sad", 0))
    found = edges(Graph.of(rows(posts))).select("event", "a", "b", "joy", "sad").rows()
    assert {row[:3]: row[3:] for row in found} == {k: v for k, v in expected.items() if any(v)}


@given(posts)
def test_the_clique_operator_is_the_weight_matrix(posts):
    """Eq. 3 and 5."""
    graph = Graph.of(rows(posts))
    holds, joy = graph.holds.toarray(), graph.links[:, 1].copy()
    weights = holds.T @ np.diag(joy) @ holds
    np.fill_diagonal(weights, 0)
    values = np.random.default_rng(0).random((len(weights), 2), np.float32)
    halved = Cliques(graph.holds, joy, np.full(len(weights), 0.5, np.float32))
    assert halved @ values == pytest.approx(weights @ values / 2, abs=1e-4)


def test_ranks_are_fixed_for_ever_and_even_over_consecutive_ids():
    assert ranks(pl.Series(["1", "微博"])).to_list() == [44437, 700340]
    found = ranks(pl.Series([str(4_900_000_000_000_000 + n) for n in range(20_000)]))
    assert np.bincount(found.to_numpy() * 10 // RANKS) == pytest.approx([2000] * 10, rel=0.1)


ROW = "7\t0\t0\t0\t900\t0\t0\t0\t100\t暴雨 大桥\n".encode()
SAMPLE = '7\t{"id":"1","time":5,"text":"暴雨"}\n'.encode()


@st.composite
def damaged(draw, line):
    block = line * 3
    at = draw(st.integers(0, len(block)))
    junk = draw(st.binary(max_size=6) | st.sampled_from([b"\t", b"\n", b"\r", b"-", b"9" * 30]))
    return block[:at] + junk + block[at + draw(st.integers(0, 8)) :]


@given(damaged(ROW) | st.binary())
def test_a_damaged_slice_is_read_soundly_or_refused(block):
    try:
        found = read_slices([("a", 3), ("b", 1)], [block, ROW])
    except StateError:
        return
    assert found.schema == ROWS
    assert not any(column.has_nulls() for column in found)
    assert found.filter(event="b")["words"].to_list() == [["暴雨", "大桥"]]


@given(damaged(SAMPLE) | st.binary())
def test_a_damaged_sample_is_read_soundly_or_refused(block):
    try:
        found = read_samples([("a", 0, 3), ("b", 0, 1)], [block, SAMPLE])
    except StateError:
        return
    assert not any(found[name].has_nulls() for name in ("event", "start", "id", "time", "text"))
    assert found.filter(event="b")["text"].to_list() == ["暴雨"]


@pytest.mark.parametrize("block", [ROW[:-1], ROW[:9] + b"\n", b"\n", ROW.replace(b"900", b"x")])
def test_a_cut_or_garbled_slice_is_refused(block):
    with pytest.raises(StateError):
        read_slices([("a", 1), ("b", 1)], [block, ROW])
