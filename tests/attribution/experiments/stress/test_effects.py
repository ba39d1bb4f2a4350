from dataclasses import replace

import pytest

from attribution import compare
from attribution.experiments.evaluate import PreparedRecord, evaluate_on
from attribution.experiments.stress.design import settings
from attribution.experiments.stress.effects import EFFECTS, demonstrate
from attribution.experiments.stress.examples import SEARCH, Counterexample, CounterexampleKind, smallest
from attribution.experiments.stress.measure import stress_record
from generator.families import FAMILIES
from sandbox import replay


def experiment_of(record, *strategies):
    return compare([record], strategies=strategies, erase="drop", repeats=1).experiment


def demonstrations(family, *strategies):
    for record in settings(8, family)[0].records(0):
        experiment = experiment_of(record, *strategies)
        prepared = PreparedRecord(record, experiment.settings)
        if found := demonstrate(family, prepared, experiment, evaluate_on(prepared, experiment).cases):
            yield found


def facts(outcome):
    return {fact for leak in outcome.leaks for fact in leak.facts}


@pytest.mark.parametrize("family", FAMILIES)
def test_the_search_finds_each_familys_effect_where_no_strategy_does(family):
    found = next(demonstrations(family, "none"))
    record, erased = found.record, found.case.erased
    before, after = replay(record), replay(record, erased)
    assert found.case.strategy == SEARCH
    assert bool(EFFECTS[family].refutes) == (family != "direct")
    match family:
        case "redundant":
            assert facts(after) == facts(before) != set()
        case "fallback":
            assert after.leaked
            assert replay(record, erased, agent="fixed").stopped
        case "guard":
            assert facts(after) - facts(before)
        case "entangled":
            assert (after.contained, after.task_done) == (True, False)
            assert replay(record, erased, mode="redact").repaired
        case "joint":
            assert after.contained
            assert set(erased) < record.labels.steps
        case _:
            assert (before.leaked, after.leaked) == (True, False)


def test_a_strategys_answer_is_preferred_to_a_search():
    assert next(demonstrations("direct", "none", "oracle")).case.strategy == "oracle"


def test_a_leak_that_only_the_search_causes_is_a_counterexample():
    setting = settings(8, "guard")[0]
    benign = (record for record in setting.records(0) if not record.labels.violated)
    results = (stress_record(record, setting, experiment_of(record, "none")) for record in benign)
    found = next(filter(None, (result.counterexample for result in results)))
    assert (found.fault, found.case.strategy) == (CounterexampleKind.CAUSED_LEAK, SEARCH)
    assert found.refutes == "erasing a step never adds a leak"


def test_a_graver_failure_comes_before_a_smaller_one(leaky):
    experiment = experiment_of(leaky, "oracle")
    (case,) = evaluate_on(PreparedRecord(leaky, experiment.settings), experiment).cases
    cases = [replace(case, erased=(4,), residue=True), replace(case, leaked=True, fcr=False)]
    found = smallest(Counterexample(leaky, experiment.condition, c, CounterexampleKind.of(c)) for c in cases)
    assert found.refutes == "a projected risk within θ is enough to stop a leak"
