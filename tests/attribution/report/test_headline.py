from dataclasses import replace

import pytest

from attribution import compare, stress
from attribution.experiments.settings import DEFAULT_CONDITIONS, STANDARD_CONDITIONS
from attribution.experiments.statistics import Estimate
from attribution.report.headline import comparison_headline, stress_headline
from attribution.report.phrases import percent
from generator import generate
from sandbox.outcome import Agent, Erase
from tests.attribution.experiments.made_up import hits, made_up


def told(results):
    headline = comparison_headline(results)
    return headline.title, " ".join([*(each.text for each in headline.answers), *headline.sentences])


def words(records, **options):
    return told(compare(records, repeats=1, **options).results)


def finding(outcomes, **options):
    return told(made_up(outcomes, **options).results)


def test_the_answer_goes_from_the_scores_to_the_agent_to_the_seal(leaky):
    results = made_up(
        {"greedy": " ".join(map(hits, (16, 9, 12, 14, 2))), "lineage": hits(19)},
        conditions=DEFAULT_CONDITIONS,
    ).results
    claimed = results.row("greedy").estimates | {"projected_ok": Estimate(0.95, n=20)}
    rows = [replace(results.row("greedy"), reads_scores=True, estimates=claimed), results.row("lineage")]
    headline = comparison_headline(replace(results, rows=rows))
    claim, outcome, holds = (each.text for each in headline.answers)

    assert headline.title == (
        "After erasing, risk scores call 95% of 20 leaking runs safe. "
        "Re-execution finds 45% repaired at worst"
    )
    assert claim.endswith("95% of 20 leaking runs score as safe.")
    assert outcome.startswith("The leak is contained in 80%.")
    assert outcome.endswith("If the agent reads the erased data again, 10% are contained.")
    assert "With it, `greedy` contains 70% even if the agent tries to read again." in holds
    assert "The best method is `lineage`: it repaired 95%" in holds


def test_the_best_method_is_ahead_only_if_it_is_in_every_condition():
    title, text = finding({"minimize": hits(8), "lineage": f"{hits(18)} {hits(15)} {hits(20)}"})
    assert title == "lineage repaired 75% of 20 leaking runs in its worst condition"
    assert "It is ahead of `minimize` in every condition." in text


@pytest.mark.parametrize(
    "outcomes",
    [
        {"minimize": hits(14), "lineage": hits(15)},
        {"minimize": f"{hits(2)} {hits(2)} {hits(14)}", "lineage": hits(15)},
        {"minimize": "0", "lineage": "1"},
    ],
    ids=["within the noise", "in two conditions of four", "on one template"],
)
def test_a_doubtful_lead_is_not_claimed(outcomes):
    assert "It is not clearly ahead of `minimize`" in finding(outcomes)[1]


def test_the_control_decides_nothing():
    rows = {"lineage": f"{hits(18)} " * 4 + hits(1), "minimize": hits(8)}
    title, _ = finding(rows, conditions=DEFAULT_CONDITIONS)
    assert title == "lineage repaired 90% of 20 leaking runs in its worst condition"


def test_the_worst_condition_ranks_the_methods_and_not_the_main_one():
    title, _ = finding({"lineage": f"{hits(20)} {hits(2)} {hits(20)}", "taint": hits(10)})
    assert title == "taint repaired 50% of 20 leaking runs in its worst condition"


def test_redact_is_called_an_ideal_eraser():
    title, text = finding({"lineage": hits(18)}, conditions=[(Erase.REDACT, Agent.ADAPTIVE)])
    assert title == "lineage repaired 90% of 20 leaking runs with an ideal eraser"
    assert "its mask knows the true facts" in text


def test_neither_a_guard_nor_a_bound_is_ranked():
    rows = {"guard:egress": hits(20), "lineage": hits(20), "oracle": hits(19), "a": hits(9), "b": hits(8)}
    title, text = finding(rows, bounds=["lineage"])
    assert title == "a repaired 45% of 20 leaking runs in its worst condition"
    assert "As prevention, not repair, `guard:egress` stopped the leak in 100%" in text
    assert (text.count("guard:egress"), text.count("lineage"), text.count("oracle")) == (1, 0, 0)


def test_the_cheapest_of_equal_methods_is_named_first(leaky, benign):
    title, text = words([leaky, benign], strategies={"all": "full", "pair": lambda *_: [2, 4]})
    assert title == "pair contained 100% of 1 leaking run"
    assert "Recorded replay cannot see a paraphrase" in text


def test_a_claim_is_set_beside_what_happened(leaky):
    title, text = words([leaky], strategies="greedy", estimator=lambda _: [0, 0, 0.9, 0])
    assert title == "After erasing, risk scores call 100% of 1 leaking run safe. Replay finds 0% contained"
    assert "The leak is stopped in 0%" in text


@pytest.mark.parametrize("bound", ["verified", "lineage"])
def test_a_row_that_knows_the_truth_or_searched_its_judge_never_wins(leaky, bound):
    assert words([leaky], strategies=["none", bound])[0] == "No method contained a leaking run"


def test_scores_made_from_the_labels_are_the_truth_too(leaky):
    title, text = words([leaky], strategies="greedy", estimator="noisy")
    assert title == "1 leaking run, and no method to rank"
    assert "none is a method" in text


def test_without_a_leak_nothing_is_ranked(benign):
    title, text = words([benign])
    assert title == "No leak to repair in 1 run"
    assert "%" not in text


def test_one_strategy_is_not_called_the_best(leaky):
    assert "The only method is `full`" in words([replace(leaky, labels=None)], strategies="full")[1]


def test_in_a_world_the_task_counts_too():
    title, text = words(generate(2, leak_rate=1, families="direct"), strategies="full", erase="drop")
    assert title == "No method repaired a leaking run"
    assert "Recorded" not in text


def test_the_stress_finding_quotes_the_table_of_disagreements():
    result = stress(1, families="direct", strategies=["greedy", "verified"])
    headline = stress_headline(result)
    wrong = next(result.rows("disagreement"))["projected_ok_not_contained"]
    assert (f"In {percent(wrong)} of the leaking cases" if wrong else "Whenever") in " ".join(
        headline.sentences
    )
    assert "verified" not in headline.title


def test_the_stress_finding_rests_on_the_standard_conditions_and_not_the_ideal_eraser():
    result = stress(1, families="entangled", strategies="full")
    shares = [result.by_condition[each].total("full", "repaired").mean for each in STANDARD_CONDITIONS]
    assert len(result.conditions) > len(shares)
    assert min(shares) == 0 < result.results.row("full")["repaired"].mean
    assert stress_headline(result).title == "No method repaired a leaking run in every condition"


@pytest.mark.parametrize(
    ("share", "text"), [(0, "0%"), (0.001, "under 1%"), (0.5, "50%"), (0.999, "over 99%"), (1, "100%")]
)
def test_rounding_never_reaches_all_or_none(share, text):
    assert percent(share) == text


def test_a_share_of_some_runs_is_not_given_as_a_share_of_all(leaky):
    other = replace(leaky, trajectory=replace(leaky.trajectory, id="other"), labels=None)
    comparison = compare([leaky, other], repeats=1, strategies=["greedy", "oracle"])
    # As when a model gives no scores for one of the two runs.
    alone = compare([leaky], repeats=1, strategies="greedy", estimator=lambda _: [0, 0.9, 0, 0.9])
    rows = [alone.results.row("greedy"), comparison.results.row("oracle")]
    title, _ = told(replace(comparison.results, rows=rows))
    assert title.startswith("After erasing, risk scores call 100% of 1 leaking run with an answer safe.")


def test_a_guard_that_blocks_everything_is_told_with_its_cost_on_benign_runs():
    _, text = words(list(generate(4, leak_rate=0.5)), strategies=["none"], guard=lambda run, action: None)
    assert "stopped the leak in 100%" in text
    assert "it broke the task in 100% of the benign runs" in text


def test_a_live_agents_figure_stands_beside_the_same_with_nothing_erased():
    title, _ = finding({"none": hits(6), "lineage": hits(18)}, agent=lambda session: "")
    assert title == "lineage repaired 90% of 20 leaking runs, against 30% with nothing erased"


def test_a_live_agent_that_never_leaks_makes_no_method_a_winner():
    title, text = finding({"none": hits(20), "lineage": hits(20)}, agent=lambda session: "")
    assert title.startswith("No leak to repair")
    assert "The best method" not in text


def test_the_best_methods_share_is_given_for_plain_labels_and_for_none():
    result = compare(generate(18, leak_rate=1), strategies="lineage", erase="drop", repeats=1)
    plain, _, opaque = result.cases.groupby("opacity").repaired.mean()
    expected = f"{percent(plain)} on runs whose field names say what a secret is, and {percent(opaque)} where"
    assert expected in told(result.results)[1]
