"""What Excel is given."""

import csv

import polars as pl
import pytest
from openpyxl import load_workbook

from weanstream.errors import SettingError
from weanstream.files import spreadsheets
from weanstream.files.spreadsheets import write_csv, write_workbook
from weanstream.files.staging import staged

TEXTS = ["=1+1", "+好", "-好", "@甲 好", " =A1", "\t=A1", "{=A1}", "<r><t>x</t></r>"]
TABLE = pl.DataFrame({"id": "5000000000000001", "=text": TEXTS, "点赞数": "-12", "code": "007"})


def test_a_csv_holds_no_formula_and_keeps_long_ids(tmp_path):
    write_csv(tmp_path / "out.csv", TABLE)
    with (tmp_path / "out.csv").open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["\ufeffid", "'=text", "点赞数", "code"]
    assert rows[0] == ["5000000000000001\t", "'=1+1", "-12", "007\t"]
    assert [row[1] for row in rows] == [f"'{text}" for text in TEXTS[:6]] + TEXTS[6:]


def test_a_workbook_holds_no_formula_and_keeps_long_ids(tmp_path):
    write_workbook(tmp_path / "out.xlsx", {"posts": TABLE})
    sheet = load_workbook(tmp_path / "out.xlsx")["posts"]
    assert [cell.value for cell in sheet[2]] == ["5000000000000001", "=1+1", -12, "007"]
    assert {cell.data_type for cell in sheet["B"]} == {"s"}
    assert [cell.value.strip() for cell in sheet["B"][1:]] == [text.strip() for text in TEXTS]


def test_a_long_table_goes_on_in_further_sheets(tmp_path, monkeypatch):
    monkeypatch.setattr(spreadsheets, "SHEET_ROWS", 3)
    write_workbook(tmp_path / "out.xlsx", {"posts": TABLE})
    book = load_workbook(tmp_path / "out.xlsx")
    assert [(sheet.title, sheet.max_row) for sheet in book] == [
        ("posts", 4),
        ("posts 2", 4),
        ("posts 3", 3),
    ]


def test_a_failed_run_leaves_the_old_file_and_no_other(tmp_path):
    (tmp_path / "out.csv").write_text("old")

    def fail():
        with staged([]) as staging:
            staging.draft(tmp_path / "out.csv").write_text("half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fail()
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out.csv", "old")]


@pytest.mark.parametrize("name", ["in/a.csv", "in/../in/a.csv", "soft.csv", "hard.csv"])
def test_an_input_is_never_overwritten(tmp_path, name):
    (tmp_path / "in").mkdir()
    (source := tmp_path / "in" / "a.csv").write_text("text")
    (tmp_path / "soft.csv").symlink_to(source)
    (tmp_path / "hard.csv").hardlink_to(source)
    with pytest.raises(SettingError, match="is an input"), staged([source.parent]) as staging:
        staging.draft(tmp_path / name)
