"""Results by opacity, and the cases of every condition."""

from dataclasses import replace

import pandas as pd
import pytest

import generator
from attribution import compare, stress
from attribution.experiments.stress.design import settings
from leakreplay.cli.compare_output import comparison_lines
from leakreplay.cli.stress_output import stress_lines
from sandbox.errors import InputError


def test_each_level_counts_its_own_records(leaky, tmp_path):
    def at(level, name):
        return replace(leaky, opacity=level, trajectory=replace(leaky.trajectory, id=name))

    def only_plain(run, _):
        return [2, 4] if run.id.startswith("plain") else []

    records = [at(0, "plain"), at(2, "opaque"), at(2, "plain by luck"), at(None, "unstated")]
    result = compare(records, strategies=only_plain, repeats=1, out=tmp_path)
    table = pd.read_csv(tmp_path / "opacity.csv")
    assert table[["opacity", "contained", "contained_n"]].to_numpy().tolist() == [[0, 1, 1], [2, 0.5, 2]]
    assert list(result.opacity.contained) == [1, 0.5]
    assert result.cases.opacity.tolist() == [0, 2, 2, pd.NA]
    assert "opacity 2" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_full_output_has_a_table_by_level_if_there_are_several(tmp_path):
    def shows_levels(lines):
        return any(all(f"opacity {level}" in line.text for level in range(3)) for line in lines)

    options = {"strategies": "full", "erase": "drop"}
    mixed = compare(generator.generate(3, leak_rate=1), **options)
    plain = compare(generator.generate(3, leak_rate=1, dials={"opacity": 0}), **options)
    stressed = stress(6, families="direct", dials={"distractors": 5}, **options)
    assert shows_levels(comparison_lines(mixed, tmp_path, 80, full=True))
    assert shows_levels(stress_lines(stressed, 80, full=True))
    assert not any("opacity 0" in line.text for line in comparison_lines(plain, tmp_path, 80, full=True))


def test_records_that_state_no_level_give_no_rows(leaky):
    assert compare([leaky], strategies="none").opacity.empty


def test_all_cases_give_the_figures_of_every_condition():
    result = compare(generator.generate(3, leak_rate=1), strategies=["lineage", "sinks"], repeats=1)
    key = ["erase", "agent", "sealed", "strategy"]
    figures = (
        result.conditions[["sealed", "repaired"]]
        .reset_index()
        .replace("determined, unsealed", "determined")
        .set_index(key)
    )
    assert result.all_cases.groupby(key).repaired.mean().to_dict() == pytest.approx(
        figures.repaired.to_dict()
    )
    main = result.all_cases.query("erase == 'drop' and agent == 'adaptive'").reset_index(drop=True)
    assert main.equals(result.cases)


def test_shards_keep_all_cases_only_if_asked(tmp_path):
    generator.write(tmp_path / "runs", 2, shard_size=1)
    options = {"strategies": "none", "repeats": 1, "report": False, "out": tmp_path / "out"}
    with pytest.raises(InputError, match="all_cases=True"):
        _ = compare(tmp_path / "runs", **options).all_cases
    assert not (tmp_path / "out/all_cases.csv").exists()
    assert len(compare(tmp_path / "runs", all_cases=True, **options).all_cases) == 2 * 5


def test_stress_holds_a_dial_fixed_and_gives_that_level():
    dials = {"opacity": 2, "distractors": 0}
    result = stress(2, families="direct", strategies="full", erase="drop", dials=dials)
    (row,) = result.rows("opacity")
    assert (row["opacity"], row["stopped"], row["stopped_n"]) == (2, 1, 1)


def test_settings_that_a_fixed_dial_makes_alike_are_run_once():
    labels = [each.label for each in settings(18, "chain", {"hops": 3})]
    assert labels == [f"distractors={count} hops=3" for count in (0, 5, 40, 200)]
