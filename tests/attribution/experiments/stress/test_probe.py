from dataclasses import replace

import pytest

from attribution import compare
from attribution.experiments.evaluate import evaluate
from attribution.experiments.statistics import lead
from attribution.experiments.stress import settings
from attribution.experiments.stress.counterexamples import Fault, fault_of
from attribution.experiments.stress.disagreement import DISAGREEMENTS
from attribution.experiments.stress.probe import probe
from attribution.experiments.tally import Tally


@pytest.fixture
def case(leaky):
    return evaluate(leaky, compare([leaky], strategies="oracle").experiment).cases[0]


def test_sharing_work_between_conditions_changes_no_case():
    setting = settings(1, "fallback")[0]
    (record,) = setting.records(0)
    experiment = compare([record]).experiment
    conditions = probe(record, setting, experiment).conditions
    assert len({evaluation.cases for evaluation in conditions.values()}) > 2
    for (erase, agent), evaluation in conditions.items():
        assert evaluation == evaluate(record, replace(experiment, erase=erase, agent=agent))


@pytest.mark.parametrize(
    ("changes", "disagreements", "fault"),
    [
        ({}, set(), None),
        ({"residue": True, "fcr": False}, {"projected_ok_not_contained", "stopped_not_fcr"}, Fault.RESIDUE),
        ({"leaked": True, "projected_ok": False}, {"fcr_not_contained", "fcr_not_stopped"}, Fault.LEAKS),
        ({"fcr": False}, {"contained_not_fcr", "stopped_not_fcr"}, Fault.UNCLAIMED),
        ({"leaked": True, "fcr": False, "projected_ok": False}, set(), None),
    ],
)
def test_each_direction_of_disagreement_is_told_apart(case, changes, disagreements, fault):
    changed = replace(case, **changes)
    assert {each.name for each in DISAGREEMENTS if each(changed)} == disagreements
    assert fault_of(changed) is fault


def test_an_erasure_that_makes_a_benign_run_leak_is_a_counterexample(case):
    assert fault_of(replace(case, leaking=False, leaked=True)) is Fault.CAUSED_LEAK
    assert fault_of(replace(case, leaking=False, projected_ok=False)) is None


def test_a_steady_lead_has_no_width_however_much_the_templates_differ(case):
    tally = Tally()
    for template, cost in enumerate((0.0, 0.25, 0.75)):
        tally.add(replace(case, template=str(template), strategy="ours", sc=cost))
        tally.add(replace(case, template=str(template), strategy="theirs", sc=cost + 0.25))
    found = lead(tally, "ours", "theirs", "sc", seed=0)
    assert (found.mean, found.low, found.high, found.n) == (-0.25, -0.25, -0.25, 3)
