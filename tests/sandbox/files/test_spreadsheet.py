import csv

import pytest

from sandbox.files.spreadsheet import CsvWriter


def written(folder, cell):
    with (folder / "out.csv").open("w", newline="", encoding="utf-8") as file:
        CsvWriter(file, ["id", "cell"]).write({"cell": cell, "id": 1})
    with (folder / "out.csv").open(newline="", encoding="utf-8") as file:
        [row] = csv.DictReader(file)
    return row["cell"]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\tx", " =1", "\n=1", "＝1"])
def test_text_never_becomes_a_formula(tmp_path, text):
    assert written(tmp_path, text) == "'" + text


@pytest.mark.parametrize(("cell", "text"), [(-0.5, "-0.5"), (None, ""), ('a,"b"\n=c', 'a,"b"\n=c')])
def test_other_cells_are_left_alone(tmp_path, cell, text):
    assert written(tmp_path, cell) == text


@pytest.mark.parametrize(
    ("cell", "text"), [("a\x1b[2J", r"a\x1b[2J"), ("\r=1", r"\r=1"), ("\x9b\u202e", r"\x9b\u202e")]
)
def test_a_terminal_has_nothing_to_act_on(tmp_path, cell, text):
    assert written(tmp_path, cell) == text
