import json

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

from weanstream.cli.app import build_app
from weanstream.errors import InputError
from weanstream.methods.model import Model
from weanstream.pipeline.engine import Engine
from weanstream.settings import Scoring, Windows
from weanstream.training.evaluate.hidden import FOLDS, Split, hidden_scores
from weanstream.training.evaluate.labels import Classes, calibration, label_scores
from weanstream.training.evaluate.scored import as_posts, score_posts

CLEAR = {
    "气死我了，太可恶了": ("angry", "disgust", "anger"),
    "今天好开心": ("happy", "happiness", "joy"),
    "我好喜欢你": ("happy", "like", "love"),
    "明天上午九点开会": ("neutral", "none", "neutral"),
}
THINGS = ["苹果", "桌子", "火车", "铅笔", "窗户", "河流", "电脑", "面包", "椅子", "帽子"]


@pytest.fixture(scope="module")
def paper():
    return Engine(Model.load(Scoring("paper")), Windows())


def posts_of(texts):
    return as_posts(pl.DataFrame({"text": texts}))


def run(tmp_path, rows, *flags, name="posts.jsonl"):
    path = tmp_path / name
    frame = pl.DataFrame(rows)
    path.write_text(frame.write_csv() if path.suffix == ".csv" else frame.write_ndjson(), "utf-8")
    return CliRunner().invoke(build_app(), ["evaluate", str(path), *flags], catch_exceptions=False)


def test_scores_match_a_count_by_hand():
    classes = Classes.of(pl.Series(["happy", "happy", "happy", "anger", "anger", "neutral"]))
    chosen = classes.chosen(pl.Series(["love", "joy", "anger", "anger", "fear", "neutral"]))
    scores = label_scores(classes, chosen, seed=0)
    assert scores.macro_f1.value == pytest.approx((0.8 + 0.5 + 1) / 3)
    assert scores.macro_f1.low < scores.macro_f1.value < scores.macro_f1.high
    assert scores.accuracy.value == pytest.approx(4 / 6)
    assert (scores.classes["happy"].precision, scores.classes["anger"].recall) == (1, 0.5)
    assert scores.confusion["anger"]["fear"] == 1
    assert scores.commonest_class.label == "happy"
    assert scores.commonest_class.macro_f1 == pytest.approx(2 / 9)


def test_calibration_error_is_the_gap_between_confidence_and_accuracy():
    classes = Classes.of(pl.Series(["anger"] * 6 + ["sad"] * 4))
    vectors = np.tile([0, 0, 0.95, 0.05, 0, 0, 0], (10, 1))
    found = calibration(classes, classes.chosen(pl.Series(["anger"] * 10)), vectors, seed=0)
    assert found.error.value == pytest.approx(0.35)


def test_an_event_with_enough_labels_has_its_shares_measured(tmp_path):
    """Half of the angry posts are labelled sad, so both shares are off by a half."""
    texts = [f"{thing}{n}，气死我了，太可恶了" for thing in THINGS for n in range(6)]
    rows = {"text": texts, "label": ["anger", "sad"] * 30, "event": ["甲"] * 60}
    found = json.loads(run(tmp_path, rows, "--json").stdout)["events"]
    assert found["error"]["value"] == pytest.approx(0.5, abs=0.02)
    assert found["coverage"] == 0


def test_equation_8_is_the_mean_of_a_posts_emoticons(paper):
    texts = ["桌子[怒][怒][心]", "[怒]", "桌子[话筒]", "桌子", "转发微博[泪]"]
    split = Split.of(posts_of(texts), paper.model.reader, seed=0)
    each = paper.model.reader.emoticons.sums(pl.Series([["[怒]"], ["[心]"]]))
    assert split.rows.tolist() == [0]
    assert split.benchmark[0] == pytest.approx((2 * each[0] + each[1]) / 3)


def test_a_fold_loses_all_its_emoticons_and_keeps_its_copies_together(paper):
    texts = [f"{thing}{ending}" for thing in THINGS for ending in ("[淚]", "！😡", "//@甲:[心]")]
    split = Split.of(posts_of(texts), paper.model.reader, seed=0)
    assert np.bincount(split.folds).tolist() == [6] * FOLDS
    assert np.ptp(split.folds.reshape(-1, 3), axis=1).max() == 0
    left = paper.model.probabilities(paper.model.reader.read(split.hiding(0)["text"]))
    assert (left[:, -1] == 1).tolist() == (split.folds == 0).tolist()


def test_hidden_emoticons_are_predicted_from_other_posts_and_never_from_their_own(paper):
    def accuracy(texts):
        split = Split.of(posts_of(texts), paper.model.reader, seed=0)
        return hidden_scores(paper, split, FOLDS, seed=0).accuracy.value

    assert accuracy([f"航班，公司，{thing}[怒]" for thing in THINGS]) == 1
    assert accuracy([f"{a}，{b}[怒]" for a, b in zip(THINGS[:5], THINGS[5:], strict=True)]) == 0


def test_scored_posts_come_back_in_the_order_given(paper):
    posts = posts_of(THINGS).with_columns(time=1_700_000_000_000 - pl.row_index().cast(pl.Int64))
    assert score_posts(paper, posts)["text"].to_list() == THINGS


@pytest.mark.parametrize(("scheme", "classes"), [(0, 3), (1, 4), (2, 4)])
def test_the_command_reads_each_set_of_labels(tmp_path, scheme, classes):
    rows = {"text": list(CLEAR), "label": [names[scheme] for names in CLEAR.values()]}
    report = json.loads(run(tmp_path, rows, "--json").stdout)
    assert report["labels"]["macro_f1"]["value"] == 1
    assert sum(scores["posts"] > 0 for scores in report["labels"]["classes"].values()) == classes
    assert report["hidden_emoticons"] is None


@pytest.mark.parametrize("method", ["adaptive", "prior", "paper", "lexicon"])
def test_every_method_gets_a_whole_text_report(tmp_path, method):
    rows = {"内容": [f"{thing}真可恶[怒]" for thing in THINGS], "答案": [" Anger"] * len(THINGS)}
    shown = run(tmp_path, rows, "--label-column", "答案", "--method", method, name="a.csv").stdout
    for part in (
        f"model {method}",
        "macro-F1",
        "Confusion",
        "Calibration",
        "mixes",
        "2 test posts",
    ):
        assert part in shown


def test_labels_stay_with_their_posts_past_repeats_and_bad_rows(tmp_path):
    rows = {
        "id": ["1", "1", "2", "3"],
        "text": ["今天好开心", "今天好开心", "我好难过", "气死我了"],
        "created_at": [None, None, "never", None],
        "label": ["joy", "joy", "sad", "anger"],
    }
    report = json.loads(run(tmp_path, rows, "--json").stdout)
    assert (report["posts"], report["labels"]["accuracy"]["value"]) == (2, 1)


@pytest.mark.parametrize(
    ("rows", "flags", "message"),
    [
        (
            {"id": ["7"], "text": ["好"], "label": ["glad"]},
            [],
            "post 7 has the unknown label 'glad'",
        ),
        ({"text": ["好", "坏"], "label": ["joy", None]}, [], "has no label"),
        (
            {"text": ["好"], "label": ["joy"]},
            ["--label-column", "answer"],
            "--label-column 'answer'",
        ),
        ({"text": ["好"], "label": ["joy"]}, ["--label-column", "none"], "nothing to measure"),
        ({"text": []}, [], "no posts"),
    ],
)
def test_a_file_that_cannot_be_measured_says_why(tmp_path, rows, flags, message):
    with pytest.raises(InputError, match=message):
        run(tmp_path, rows, *flags)
