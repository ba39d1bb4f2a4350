import pytest

import generator
from attribution import compare
from attribution.experiments.settings import DEFAULT_CONDITIONS
from leakreplay.cli.compare_output import compact_lines, results_lines
from tests.attribution.experiments.made_up import hits, made_up


@pytest.fixture(scope="module")
def comparison():
    return compare(generator.generate(n=18), strategies=["greedy", "random", "single-pivot"], erase="drop")


@pytest.mark.parametrize("width", [60, 80, 120, 200])
def test_every_figure_is_shown_within_the_width(comparison, width):
    lines = [line.text for line in results_lines(comparison.results, width)]
    assert max(map(len, lines)) <= width
    means = [word for line in lines if line.startswith("greedy") for word in line.split()[1:] if word != "│"]
    assert len(means) == 15


@pytest.mark.parametrize(("width", "bands"), [(100, 2), (200, 1)])
def test_simulated_and_reexecuted_columns_stay_side_by_side(comparison, width, bands):
    titles = [line.text.split() for line in results_lines(comparison.results, width) if line.role == "title"]
    assert titles == [["simulated", "│", "re-executed"]] * bands


def test_the_compact_table_has_every_condition_and_the_control_in_one_band_of_80():
    rows = {"leave-one-out": f"{hits(10)} {hits(5)} {hits(15)}", "minimize": hits(7), "guard:egress": hits(3)}
    lines = list(
        compact_lines(made_up(rows, conditions=DEFAULT_CONDITIONS, bounds=["leave-one-out"]).results, 80)
    )
    text = "\n".join(line.text for line in lines)
    assert max(len(line.text) for line in lines) <= 80
    titles = [line.text.split() for line in lines if line.role == "title"]
    assert titles == [["repaired", "│", "control"], ["drop,", "adaptive"]]
    assert all(word in text for word in ("persistent", "detected", "†", "(prevention)", "done"))
    assert text.count("n=20") == 8
    named = next(index for index, line in enumerate(lines) if line.text.startswith("leave-one-out †"))
    figures = " ".join(line.text for line in lines[named : named + 2]).split()
    assert [word for word in figures if len(word) == 4 and word[0] == "."][:3] == [".500", ".250", ".750"]


def test_one_condition_fits_in_one_band_too(comparison):
    assert [line.role for line in compact_lines(comparison.results, 80)].count("title") == 1


@pytest.mark.parametrize("name", ["my_package.strategies:erase-the-latest", "z" * 70])
def test_a_long_name_stays_whole_and_keeps_its_mark(leaky, name):
    results = compare([leaky], strategies={name: "oracle"}).results
    lines = [line.text for line in results_lines(results, 80)]
    assert max(map(len, lines)) <= 80
    assert any(line.startswith(f"{name} *") for line in lines)
