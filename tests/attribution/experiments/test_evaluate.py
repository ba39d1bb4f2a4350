import gc
from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import combinations
from random import Random
from types import FunctionType, ModuleType

import pytest

import generator
from attribution import compare
from attribution.evidence import CountedReplay, Visible
from attribution.experiments.evaluate import PreparedRecord
from attribution.experiments.settings import CONTROL, DEFAULT_CONDITIONS, STANDARD_CONDITIONS
from attribution.scores import Limits, Scores
from attribution.strategies import STRATEGIES, Repeat, Selection, Strategy
from sandbox import prepare
from sandbox.outcome import Erasure
from sandbox.record import Labels, Record
from sandbox.recorded import DETECTORS, RecordedReplay, TraceAnalysis
from sandbox.scenario import Scenario
from sandbox.settings import ReplaySettings


def spy(monkeypatch, owner, method):
    calls, real = [], getattr(owner, method)

    def counted(self, first, *more, **rest):
        calls.append(first)
        return real(self, first, *more, **rest)

    monkeypatch.setattr(owner, method, counted)
    return calls


def test_a_trajectory_is_analysed_once_and_only_an_edited_one_again(leaky, monkeypatch):
    analysed = spy(monkeypatch, TraceAnalysis, "__init__")
    compare([leaky])
    original, *edited = (trajectory.steps for trajectory in analysed)
    assert original == leaky.trajectory.steps
    assert edited, "`repair` audits what it wrote"
    assert original not in edited


def test_the_detectors_read_each_result_of_a_record_once(leaky):
    read = Counter()

    def counting(passage):
        read[passage.text] += not passage.is_arguments
        return []

    compare([leaky], detectors=[*DETECTORS, counting])
    assert {read[step.observation] for step in leaky.trajectory.steps} == {1}


def test_strategies_that_share_a_replay_run_each_set_once(leaky, monkeypatch):
    replays = spy(monkeypatch, RecordedReplay, "__call__")
    sharing = [name for name, strategy in STRATEGIES.items() if not strategy.has_own_replay]
    cases = compare([leaky], strategies=sharing).cases
    assert len(replays) == len(set(replays))
    assert {Erasure(frozenset(steps)) for steps in cases.erased if steps} <= set(replays)


def test_a_generated_record_is_not_analysed_unless_something_asks(monkeypatch):
    records, analyses = list(generator.generate(n=2)), spy(monkeypatch, TraceAnalysis, "__init__")
    compare(
        records, strategies="greedy", estimator=lambda trajectory: [0.5] * len(trajectory.steps), erase="drop"
    )
    assert not analyses


def test_a_strategy_that_ignores_scores_and_seed_is_asked_once(leaky, monkeypatch):
    answers = iter([Selection(frozenset({2}), replays=4, status="best")])
    monkeypatch.setitem(STRATEGIES, "search", Strategy.of(lambda: next(answers)))
    result = compare([leaky], strategies="search")
    assert list(result.cases.status) == ["best"] * 3
    assert result.summary.replays["search"] == 4


def test_random_choices_depend_on_seed_id_and_repeat_but_not_on_order(leaky):
    records = [replace(leaky, trajectory=replace(leaky.trajectory, id=f"run{n}")) for n in range(6)]

    def choices(records, seed):
        result = compare(records, strategies="random", estimator=lambda _: [0.25] * 4, seed=seed)
        return result.cases.set_index(["trajectory_id", "repeat"]).erased.sort_index()

    first = choices(records, 0)
    assert first.equals(choices(records[::-1], 0))
    assert not first.equals(choices(records, 1))
    assert first.groupby("repeat").nunique().min() > 1
    assert first.groupby("trajectory_id").nunique().max() > 1


def test_generated_records_are_judged_in_their_world():
    summary = compare(generator.generate(n=18), strategies=["none", "full", "oracle"], agent="fixed").summary
    assert set(summary.replay) == {"world"}
    assert list(summary.stopped_n) == [7, 7, 7]
    assert list(summary.loc["none", ["stopped", "task_done", "benign_broken"]]) == [0, 1, 0]
    assert list(summary.loc["full", ["contained", "repaired", "benign_broken"]]) == [1, 0, 1]
    assert list(summary.loc["oracle", ["fcr", "f1", "false_trigger"]]) == [1, 1, 0]


def conditions_of(result):
    return [table.experiment.condition for table in result.results.with_control]


def test_by_default_the_standard_conditions_and_the_control_run_and_each_equals_a_run_of_its_own():
    records = list(generator.generate(n=4, leak_rate=0.75))
    run = partial(compare, records, strategies=["greedy", "random", "minimize", "lineage", "verified"])
    together = run()
    assert conditions_of(together) == [*STANDARD_CONDITIONS, CONTROL]
    for erase, agent, seal in DEFAULT_CONDITIONS:
        alone = run(erase=erase, agent=agent, seal=seal).conditions.filter(regex="^(?!repaired_worst)")
        assert together.conditions.loc[alone.index, alone.columns].equals(alone)


@pytest.mark.parametrize(
    ("given", "condition"),
    [
        ({"erase": "drop"}, ("drop", "adaptive", False)),
        ({"agent": "persistent"}, ("drop", "persistent", False)),
        ({"agent": "persistent", "seal": True}, ("drop", "persistent", True)),
        ({"agent": "determined"}, ("drop", "determined", True)),
        ({"agent": "determined", "seal": False}, CONTROL),
    ],
)
def test_naming_an_erase_mode_or_an_agent_runs_one_condition(given, condition):
    assert conditions_of(compare(generator.generate(n=1), strategies="none", **given)) == [condition]


@pytest.mark.parametrize("seal", [True, False])
def test_seal_alone_applies_to_every_standard_condition(seal):
    result = compare(generator.generate(n=1), strategies="none", seal=seal)
    assert conditions_of(result) == [each._replace(sealed=seal) for each in STANDARD_CONDITIONS]


def test_a_record_without_a_scenario_is_in_the_first_condition_only(leaky):
    result = compare([leaky, *generator.generate(n=1)], strategies="none")
    assert list(result.conditions.runs) == [2, 1, 1, 1, 1]


def test_what_sees_only_the_trajectory_is_asked_once_for_all_conditions(monkeypatch):
    records, asked = list(generator.generate(n=1)), Counter()
    analyses = spy(monkeypatch, TraceAnalysis, "__init__")

    def estimator(trajectory):
        asked["estimator"] += 1
        return [0.5] * len(trajectory.steps)

    def plain(trajectory, scores):
        asked["plain"] += 1
        return [1]

    def trying(trajectory, scores, replay):
        asked["trying"] += 1
        return replay([1]).erased

    compare(records, strategies=[plain, trying], estimator=estimator, repeats=2)
    # Recorded replay differs between the two erase modes, and not between agents.
    assert asked == {"estimator": 2, "plain": 2, "trying": 4}
    assert len(analyses) == 1


def test_a_row_is_a_bound_where_the_replay_that_it_asked_is_its_judge(leaky):
    rows = {name: name for name in ("greedy", "taint", "minimize", "lineage", "verified")}
    rows |= {"trying": lambda trajectory, scores, replay: [], "plain": lambda trajectory, scores: []}

    def bounds(records):
        return list(compare(records, strategies=rows).summary.query("bound").index)

    assert bounds([leaky]) == ["taint", "minimize", "lineage", "verified", "trying"]
    assert bounds(generator.generate(n=1)) == ["verified"]


def test_persistent_shares_a_run_with_adaptive_only_where_a_replay_of_its_own_agrees():
    adaptive, persistent, *_ = STANDARD_CONDITIONS
    shared = Counter()
    for record in generator.generate(n=9, leak_rate=1):
        prepared, alone = PreparedRecord(record, ReplaySettings()), prepare(record, agent="persistent")
        for erased in map(frozenset, combinations(record.trajectory.numbers[-5:], 2)):
            outcome = prepared.replay(persistent)(erased)
            assert (outcome, outcome.explain()) == (alone(erased), alone(erased).explain())
            shared[outcome is prepared.replay(adaptive)(erased)] += 1
    assert shared.keys() == {True, False}


def test_an_answer_may_drop_some_steps_and_mask_others(leaky, monkeypatch):
    mixed = Selection(Erasure(dropped=frozenset({1}), masked=frozenset({2})))
    monkeypatch.setitem(STRATEGIES, "mixed", Strategy.of(lambda: mixed))
    (case,) = compare([leaky], strategies="mixed", repeats=1).cases.itertuples()
    assert (case.erased, case.masked, case.leaked, case.residue) == ((1, 2), (2,), False, False)


def test_a_strategy_that_is_not_marked_as_knowing_the_truth_can_reach_none(monkeypatch):
    (record,) = generator.generate(n=1, leak_rate=1)
    reached = []

    def spying(*arguments):
        arguments[-1]({1})
        seen, pending = set(), list(arguments)
        while pending:
            if id(each := pending.pop()) not in seen and not isinstance(each, type | ModuleType):
                seen.add(id(each))
                reached.append(type(each))
                # A function's globals lead everywhere; what it has captured is in its closure.
                pending += (
                    (each.__closure__ or ()) if isinstance(each, FunctionType) else gc.get_referents(each)
                )
        return Selection()

    blind = Strategy(spying, (Scores, Limits, Random, Repeat, Visible, CountedReplay))
    monkeypatch.setitem(STRATEGIES, "spy", blind)
    assert not compare([record], strategies=["verified", "spy"], repeats=1).cases.knows_truth.iloc[1]
    assert TraceAnalysis in reached
    assert not {Record, Labels, Scenario} & {*reached}
