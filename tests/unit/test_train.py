"""`weanstream train`, on invented posts."""

import gzip
import json
import re
from itertools import product

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

from weanstream.cli.app import build_app
from weanstream.errors import WeanstreamError
from weanstream.methods.model import Model
from weanstream.records import LABELS
from weanstream.settings import Scoring
from weanstream.training import corpus, distil
from weanstream.training.examples import cross_entropy
from weanstream.training.unlabelled import unlabelled_texts

OPENINGS = ["今天", "这回", "楼下", "我觉得", "刚才", "周末", "家里", "路上", "晚上", "学校里"]
ENDINGS = ["了", "啊", "呢", "吧", "得很"]
INVENTED = {"叭噗": "angry", "咕唧": "happiness", "呤啷": "fear", "哐叽": "none"}
POSTS = [
    {"id": f"{start}{word}{end}", "text": f"{start}，{word}{end}", "label": label}
    for start, (word, label), end in product(OPENINGS, INVENTED.items(), ENDINGS)
]


def write_lines(path, rows):
    path.parent.mkdir(exist_ok=True)
    data = "".join(json.dumps(row) + "\n" for row in rows).encode()
    path.write_bytes(gzip.compress(data) if path.suffix == ".gz" else data)
    return path


def train(*arguments):
    return CliRunner().invoke(build_app(), ["train", *map(str, arguments)], catch_exceptions=False)


def labels(folder, *texts):
    model = Model.load(Scoring(model=folder))
    return [
        LABELS[i] for i in model.probabilities(model.reader.read(pl.Series(texts))).argmax(axis=1)
    ]


@pytest.fixture
def data(tmp_path):
    labelled = tmp_path / "labelled"
    for name in ("smp-usual", "smp-virus"):
        write_lines(labelled / f"{name}-train.jsonl.gz", POSTS[:160])
        write_lines(labelled / f"{name}-dev.jsonl.gz", POSTS[160:])
    write_lines(labelled / "nlpcc2014.jsonl.gz", POSTS[:60])
    return tmp_path


def test_own_posts_teach_new_words_and_keep_the_rest(tmp_path):
    result = train(write_lines(tmp_path / "mine.jsonl", POSTS), "--output", tmp_path / "model")
    before, after = re.search(r"right +(.*)% before, (.*)% after", result.stderr).groups()
    assert float(before) < 60 < 90 < float(after)
    texts = ["真是叭噗", "真是咕唧", "我好难过", "太意外了"]
    assert labels(tmp_path / "model", *texts) == ["anger", "joy", "sad", "surprise"]
    assert Model.load(Scoring(model=tmp_path / "model")).name != Model.load(Scoring()).name


def test_a_few_labels_with_slips_leave_the_model_as_it_was(tmp_path):
    meant = {"气死我了": "anger", "好开心": "joy", "好害怕": "fear"}
    rows = [{"text": a + b, "label": meant[b]} for a, b in product(OPENINGS, meant)]
    for row in rows[::7]:
        row["label"] = "neutral"
    result = train(write_lines(tmp_path / "mine.jsonl", rows), "--output", tmp_path / "model")
    assert "written unchanged" in result.stderr
    assert Model.load(Scoring(model=tmp_path / "model")).name == Model.load(Scoring()).name


def test_a_data_folder_and_a_teachers_labels_rebuild_the_model(data):
    surprised = [0, 0, 0, 0, 0, 0.9, 0.1]
    rows = [
        {"text": f"{a}嘎嘣{b}", "probabilities": surprised} for a, b in product(OPENINGS, ENDINGS)
    ]
    taught = write_lines(data / "taught.jsonl", rows)
    train(data, "--teacher-labels", taught, "--output", data / "model")
    texts = ["叭噗", "嘎嘣", "没有人不难过", "我不生气"]
    assert labels(data / "model", *texts) == ["anger", "surprise", "sad", "neutral"]


def test_the_covid_sets_mix_of_labels_is_not_learnt_as_the_meaning_of_its_words(data):
    for name, word, fearful in (("usual", "", 1), ("virus", "嘎嘣", 4)):
        rows = [
            {"id": "", "text": f"{start}{word}{end}", "label": "fear" if n < fearful else "none"}
            for start, end, n in product(OPENINGS, ENDINGS, range(5))
        ]
        write_lines(data / "labelled" / f"smp-{name}-train.jsonl.gz", rows)
    train(data, "--output", data / "model")
    assert labels(data / "model", "今天嘎嘣了") == ["neutral"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([{"text": "好"}], "no labels"),
        ([{"text": "好", "label": "meh"}], "unknown label 'meh'"),
        (POSTS[:3], "at least 5 posts"),
    ],
)
def test_unusable_posts_are_refused(tmp_path, rows, message):
    with pytest.raises(WeanstreamError, match=message):
        train(write_lines(tmp_path / "mine.jsonl", rows), "--output", tmp_path / "model")


def test_a_missing_file_of_the_data_folder_is_named(data):
    (data / "labelled" / "smp-virus-dev.jsonl.gz").unlink()
    with pytest.raises(WeanstreamError, match="smp-virus-dev"):
        train(data, "--output", data / "model")


def test_a_teachers_labels_must_be_probabilities(data):
    taught = write_lines(data / "taught.jsonl", [{"text": "好", "probabilities": [1] * 7}])
    with pytest.raises(WeanstreamError, match="sum to 1"):
        train(data, "--teacher-labels", taught, "--output", data / "model")


def test_the_teacher_says_what_to_install(data, monkeypatch):
    monkeypatch.setattr(distil, "find_spec", lambda name: None)
    with pytest.raises(WeanstreamError, match=r"weanstream\[teacher\]"):
        train(data, "--teacher", "--teacher-labels", data / "new.jsonl", "--output", data / "model")


def test_held_out_posts_and_events_are_never_trained_on(data):
    kept, held = (set(corpus.nlpcc(data, held_out=side)["id"]) for side in (False, True))
    assert held
    assert kept == {post["id"] for post in POSTS[:60]} - held

    events = pl.Series([f"事件{number}" for number in range(30)])
    for name in corpus.TRAINING_STREAMS:
        rows = [{"event": event, "text": event} for event in events]
        write_lines(data / "streams" / f"{name}.jsonl.gz", rows)
    unseen = set(events.filter(corpus.held_out_events(events)))
    sets = {corpus.COMMENTS: pl.DataFrame({"text": ["评论"]})}
    sets["smp-usual"] = pl.DataFrame({"text": ["前半句，后半句"]})
    texts = set(unlabelled_texts(data, sets))
    assert unseen
    assert texts == set(events) - unseen | {"前半句，", "后半句"}


@pytest.mark.parametrize("target", [[0, 0, 0.7, 0.3, 0, 0, 0], [1, 1, 0, 0, 0, 0, 0]])
def test_the_gradient_matches_the_loss_for_whole_and_partial_labels(target):
    scores, nudge = np.random.default_rng(0).normal(size=(2, 1, len(LABELS)))
    loss, gradient = cross_entropy(scores, np.array([target]))
    nudged, _ = cross_entropy(scores + 1e-6 * nudge, np.array([target]))
    assert (nudged - loss) / 1e-6 == pytest.approx((gradient * nudge).sum(), rel=1e-3)
