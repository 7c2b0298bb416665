import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import polars as pl
import pytest

import weanstream
from tests.samples import FORMATS, save
from weanstream.records import LABELS

SAMPLE = FORMATS / "MediaCrawler_contents_2025.csv"


def test_score_takes_a_text_or_many():
    angry = weanstream.score("太让人愤怒了//@示例甲:今天真高兴")
    assert angry["label"] == "anger"
    assert sum(angry["emotions"].values()) + angry["neutral"] == pytest.approx(1)
    assert [each["label"] for each in weanstream.score(iter(["[淚]", ""]))] == ["sad", "neutral"]
    assert weanstream.score([]) == []


def test_score_keeps_a_series_index():
    scores = weanstream.score(pd.Series(["今天真高兴", None], index=[7, 7]))
    assert list(scores["label"].items()) == [(7, "joy"), (7, "neutral")]


def test_every_kind_of_input_gives_the_same_windows():
    frame = pd.read_csv(SAMPLE)
    expected = weanstream.analyze(SAMPLE, window="1h").windows
    assert expected["posts"].to_list() == [4, 3, 1]
    for posts in ([str(SAMPLE)], frame.to_dict("records"), pl.read_csv(SAMPLE)):
        assert weanstream.analyze(posts, window="1h").windows.equals(expected)


def test_a_pandas_frame_comes_back_row_for_row():
    times = pd.to_datetime(["2024-07-01 21:00", None, "2024-07-01 20:00", "2024-07-01 20:00"])
    frame = pd.DataFrame(
        {
            "id": [2, 3, 1, 1],
            "内容": ["好开心", None, "气死我了", "气死我了"],
            "time": times,
            "label": 0,
        },
        index=list("wxxz"),
    )
    before = frame.copy()

    result = weanstream.analyze(frame, event="暴雨")

    pd.testing.assert_frame_equal(frame, before)
    pd.testing.assert_frame_equal(result.posts[frame.columns], frame)
    assert result.posts["weanstream_label"].tolist() == ["joy", "neutral", "anger", "anger"]
    assert result.posts["remark"].tolist().count("repeated") == 1
    assert result.windows["window_start"].max() == pd.Timestamp("2024-07-01 21:00+08:00")
    assert result.groups.loc[0, list(LABELS)].sum() == pytest.approx(1)


def test_rows_set_aside_raise_a_warning():
    with pytest.warns(UserWarning, match="1 set aside because there is no text"):
        result = weanstream.analyze([{"text": None}, {"text": "好开心"}])
    assert result.posts["label"].to_list() == [None, "joy"]


def test_mistakes_are_named():
    with pytest.raises(weanstream.SettingError, match="method must be"):
        weanstream.score("好", method="bert")
    with pytest.raises(weanstream.InputError, match="index 1"):
        weanstream.score(["好", None])
    with pytest.raises(weanstream.InputError, match="'words'"):
        weanstream.analyze(pd.DataFrame({"words": ["好"]}))


def test_importing_is_light_and_pandas_is_optional():
    code = (
        "import sys, weanstream; assert not {'polars', 'numpy'} & set(sys.modules);"
        "sys.modules['pandas'] = sys.modules['pyarrow'] = None;"
        "assert len(weanstream.analyze([{'text': 'a'}]).windows) == 1"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_worked_example(tmp_path, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs" / "python.md").read_text("utf-8")
    (example,) = (
        code for code in re.findall("```python\n(.*?)```", manual, re.S) if "plot" in code
    )
    save(tmp_path, "weibo-search.csv", (FORMATS / "weibo-search.csv").read_bytes())
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "Agg")
    names = {}
    exec(example, names)
    assert len(names["timeline"]) == 3
    assert (tmp_path / "timeline.png").read_bytes().startswith(b"\x89PNG")
