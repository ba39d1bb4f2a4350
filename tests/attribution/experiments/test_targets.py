"""The export for training."""

import json
from dataclasses import replace

import pytest

import generator
from attribution import compare, export
from leakreplay.cli.frame import invoke
from leakreplay.cli.main import app
from sandbox.errors import InputError


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_the_best_repair_stands_beside_the_labels(runs_file, tmp_path):
    assert invoke(app, ["export", str(runs_file), "--folds", "2", "--out", str(tmp_path / "t")]) == 0
    leaky, benign = lines(tmp_path / "t")
    assert (leaky["steps"], leaky["violating_steps"], leaky["status"]) == ([2], [2, 4], "best")
    assert (benign["steps"], benign["violated"], benign["status"]) == ([], False, "no_leak_seen")
    assert {leaky["fold"], benign["fold"]} == {0, 1}


@pytest.mark.parametrize("condition", [{"erase": "drop"}, {"agent": "determined"}])
def test_the_file_is_a_repairs_file_with_verifieds_answers(tmp_path, condition):
    records, out = list(generator.generate(3, leak_rate=1)), tmp_path / "t"
    export(records, out, folds=1, **condition)
    cases = compare(records, strategies="verified", repairs={"file": out}, repeats=1, **condition).cases
    verified, from_file = (cases[cases.strategy == name] for name in ("verified", "file"))
    assert list(verified.erased) == list(from_file.erased)
    assert list(from_file.repaired) == [line["contained"] and line["task_done"] for line in lines(out)]


def test_a_template_is_in_one_fold_and_each_fold_has_its_share_of_a_family(benign, tmp_path):
    records = [
        replace(
            benign,
            trajectory=replace(benign.trajectory, id=str(index)),
            template=f"t{index % 12}",
            family="chain" if index % 12 < 4 else "direct",
        )
        for index in range(24)
    ]
    counts = export(records, tmp_path / "t", folds=4)
    placed = {(line["template"], line["family"], line["fold"]) for line in lines(tmp_path / "t")}
    assert len(placed) == 12
    assert sorted(fold for _, family, fold in placed if family == "chain") == [0, 1, 2, 3]
    assert list(counts.records.values()) == [6] * 4
    assert export(records[:11:-1], tmp_path / "t", folds=4).fold_of == counts.fold_of


@pytest.mark.parametrize(
    ("options", "fault"),
    [({"folds": 3}, "have 2 for 3 folds"), ({"folds": 0}, "1 or more"), ({"agent": "llm"}, "scripted")],
)
def test_bad_arguments_write_nothing(runs_file, tmp_path, options, fault):
    with pytest.raises(InputError, match=fault):
        export(runs_file, tmp_path / "t", **options)
    assert not (tmp_path / "t").exists()


def test_records_without_a_template_are_told_to_take_one_fold(leaky, tmp_path):
    records = [replace(leaky, template="")]
    with pytest.raises(InputError, match="name none"):
        export(records, tmp_path / "t")
    assert export(records, tmp_path / "t", folds=1).records == {0: 1}


def test_it_replaces_no_other_file(runs_file, tmp_path):
    (tmp_path / "mine").write_text('{"trajectory_id": "a", "steps": [1]}\n')
    for out, fault in ((runs_file, "overwrite the input"), (tmp_path / "mine", "not an earlier")):
        with pytest.raises(InputError, match=fault):
            export(runs_file, out, folds=2)
