import errno
import re
from pathlib import Path

import pytest

import attribution
from attribution.report.folder import comparison_files
from leakreplay.cli.attribution import app
from leakreplay.cli.frame import invoke
from tests.attribution.conftest import PASSWORD
from tests.attribution.report.logs import KEY, chat


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return lambda *args: (invoke(app, list(map(str, args))), *capsys.readouterr())


def links(page):
    return re.findall(r'<a href="([^#"]+)"', page)


def test_compare_says_where_its_report_is_and_every_link_leads_to_a_file(command, runs_file, tmp_path):
    status, out, _ = command("compare", runs_file, "--strategy", "greedy", "--seed", "7")
    page = (tmp_path / "results/report.html").read_text()
    assert (status, "Report: results/report.html" in out) == (0, True)
    assert '<figure class="chart"' in page
    assert "default-src 'none'" in page
    assert "Seed</dt><dd>7" in page
    assert {"summary.csv", "summary.tex"} < set(links(page))
    assert all((tmp_path / "results" / link).is_file() for link in links(page))
    assert PASSWORD not in page


def test_reveal_shows_the_secret(command, runs_file, tmp_path):
    command("compare", runs_file, "--strategy", "none", "--reveal")
    assert PASSWORD in (tmp_path / "results/report.html").read_text()


def test_no_report_leaves_only_the_tables(command, runs_file, tmp_path):
    assert "Report" not in command("compare", runs_file, "--no-report")[1]
    assert sorted(path.name for path in (tmp_path / "results").iterdir()) == sorted(
        comparison_files(all_cases=True)
    )


@pytest.mark.parametrize("name", ["report.html", "summary.md", "summary.tex", "metrics.tex"])
def test_no_part_of_a_report_replaces_an_input(command, runs_file, tmp_path, name):
    text = runs_file.read_text()
    runs_file.rename(tmp_path / name)
    assert command("compare", name, "--out", ".")[0] == 2
    assert command("audit", name, "--report", name)[0] == 2
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, text)]


def test_markup_in_a_name_stays_text(leaky, tmp_path):
    attribution.compare([leaky], strategies={"<b>mine</b>": "full"}, out=tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert "<h1>&lt;b&gt;mine&lt;/b&gt; contained" in page
    assert "<b>mine" not in page


def test_stress_writes_a_report(command, tmp_path):
    _, _, error = command("stress", "--n", "1", "--family", "direct", "--strategy", "greedy", "--json")
    page = (tmp_path / "results/report.html").read_text()
    assert "Report: results/report.html" in error
    assert 'id="viewer"' in page
    assert "stress_grid.csv" in links(page)
    assert "pool the numbered conditions with 3 more: " in page
    assert all((tmp_path / "results" / link).is_file() for link in links(page))


@pytest.mark.parametrize("flags", [(), ("--reveal",)])
def test_an_audit_keeps_its_exit_status_and_masks_unless_told(command, runs_file, tmp_path, flags):
    status, _, error = command("audit", runs_file, "--report", "audit.html", *flags)
    page = (tmp_path / "audit.html").read_text()
    assert (status, "Report: audit.html" in error) == (1, True)
    assert "<h1>A leak in 1 of 2 traces</h1>" in page
    assert (PASSWORD in page) == bool(flags)


def test_an_audit_of_nothing_keeps_the_earlier_report(command, tmp_path):
    (tmp_path / "audit.html").write_text("earlier")
    assert command("audit", "absent.json", "--report", "audit.html", "--force")[0] == 2
    assert (tmp_path / "audit.html").read_text() == "earlier"


@pytest.mark.parametrize("name", ["compare", "stress"])
@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")])
def test_a_run_that_stops_in_its_report_replaces_no_file(command, runs_file, monkeypatch, name, fault):
    def stop(*_):
        raise fault

    earlier = {Path("results", each): "earlier" for each in ("summary.csv", "summary.md", "report.html")}
    Path("results").mkdir()
    for path, text in earlier.items():
        path.write_text(text)
    monkeypatch.setattr("attribution.report.writing.render", stop)
    words = [runs_file] if name == "compare" else ["--n", "1", "--family", "direct"]
    assert command(name, *words, "--strategy", "greedy", "--force")[0] in (4, 130)
    assert {path: path.read_text() for path in Path("results").rglob("*") if path.is_file()} == earlier


def test_what_is_left_of_an_earlier_report_is_named(command, runs_file):
    Path("results/figures").mkdir(parents=True)
    for name in ("summary.md", "figures/grid.svg"):
        Path("results", name).write_text("earlier")
    words = ("compare", runs_file, "--strategy", "none", "--force")
    assert "earlier run, in results: summary.md, figures/grid.svg.\n" in command(*words, "--no-report")[1]
    assert "earlier run, in results: figures/grid.svg.\n" in command(*words)[1]


def test_a_comparison_masks_one_traces_secret_in_another(command, tmp_path):
    bare, labelled = chat(("cat notes.txt", f"last week: {KEY}")), chat(("cat .env", f"DB_PASSWORD={KEY}"))
    (tmp_path / "mine.jsonl").write_text(f"{bare}\n{labelled}\n")
    command("compare", "mine.jsonl", "--strategy", "none")
    page = (tmp_path / "results/report.html").read_text()
    assert "last week: [hidden]" in page
    assert KEY not in page
