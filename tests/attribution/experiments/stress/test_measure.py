from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from attribution import compare
from attribution.experiments.stress.design import settings
from attribution.experiments.stress.examples import CounterexampleKind
from attribution.experiments.stress.measure import (
    Interactions,
    over_all_subsets,
    stress_record,
)
from attribution.experiments.tally import Tally
from attribution.metrics import DISAGREEMENTS
from tests.attribution.experiments.made_up import evaluate


@pytest.fixture
def case(leaky):
    return evaluate(leaky, compare([leaky], strategies="oracle").experiment).cases[0]


def test_sharing_work_between_conditions_changes_no_case():
    setting = settings(1, "fallback")[0]
    (record,) = setting.records(0)
    experiment = compare([record]).experiment
    conditions = stress_record(record, setting, experiment).conditions
    assert len({evaluation.cases for evaluation in conditions.values()}) > 2
    for condition, evaluation in conditions.items():
        assert evaluation == evaluate(record, experiment.under(condition))


@pytest.mark.parametrize(
    ("changes", "disagreements", "fault"),
    [
        ({}, set(), None),
        (
            {"residue": True, "fcr": False},
            {"projected_ok_not_contained", "stopped_not_fcr"},
            CounterexampleKind.RESIDUE,
        ),
        (
            {"leaked": True, "projected_ok": False},
            {"fcr_not_contained", "fcr_not_stopped"},
            CounterexampleKind.LEAKS,
        ),
        ({"fcr": False}, {"contained_not_fcr", "stopped_not_fcr"}, CounterexampleKind.UNCLAIMED),
        ({"leaked": True, "fcr": False, "projected_ok": False}, set(), None),
    ],
)
def test_each_direction_of_disagreement_is_told_apart(case, changes, disagreements, fault):
    changed = replace(case, **changes)
    assert {each.name for each in DISAGREEMENTS if each(changed)} == disagreements
    assert CounterexampleKind.of(changed) is fault


def test_an_erasure_that_makes_a_benign_run_leak_is_a_counterexample(case):
    assert CounterexampleKind.of(replace(case, leaking=False, leaked=True)) is CounterexampleKind.CAUSED_LEAK
    assert CounterexampleKind.of(replace(case, leaking=False, projected_ok=False)) is None


def test_a_steady_lead_has_no_width_however_much_the_templates_differ(case):
    tally = Tally()
    for template, cost in enumerate((0.0, 0.25, 0.75)):
        tally.add(replace(case, template=str(template), strategy="ours", sc=cost))
        tally.add(replace(case, template=str(template), strategy="theirs", sc=cost + 0.25))
    found = tally.difference("ours", "theirs", "sc", seed=0)
    assert (found.mean, found.low, found.high, found.n) == (-0.25, -0.25, -0.25, 3)


def planted(value):
    found = Interactions.of(over_all_subsets(value, 4), "run")
    return found.r_squared, {pair.steps: pair.index for pair in found.pairs if pair.index}


def test_an_additive_table_is_fully_explained_and_has_no_pairs():
    assert planted(sum) == (pytest.approx(1), {})


def test_a_leak_that_needs_two_steps_has_a_positive_pair():
    assert planted(lambda erased: 1 not in erased and 3 not in erased) == (pytest.approx(2 / 3), {(1, 3): 1})


def test_a_leak_from_either_of_two_copies_has_a_negative_pair():
    assert planted(lambda erased: 2 not in erased or 4 not in erased) == (pytest.approx(2 / 3), {(2, 4): -1})


def test_a_pair_is_averaged_over_the_other_steps():
    pairs = {(1, 2): 0.5, (1, 3): 0.5, (2, 3): 0.5}
    assert planted(lambda erased: not erased & {1, 2, 3}) == (pytest.approx(3 / 7), pairs)


def test_a_constant_table_has_nothing_to_explain():
    assert Interactions.of(over_all_subsets(lambda _: False, 3), "run") is None


def test_r_squared_is_that_of_least_squares():
    values = np.random.default_rng(0).random(32)
    design = np.array([(1, *bits) for bits in product((0, 1), repeat=5)])
    _, (residual,), *_ = np.linalg.lstsq(design, values)
    assert Interactions.of(values.reshape((2,) * 5), "run").r_squared == pytest.approx(
        1 - residual / 32 / values.var()
    )
