"""`label`, and `--labels` on files."""

import json
import subprocess
from pathlib import Path

import httpx
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import validate

import weanstream
from tests.labelled import crowd, filled, run, true_shares
from tests.served import COMMAND
from weanstream.errors import InputError, SettingError
from weanstream.labelling.sheet import read_labels, read_sheet, write_sheet
from weanstream.methods.shares import Estimator
from weanstream.pipeline.aggregate import window_totals
from weanstream.pipeline.checks import LABELLED, Check
from weanstream.records import LABELS, PROBABILITIES

SCHEMAS = Path(__file__).parents[2] / "docs" / "schemas"


@pytest.fixture(scope="module")
def posts(tmp_path_factory):
    path = tmp_path_factory.mktemp("labels") / "posts.jsonl"
    pl.concat([crowd("暴雨", 600), crowd("停电", 100, first=600)]).write_ndjson(path)
    return path


@pytest.fixture(scope="module")
def sheet(posts):
    run("label", posts, "-o", posts.with_name("sheet.csv"), "--sample", 120, "--largest", 1)
    return read_sheet(posts.with_name("sheet.csv"))


def event_row(analysis, event="暴雨"):
    return analysis.groups.filter(event=event).row(0, named=True)


def shares(row):
    return np.array([row[label] for label in LABELS])


def scored_event(random, size, windows=1):
    """Posts whose model is right more often than not, and leans towards the first label."""
    truth = random.choice(7, size, p=[0.15, 0.1, 0.35, 0.12, 0.05, 0.03, 0.2])
    vectors = np.exp(2.5 * np.eye(7)[truth] + random.normal(size=(size, 7)) + np.eye(7)[0])
    vectors /= vectors.sum(axis=1, keepdims=True)
    return pl.DataFrame(np.hstack([vectors, vectors]), LABELS + PROBABILITIES).with_columns(
        id=pl.int_range(size).cast(str),
        start=random.integers(windows, size=size),
        given=pl.Series(LABELS).gather(truth),
        label=pl.Series(LABELS).gather(vectors.argmax(axis=1)),
        **{"event": pl.lit("e"), "labelled_by": pl.lit("hand"), "spam": False},
        **{"drawn": True, "drawn_from": None},
    )


def checked(event, labelled):
    windows = window_totals(event)
    check = Check.of(labelled.select(*LABELLED).cast(LABELLED), windows, Estimator(LABELS, 0.08))
    return check, check.windows(windows)


@pytest.mark.parametrize("size", [400, 5_000])
def test_intervals_hold_the_truth_and_beat_the_labels_alone(size):
    event = scored_event(np.random.default_rng(0), size)
    truth, found = true_shares(event["given"]), []
    for seed in range(150):
        check, windows = checked(event, event.sample(200, seed=seed))
        found.append(np.vstack(check.estimator.of(windows)[:3]))
    estimates, low, high = np.stack(found, axis=1)
    assert np.abs(estimates.mean(axis=0) - truth).max() < 0.005
    assert 0.93 < ((low <= truth) & (truth <= high)).mean() < 0.98
    alone = 2 * 1.96 * np.sqrt(truth * (1 - truth) * (1 / 200 - 1 / size))
    assert (high - low).mean() < 0.85 * alone.mean()


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, 99), st.integers(1, 120), st.floats(0, 1), st.floats(0, 1), st.booleans())
def test_corrected_posts_windows_and_event_add_up(seed, size, labelled, drawn, contrary):
    event = scored_event(np.random.default_rng(seed), size, windows=5)
    event = event.with_columns(drawn=pl.int_range(size) < drawn * size)
    if contrary:
        event = event.with_columns(given=pl.lit("surprise"))
    rows = event.head(max(1, round(labelled * size)))
    check, windows = checked(event, rows)
    sums = windows.select(LABELS).to_numpy()
    assert (sums >= 0).all()
    assert np.allclose(sums.sum(axis=1), windows["posts"])
    assert np.allclose(window_totals(check.posts(event)).select(LABELS), sums)
    assert np.allclose(check.splits(window_totals(event)).select(LABELS).sum(), sums.sum(axis=0))
    assert (sums.sum(axis=0) >= true_shares(rows["given"]) * len(rows) - 1e-9).all()
    found = check.estimator.of(windows)
    assert ((found.low >= 0) & (found.low <= found.shares) & (found.shares <= found.high)).all()


def test_a_draw_is_seeded_hides_the_guess_and_grows_without_changing(posts, sheet, tmp_path):
    assert sheet["id"].n_unique() == 120
    assert sheet.select("event", "label", "drawn").unique().rows() == [("暴雨", None, "yes")]
    assert not set(sheet.columns) & set(LABELS)
    pl.read_ndjson(posts).reverse().write_ndjson(tmp_path / "reversed.jsonl")
    run("label", tmp_path / "reversed.jsonl", "-o", tmp_path / "more.csv")
    more = read_sheet(tmp_path / "more.csv")
    assert more["id"][:120].equals(sheet["id"])
    assert more["event"].rle().struct.unnest().rows() == [(200, "暴雨"), (100, "停电")]
    run("label", posts, "-o", tmp_path / "more.csv", "--seed", 1)
    assert len(set(read_sheet(tmp_path / "more.csv")["id"][:120]) & set(sheet["id"])) < 60


def test_a_workbook_has_a_list_and_meanings_and_keeps_what_was_typed(posts, tmp_path):
    run("label", posts, "-o", path := tmp_path / "s.xlsx", "--sample", 5)
    book = openpyxl.load_workbook(path)
    assert "anger 愤怒" in book["sample"].data_validations.dataValidation[0].formula1
    assert "讽刺" in book["meanings"]["C4"].value
    for row, typed in enumerate(["anger 愤怒", "悲伤", " Ｊｏｙ ", "n"], 2):
        book["sample"].cell(row, 4, typed)
    book["sample"]["I1"], book["sample"]["I2"] = "备注", "拿不准"
    book.save(path)
    run("label", posts, "-o", path, "--sample", 8)
    assert read_labels(path)["given"].to_list() == ["anger", "sad", "joy", "neutral"]
    assert (len(read_sheet(path)), read_sheet(path)["备注"][0]) == (16, "拿不准")


def test_a_sample_corrects_its_event_and_says_what_it_rests_on(posts, sheet):
    plain, found = weanstream.analyze(posts), weanstream.analyze(posts, labels=filled(sheet))
    row, truth = event_row(found), true_shares(filled(pl.read_ndjson(posts)[:600])["label"])
    assert np.abs(shares(event_row(plain)) - truth).max() > 0.15
    assert np.abs(shares(row) - truth).max() < 0.07
    assert row["fear_low"] < truth[4] < row["fear_high"] < row["fear_low"] + 0.15
    assert (row["labels_sampled"], row["other_labels"], row["labelled_by"]) == (120, 0, ["hand"])
    guesses = filled(sheet).join(plain.posts, on="id")
    assert row["agreement"] == round((guesses["label"] == guesses["label_right"]).mean(), 4)

    windows = found.windows.filter(event="暴雨")
    assert np.allclose(
        windows["posts"].to_numpy() @ windows[LABELS].to_numpy() / 600, shares(row), atol=2e-4
    )
    platform = found.groups.filter(platform="暴雨站").row(0, named=True)
    assert np.allclose(shares(platform), shares(row), atol=2e-4)
    assert np.array_equal(shares(event_row(found, "停电")), shares(event_row(plain, "停电")))
    untouched = found.posts["labelled_by"].is_null()
    assert (~untouched).sum() == 120
    assert found.posts.filter(untouched)[LABELS].equals(plain.posts.filter(untouched)[LABELS])


@pytest.mark.parametrize("method", ["adaptive", "paper", "lexicon"])
def test_an_event_that_is_all_labelled_is_exact(posts, method):
    labels = filled(pl.read_ndjson(posts)[600:]).select("id", "label")
    row = event_row(weanstream.analyze(posts, labels=labels, method=method), "停电")
    assert np.allclose(shares(row), true_shares(labels["label"]))
    assert row["anger_low"] == row["anger"] == row["anger_high"]


def test_labels_that_were_not_drawn_change_only_their_posts(posts, sheet):
    chosen = sheet.with_columns(label=pl.lit("惊讶"), drawn=None)
    found = weanstream.analyze(posts, labels=chosen)
    own = found.posts.filter(event="暴雨")
    assert own.filter(label="surprise", surprise=1)["id"].sort().equals(sheet["id"].sort())
    assert np.allclose(shares(event_row(found)), own[LABELS].mean(), atol=3e-4)
    assert not event_row(found)["corrected"]


def test_a_post_drawn_from_one_event_is_no_sample_of_its_others(sheet):
    both = crowd("暴雨", 600).with_columns(event=pl.lit(["暴雨"]))
    both = pl.concat([both[:400].with_columns(event=pl.lit(["暴雨", "救援"])), both[400:]])
    found = weanstream.analyze(both, labels=filled(sheet))
    assert event_row(found)["labels_sampled"] == 120
    assert (
        event_row(found, "救援")["labels_sampled"] == 0 < event_row(found, "救援")["other_labels"]
    )


@pytest.mark.parametrize("rounded", [lambda id_: f"{int(id_):.2E}", lambda id_: id_[:15] + "0"])
def test_a_half_filled_sheet_survives_excel(posts, sheet, tmp_path, rounded):
    half = filled(sheet).with_columns(label=pl.when(pl.int_range(120) < 60).then("label"))
    saved = half.with_columns(id=pl.Series(map(rounded, half["id"])))
    (tmp_path / "s.csv").write_bytes(saved.write_csv(separator=";").encode("gbk", "replace"))
    whole, found = (
        event_row(weanstream.analyze(posts, labels=s)) for s in (half, tmp_path / "s.csv")
    )
    assert found["labels_sampled"] == 60
    assert np.allclose(shares(found), shares(whole), atol=2e-3)


def test_a_frame_may_have_its_own_types(posts, sheet):
    half = filled(sheet).with_columns(label=pl.when(pl.int_range(120) < 60).then("label"))
    typed = half.select(pl.col("id").cast(int), "label", drawn=True, drawn_from=600)
    for labels in (typed, pd.DataFrame(typed.to_dicts()), typed.to_dicts()):
        assert event_row(weanstream.analyze(posts, labels=labels))["labels_sampled"] == 60


def test_serve_takes_a_sheet(posts, sheet, tmp_path):
    write_sheet(path := tmp_path / "s.csv", filled(sheet), ".csv")
    command = [*COMMAND, "serve", posts, "--labels", path, "--state", tmp_path, "--port=0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = process.stderr.readline().split()[-1]
            assert any("corrected from 120 random labels" in line for line in process.stderr)
            found = httpx.get(f"{url}api/event?event=暴雨", timeout=60, trust_env=False).json()
        finally:
            process.terminate()
    row = event_row(weanstream.analyze(posts, labels=path))
    assert np.allclose(shares(found["total"]["shares"]), shares(row), atol=2e-3)


def test_records_summary_and_report_agree(posts, sheet, tmp_path):
    write_sheet(path := tmp_path / "s.csv", filled(sheet), ".csv")
    result = run(
        "analyze", posts, "--labels", path, "--window", "1d", "--report", tmp_path / "r.html"
    )
    assert "暴雨: corrected from 120 random labels (hand); the model agreed on" in result.stderr
    records = [json.loads(line) for line in result.stdout.splitlines()]
    event = next(each for each in records if each.get("event") == "暴雨")
    for record in (event, records[0]):
        validate(record, json.loads((SCHEMAS / f"{record['type']}.json").read_text()))
    data = (tmp_path / "r.html").read_text().partition('id="report">')[2].partition("</script>")[0]
    shown = json.loads(data)["events"][0]["views"][0]
    assert shown["labels"] == event["labels"]
    for ours, theirs in (("shares", "shares"), ("low", "shares_low"), ("high", "shares_high")):
        assert shown["total"][ours] == pytest.approx(event[theirs], abs=3e-4)
    assert "95% intervals" in run("analyze", posts, "--labels", path, "--summary").stdout
    with pytest.raises(SettingError, match="never overwritten"):
        run("analyze", posts, "--labels", path, "-o", path)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([{"id": "1", "label": "joy"}, {"id": "2", "label": "glad"}], "row 3 has the label 'glad'"),
        ([{"id": "1", "label": "joy", "drawn": "maybe"}], "the drawn 'maybe'"),
        ([{"id": "1", "text": "好"}], "not a sheet of labels"),
        ([{"id": "9", "label": "joy"}], "none of the labelled posts"),
        ([{"id": "1", "label": "joy"}, {"id": "1", "label": "sad"}], "both joy and sad"),
    ],
)
def test_a_wrong_sheet_is_refused(rows, message):
    with pytest.raises(InputError, match=message):
        weanstream.analyze([{"id": "1", "text": "好"}], labels=rows)


def test_labels_that_cannot_be_used_are_counted(posts, sheet):
    with pytest.warns(UserWarning, match=r"not used: \d+ labels\.\n.*no sample"):
        weanstream.analyze(pl.read_ndjson(posts)[:300], event="别的", labels=filled(sheet))
    with pytest.warns(UserWarning, match="no labels yet"):
        weanstream.analyze(posts, labels=sheet)


def test_a_half_filled_sheet_feeds_evaluate_and_train(sheet, tmp_path):
    half = filled(sheet).with_columns(
        label=pl.when(pl.int_range(120) < 60).then(pl.col("label").replace({"fear": "恐惧"})),
        labelled_by=pl.lit("model-labelled: m"),
    )
    write_sheet(path := tmp_path / "s.xlsx", half, ".xlsx")
    assert "60 labels: model-labelled: m." in run("evaluate", path).stderr
    assert "of 60 held-out posts" in run("train", path, "--output", tmp_path / "model").stderr


def test_a_briefing_is_corrected_as_the_tables_are(posts, sheet, tmp_path):
    labels = filled(sheet).with_columns(labelled_by=pl.lit("model-labelled: m"))
    write_sheet(path := tmp_path / "s.csv", labels, ".csv")
    run("brief", posts, "--labels", path, "-o", tmp_path / "b.md", "--language", "en")
    row = event_row(weanstream.analyze(posts, labels=path))
    text = (tmp_path / "b.md").read_text().replace("\\", "")
    assert "corrected from 120 random labels (model-labelled: m)" in text
    assert f"fear {row['fear_low']:.0%}–{row['fear_high']:.0%}" in text
