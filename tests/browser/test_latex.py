"""The tables for a paper, compiled by pdflatex and read back."""

import csv
import subprocess

import pytest

from attribution import compare
from attribution.report.paper import write_paper_tables
from sandbox.files.outputs import Outputs
from tests.attribution.experiments.made_up import RECORD, made_up

pytestmark = pytest.mark.browser

# ACL's layout, whose type is the largest and whose column the narrowest of the usual ones.
PAPER = r"""
\documentclass[11pt,twocolumn,a4paper]{article}
\usepackage{booktabs}
\usepackage[margin=2.5cm,columnsep=0.6cm]{geometry}
\begin{document}
See Table~\ref{tab:COMMAND}.
\input{summary}
\input{metrics}
\end{document}
"""
SMALLEST_TYPE = 6.9
"""Seven of TeX's points, in those of a PDF."""


@pytest.fixture
def compiled(pdflatex, open_pdf, tmp_path):
    """Compile a folder's tables, and give the text. Nothing may stick out of its column or page."""

    def compiled(folder, command="compare"):
        (tmp_path / "paper.tex").write_text(PAPER.replace("COMMAND", command))
        words = [
            pdflatex,
            "-halt-on-error",
            "-no-shell-escape",
            "-output-directory",
            tmp_path,
            tmp_path / "paper.tex",
        ]
        for _ in range(2):
            done = subprocess.run(words, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True)
            assert done.returncode == 0, done.stdout.decode(errors="replace")
        log = (tmp_path / "paper.log").read_text(errors="replace")
        assert [line for line in log.splitlines() if "Overfull" in line or "Warning" in line] == []
        with open_pdf(tmp_path / "paper.pdf") as document:
            figures = [each for page in document.pages for each in page.chars if each["text"].isdigit()]
            assert min(each["size"] for each in figures) >= SMALLEST_TYPE
            pages = (page.extract_text(x_tolerance=1.5, use_text_flow=True) for page in document.pages)
            return " ".join(" ".join(pages).split())

    return compiled


def test_the_summary_fits_the_page_and_has_the_figures_of_the_csv_file(compiled, compare_report):
    text = compiled(compare_report.parent)
    assert "See Table 1." in text
    assert "Table 1: What each strategy achieves" in text
    with (compare_report.parent / "conditions.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    for strategy in ("greedy", "lineage", "full"):
        own = [row for row in rows if row["strategy"] == strategy]
        figures = [*(row["repaired"] for row in own), own[0]["sc_leaking"]]
        assert " ".join([strategy, *(f"{float(each):.3f}" for each in figures)]) in text


def test_a_stress_tests_tables_compile(compiled, stress_report):
    assert "Every re-executed metric over all conditions" in compiled(stress_report.parent, "stress")


def test_long_and_odd_names_compile_and_fit(compiled, tmp_path):
    names = [
        "my_package.strategies:erase_the_latest_reads",
        r"[a]|<b>_&%#{\x}~^",
        "*naïve 方法",
        "GPT4O-MINIMAL",
    ]
    comparison = made_up(dict.fromkeys(names, "10 01 11"))
    with Outputs() as outputs:
        write_paper_tables(
            comparison.results, [f"Scores from {'a_long_folder/' * 8}.jsonl."], tmp_path, outputs
        )
    text = compiled(tmp_path)
    assert "65B9" in text
    # The default font draws an underscore as a rule, which is no letter.
    assert "my package.strategies:erase the latest reads" in text.replace("_", " ")
    assert "GPT4O-MINIMAL" in text


@pytest.mark.parametrize("guard", [False, True])
def test_the_tables_of_a_recorded_run_and_of_a_guard_fit(compiled, tmp_path, guard):
    comparison = (
        made_up({"mine": "10", "guard:egress": "11"}) if guard else compare([RECORD], strategies="lineage")
    )
    with Outputs() as outputs:
        write_paper_tables(comparison.results, [], tmp_path, outputs)
    assert "stopped" in compiled(tmp_path)
