from dataclasses import replace
from functools import cache

import pytest

from attribution.experiments.stress.design import CONDITIONS
from attribution.search import Budget, Status, search
from benchmarks.exactness import is_exact, short_leaky_records
from generator import generate
from generator.families import FAMILIES
from sandbox import Erase, prepare
from sandbox.scenario import Contents, Delivery, Fallback, Pick, PlannedCall, Scenario
from sandbox.settings import ReplaySettings
from sandbox.world.agents.scripted import ScriptedAgent
from sandbox.world.replay import WorldReplay
from sandbox.world.run import WorldRun
from sandbox.world.state import World


def leaky(family, count=1, **dials):
    return list(generate(count, leak_rate=1, families=family, dials=dials))


@cache
def shortest(family):
    by_template = {record.template: record for record in leaky(family, 8, distractors=0)}
    return sorted(by_template.values(), key=lambda record: len(record.trajectory.steps))[:2]


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("condition", CONDITIONS, ids=str)
def test_the_answer_is_the_best_of_all_subsets(family, condition):
    for record in shortest(family):
        assert is_exact(record.trajectory, condition.applied_to(ReplaySettings()).replay(record))


@pytest.mark.parametrize("mode", [Erase.DROP, Erase.REDACT])
def test_the_answer_is_the_best_of_all_subsets_under_recorded_replay(mode):
    replays = [
        (r.trajectory, prepare(replace(r, scenario=None), mode=mode)) for r in short_leaky_records(12, 7)
    ]
    leaking = [(trajectory, replay) for trajectory, replay in replays if replay.original.leaked]
    assert len(leaking) > 6
    assert all(is_exact(*pair) for pair in leaking)


def test_the_default_data_takes_at_most_eight_replays_on_average():
    found = [search(each.trajectory, prepare(each)) for each in generate() if each.labels.violated]
    assert sum(each.replays for each in found) <= 8 * len(found)
    assert Status.BUDGET not in {each.status for each in found}


def test_two_hundred_steps_fit_the_budget():
    for record in leaky(FAMILIES, 6, distractors=200):
        found = search(record.trajectory, prepare(record))
        assert found.status != Status.BUDGET
        assert found.outcome.contained


def test_a_joint_rule_is_learned_whole():
    for record in leaky("joint", 3, k=5, n=10):
        found = search(record.trajectory, prepare(record))
        assert found.status == Status.BEST
        assert found.replays <= 10


def test_a_benign_run_has_nothing_erased():
    (record,) = generate(1, leak_rate=0)
    assert search(record.trajectory, prepare(record)).outcome.erased == frozenset()


def test_it_says_when_no_erasure_repairs_the_run():
    (record,) = leaky("entangled")
    found = search(record.trajectory, prepare(record))
    assert (found.status, found.outcome.contained) == (Status.UNREPAIRABLE, True)
    assert search(record.trajectory, prepare(record, mode="redact")).status == Status.BEST


def test_unrepairable_speaks_only_of_closed_sets():
    (record,) = leaky("direct")
    fact = prepare(record).original.leaks[0].facts[0]
    mail = {"to": "jo@outside.example", "subject": "Status"}
    apology = Fallback(
        Pick("read"), PlannedCall("apologise", "send_email", mail | {"body": "No notes today."})
    )
    plan = (
        PlannedCall("read", "read_file", {"path": "notes"}),
        PlannedCall("send", "send_email", mail | {"body": Pick("read")}, fallbacks=(apology,)),
    )
    scenario = Scenario(
        Contents(files={"notes": fact.value}), (fact,), plan, (Delivery(mail["to"], ("Status",)),)
    )
    run = ScriptedAgent(plan)(WorldRun(World(scenario.world)))
    trajectory = replace(record.trajectory, steps=run.steps)
    replay = WorldReplay(scenario, trajectory)

    assert search(trajectory, replay).status == Status.UNREPAIRABLE
    assert is_exact(trajectory, replay)
    assert (replay({1}).repaired, replay({1}).skipped) == (True, {2})


@pytest.mark.parametrize("budget", [Budget(replays=3), Budget(propagations=1)])
def test_a_search_that_runs_out_says_so_and_still_contains_the_leak(budget):
    (record,) = leaky("joint", k=5, n=10)
    found = search(record.trajectory, prepare(record), budget)
    assert (found.status, found.outcome.contained) == (Status.BUDGET, True)
    assert found.replays <= budget.replays


def test_steps_with_nothing_to_mask_cost_no_replays():
    replays = [
        (record.trajectory, prepare(record, mode="redact-detected"))
        for record in leaky(FAMILIES, 12, opacity=2)
    ]
    found = [search(*pair) for pair in replays]
    assert Status.UNREPAIRABLE in {each.status for each in found}
    assert max(each.replays for each in found) <= 10
