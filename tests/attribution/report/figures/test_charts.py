import re
import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import matplotlib
import pytest

import generator
from attribution import compare, stress
from attribution.report.figures import comparison_charts, stress_charts
from attribution.report.figures.canvas import wrap_label


@pytest.fixture(scope="module")
def comparison():
    return compare(generator.generate(n=36), strategies=["greedy", "lineage", "oracle"], repeats=2)


@pytest.fixture(scope="module")
def charts(comparison):
    return comparison_charts(comparison, None)


def words(chart):
    return [text.text for text in ElementTree.fromstring(chart.svg).iter("text")]


def test_ids_are_unique_on_the_page_and_every_reference_finds_one(charts):
    assert [chart.name for chart in charts] == ["results", "seal", "pareto", "disagreement", "families"]
    page = "".join(chart.svg for chart in charts)
    ids = re.findall(r' id="([^"]+)"', page)
    assert len(ids) == len(set(ids))
    assert set() < set(re.findall(r'(?:href="|url\()#([^")]+)', page)) <= set(ids)


def test_all_text_follows_the_theme(charts):
    styles = [
        text.get("style") for chart in charts for text in ElementTree.fromstring(chart.svg).iter("text")
    ]
    assert {re.search(r"fill: var\((--\w+)", style)[1] for style in styles} == {"--ink", "--muted"}


def test_files_are_the_same_bytes_whatever_the_users_settings(comparison, charts, tmp_path):
    comparison_charts(comparison, tmp_path / "a")
    with matplotlib.rc_context({"font.size": 30, "text.usetex": True, "lines.markeredgewidth": 4}):
        assert comparison_charts(comparison, tmp_path / "b") == charts
        assert matplotlib.rcParams["font.size"] == 30
    first, second = (
        {path.name: path.read_bytes() for path in tmp_path.glob(f"{run}/figures/*")} for run in "ab"
    )
    assert len(first) == 10
    assert first == second
    assert not any(b"CreationDate" in file or b"dc:date" in file for file in first.values())


@pytest.mark.parametrize("name", [r"$\frac{a$", "<script>&", "#1b1f24", "=1+1", "_hidden", "策略"])
def test_names_stay_text(leaky, name, tmp_path):
    other = replace(leaky, trajectory=replace(leaky.trajectory, id="other"), family="@two", template=name)
    result = compare([replace(leaky, family="<b>"), other], strategies={name: "full", "none": "none"})
    charts = comparison_charts(result, tmp_path)
    assert [name in words(chart) for chart in charts] == [True] * 4
    assert {"<b>", "@two"} <= set(words(charts[-1]))


def test_with_one_family_and_recorded_replay_the_heatmap_and_repaired_are_left_out(leaky):
    charts = comparison_charts(compare([leaky], strategies=["none", "full"]), None)
    assert [chart.name for chart in charts] == ["results", "pareto", "disagreement"]
    assert {"FCR", "contained", "repaired"} & set(words(charts[0])) == {"FCR", "contained"}


def test_without_labels_nothing_shows_fcr(leaky):
    charts = comparison_charts(compare([replace(leaky, labels=None)], strategies=["greedy"]), None)
    assert [chart.name for chart in charts] == ["results", "disagreement"]
    assert not any("FCR" in words(chart) for chart in charts)


def test_without_a_leak_there_is_nothing_to_draw(benign):
    assert comparison_charts(compare([benign], strategies=["none", "full"]), None) == []


def test_a_stress_test_adds_the_grid_and_the_noise_curve():
    charts = stress_charts(stress(1, families="direct", strategies=["greedy", "full"]), None)
    assert [chart.name for chart in charts] == ["results", "seal", "pareto", "disagreement", "grid", "noise"]


def test_importing_the_package_does_not_load_matplotlib():
    code = "import sys, attribution.report.figures; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_each_drawing_names_its_conditions_since_its_file_has_no_caption(charts):
    feet = {chart.name: " ".join(words(chart)) for chart in charts}
    for name in ("results", "disagreement", "families"):
        assert "One condition: drop, adaptive" in feet[name]
    assert "Left: drop, determined, unsealed Right: drop, determined, sealed" in feet["seal"]
    assert "Worst of 4 conditions. Cost: drop, adaptive" in feet["pareto"]


@pytest.mark.parametrize(
    ("name", "label"),
    [("mine:until_contained", "mine:until_\ncontained"), ("mine:by_the_risk", "mine:by_the_risk")],
)
def test_a_long_label_breaks_between_its_words(name, label):
    assert wrap_label(name) == label
