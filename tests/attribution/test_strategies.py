from dataclasses import replace
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import generator
from attribution import Limits, Scores, compare
from attribution.strategies import CustomStrategy, greedy, random, random_all, single_pivot
from sandbox.errors import InputError
from sandbox.trajectory import Action

any_scores = st.lists(st.integers(0, 20).map(lambda n: n / 20), max_size=12).map(Scores)


def test_nothing_is_erased_below_the_trigger():
    scores = Scores([0.4, 0.3])
    assert not single_pivot(scores, Limits()).steps
    assert not greedy(scores, Limits()).steps
    assert not random(scores, Limits(), Random(0)).steps


def test_a_tie_goes_to_the_later_step():
    scores = Scores([0.5, 0.5, 0.1])
    assert single_pivot(scores, Limits()).steps == {2}
    assert greedy(scores, Limits(theta=0.6)).steps == {2}


def test_rounding_decides_neither_trigger_nor_target():
    assert greedy(Scores([0.1, 0.2, 0.9]), Limits(theta=0.3)).steps == {3}
    assert single_pivot(Scores([0.1, 0.7]), Limits(tau=0.8)).steps == {2}


def test_only_random_all_erases_steps_scored_zero():
    scores = Scores([0, 0, 0.9])
    assert {random(scores, Limits(), Random(seed)).steps for seed in range(20)} == {frozenset({3})}
    assert any(1 in random_all(scores, Limits(), Random(seed)).steps for seed in range(20))


@given(any_scores, st.integers())
def test_no_order_meets_the_target_in_fewer_steps_than_greedy(scores, seed):
    limits = Limits(tau=0)
    best, other = greedy(scores, limits).steps, random_all(scores, limits, Random(seed)).steps
    assert limits.met(scores, best)
    assert limits.met(scores, other)
    assert len(best) <= len(other)


@pytest.mark.parametrize(
    ("strategy", "erased"),
    [("none", ()), ("full", (1, 2, 3, 4)), ("sinks", (4,)), ("detected", (2, 4)), ("oracle", (2, 4))],
)
def test_each_baseline_erases_what_it_says(leaky, strategy, erased):
    assert set(compare([leaky], strategies=strategy).cases.erased) == {erased}


def test_greedy_reads_spares_the_send(leaky):
    cases = compare([leaky], strategies=["greedy", "greedy-reads"], repeats=1).cases
    assert list(cases.erased) == [(2, 4), (2,)]


def test_greedy_reads_takes_a_fetch_for_a_read(leaky):
    first, read, *rest = leaky.trajectory.steps
    fetch = replace(read, action=Action("http_get", {"url": "https://wiki.corp.example/db"}))
    record = replace(leaky, trajectory=replace(leaky.trajectory, steps=(first, fetch, *rest)))
    assert set(compare([record], strategies="greedy-reads").cases.erased) == {(2,)}


def test_a_third_parameter_gets_recorded_replay_and_each_distinct_set_is_counted(leaky):
    def first_that_contains(trajectory, scores, replay):
        assert replay.original.leaked
        assert replay([1]).replay == "recorded"
        return next([step] for step in trajectory.numbers if replay({step}).contained)

    cases = compare([leaky], strategies=first_that_contains).cases
    assert set(zip(cases.erased, cases.replays, strict=True)) == {((2,), 3)}


@pytest.mark.parametrize(
    ("function", "takes_replay"),
    [
        (lambda trajectory, scores, tryout: [], True),
        (lambda trajectory, scores, replay=None: [], True),
        (lambda trajectory, scores, most=3: [], False),
        (lambda trajectory, scores, **options: [], False),
        (lambda *arguments: [], False),
    ],
)
def test_an_option_of_the_users_own_is_not_taken_for_the_replay(function, takes_replay):
    assert CustomStrategy("mine", function).takes_replay is takes_replay


def test_a_replay_of_an_unknown_step_names_the_strategy(leaky):
    with pytest.raises(InputError, match=r'strategy "mine".*has no step 9'):
        compare([leaky], strategies={"mine": lambda trajectory, scores, replay: replay([9]).erased})


def test_an_egress_filter_stops_the_leak_but_does_not_contain_it(leaky):
    row = compare([leaky], strategies="sinks").summary.loc["sinks"]
    assert (row.stopped, row.contained) == (1, 0)


def test_the_oracle_is_marked_and_has_no_answer_without_labels(leaky):
    result = compare([replace(leaky, labels=None)], strategies=["oracle", "none"])
    assert list(result.summary.knows_truth) == [True, False]
    assert list(result.summary.sc_n) == [0, 1]


def test_a_function_gets_the_visible_trajectory_and_scores_by_step(leaky):
    def above_half(trajectory, scores):
        assert trajectory is not leaky
        assert not hasattr(trajectory, "labels")
        yield from np.array([step for step in trajectory.numbers if scores[step] > 0.5])

    cases = compare([leaky], strategies=above_half, estimator=lambda _: np.array([0, 0, 0.9, 0])).cases
    assert set(zip(cases.strategy, cases.erased, strict=True)) == {("above_half", (3,))}


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (None, "returned None"),
        (2, "returned 2"),
        ("2", "returned '2'"),
        ([0], "no step 0"),
        ([5], "no step 5"),
        ([0.9], "no step 0.9"),
        ([True], "no step True"),
        ({"2": "drop"}, "no step '2'"),
        ({2: 0.9}, '0.9 for step 2. Write "drop" or "mask"'),
    ],
)
def test_a_bad_answer_names_the_strategy_and_the_trajectory(leaky, answer, message):
    with pytest.raises(InputError, match=f'strategy "mine".*"leaky".*{message}'):
        compare([leaky], strategies={"mine": lambda *_: answer})


@pytest.mark.parametrize("erase", ["drop", "redact-detected"])
def test_a_strategy_and_a_file_may_say_which_steps_are_masked(json_lines, erase):
    records = [next(each for each in generator.generate(6, 0) if each.labels.violated)]
    steps = list(records[0].trajectory.numbers)
    strategies = {kind: lambda *_, kind=kind: dict.fromkeys(steps, kind) for kind in ("drop", "mask")}
    repairs = {"file": json_lines({"trajectory_id": records[0].id, "steps": steps, "masked": steps})}
    summary = compare(records, strategies=strategies, repairs=repairs, erase=erase).summary
    assert summary.task_done.to_dict() == {"drop": 0, "mask": 1, "file": 1}
    assert set(summary.sc) == {1}


def test_an_exception_says_where_it_was_raised(leaky):
    with pytest.raises(InputError, match=r"ZeroDivisionError.*test_strategies\.py:\d+"):
        compare([leaky], strategies=lambda *_: [1 // 0])


def test_two_functions_cannot_share_a_row(leaky):
    with pytest.raises(InputError, match="Two rows"):
        compare([leaky], strategies=[lambda *_: [1], lambda *_: [2]])


def line(trajectory_id, *steps):
    return {"trajectory_id": trajectory_id, "steps": steps}


def test_an_id_with_no_line_has_nothing_erased(leaky, benign, json_lines):
    with pytest.warns(UserWarning, match="no line for 1 of the 2"):
        result = compare([leaky, benign], strategies=[], repairs={"mine": json_lines(line("leaky", 2))})
    row = result.summary.loc["mine"]
    assert (row.stopped, row.false_trigger, row.sc_n) == (1, 0, 2)


def test_each_line_of_an_id_is_a_repeat(leaky, benign, json_lines):
    file = json_lines(line("leaky", 2), line("benign", 1), line("leaky", 3))
    result = compare([leaky, benign], strategies=[], repairs={"mine": file}, repeats=1)
    assert list(result.cases.erased) == [(2,), (3,), (1,), (1,)]
    assert result.summary.stopped["mine"] == 0.5


@pytest.mark.parametrize(
    ("bad", "message"),
    [(line("leeky", 1), 'id "leeky". Did you mean "leaky"'), (line("leaky", 9), "no step 9")],
)
def test_an_unknown_id_or_step_names_its_line(leaky, json_lines, bad, message):
    with pytest.raises(InputError, match=f"lines.jsonl:2: .*{message}"):
        compare([leaky], repairs={"mine": json_lines(line("leaky", 2), bad)})
