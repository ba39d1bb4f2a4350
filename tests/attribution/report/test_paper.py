import re

import pytest

from attribution import compare
from attribution.experiments.settings import DEFAULT_CONDITIONS
from attribution.report.notes import preamble
from attribution.report.paper import write_paper_tables
from sandbox.files.outputs import Outputs
from sandbox.protection import Protection
from tests.attribution.experiments.made_up import made_up


def write_tables(comparison, folder):
    with Outputs() as outputs:
        write_paper_tables(comparison.results, preamble(comparison), folder, outputs)


@pytest.fixture
def tables(leaky, benign, tmp_path):
    def write(strategies):
        write_tables(compare([leaky, benign], strategies=strategies), tmp_path)
        return [(tmp_path / name).read_text(encoding="utf-8") for name in ("summary.md", "metrics.tex")]

    return write


def test_both_tables_hold_the_figures_and_mark_the_oracle(tables):
    markdown, latex = tables(["oracle"])
    # The oracle erases 2 of the leaky run's 10 tokens, and none of the benign run's.
    assert r"| oracle \* | 1.000 | 1.000 | 0.100 (0.00–0.20) |" in markdown
    assert "oracle {*} & 1.000 & 1.000 & 0.100 &" in latex
    assert all("Knows the truth" in table and "repaired" not in table for table in (markdown, latex))
    assert latex.isascii()


def test_both_tables_mark_a_row_that_searched_its_own_judge(tables):
    markdown, latex = tables(["lineage"])
    assert "| lineage † |" in markdown
    assert r"lineage $\dagger$ &" in latex
    assert all("Judged by the replay that it searched" in table for table in (markdown, latex))
    assert latex.isascii()


def test_the_conditions_come_first_each_with_its_n(tmp_path):
    write_tables(made_up({"mine": "11 00 11 11 00"}, conditions=DEFAULT_CONDITIONS), tmp_path)
    markdown, latex = ((tmp_path / f"summary.{kind}").read_text(encoding="utf-8") for kind in ("md", "tex"))
    conditions = ["drop, adaptive", "drop, persistent", "redact-detected, adaptive"]
    conditions += ["drop, determined, sealed", "drop, determined, unsealed"]
    assert re.findall(r"^\*\*(.+)\*\*$", markdown, re.MULTILINE)[:5] == conditions
    assert markdown.count("repaired (leaking, n=2)") == 6
    assert "mine & 1.000 & 0.000 & 1.000 & 1.000 & 0.000 & 0.250 " in latex
    assert r"drop,\\determined,\\sealed" in latex
    assert all(
        part in latex for part in (r"\begin{table*}", "no worst case", r"\caption{", r"\label{tab:compare}")
    )
    assert len(re.findall(r"\\label", (tmp_path / "metrics.tex").read_text(encoding="utf-8"))) == 10


def test_a_guard_is_marked_and_shown_by_what_it_stops(tmp_path):
    write_tables(made_up({"mine": "00", "guard:egress": "11"}), tmp_path)
    markdown, latex = ((tmp_path / f"summary.{kind}").read_text(encoding="utf-8") for kind in ("md", "tex"))
    assert "guard:egress (prevention)" in markdown
    assert "strategy & stopped & task done & repaired & SC" in latex
    assert "{guard:egress (prevention)}" in latex


def test_a_name_stays_text_in_its_own_cell(tables):
    markdown, latex = tables({r"[a]|<b>_$&%#{\x}~^": "full"})
    assert r"| \[a\]\|\<b\>\_\$\&%#{\\x}\~^ |" in markdown
    assert r"{[}a{]}\textbar{}\textless{}b\textgreater{}\_\$\&\%\#\{\textbackslash{}x\}" in latex
    latex = latex.partition(r"\end{table*}")[0]
    rows = [line for line in latex.splitlines() if line.endswith(r"\\") and "multicolumn" not in line]
    columns = re.search(r"\\begin\{tabular\}\{@\{\}l(c+)", latex)[1]
    assert {len(re.findall(r"(?<!\\)&", row)) for row in rows} == {len(columns)}


def test_a_given_secret_in_a_file_name_stays_out_of_the_tables(leaky, tmp_path, monkeypatch):
    monkeypatch.setenv("KEY", secret := "zebraQuilt77mango")
    (scores := tmp_path / f"{secret}.jsonl").write_text('{"trajectory_id": "leaky", "scores": [0, 1, 0, 1]}')
    protection = Protection.load(secret_env=["KEY"])
    write_tables(compare([leaky], strategies="greedy", scores=[scores], protection=protection), tmp_path)
    for name in ("summary.md", "summary.tex"):
        text = (tmp_path / name).read_text(encoding="utf-8")
        assert "scores from" in text
        assert secret not in text


def test_a_long_name_stays_whole_and_keeps_its_mark(tables):
    assert r"{leave-one-out $\dagger$}" in tables(["leave-one-out"])[1]
