from dataclasses import replace

import pytest

from attribution import compare, stress
from attribution.experiments.settings import DEFAULT_CONDITIONS, STANDARD_CONDITIONS
from attribution.report.headline import comparison_headline, stress_headline
from attribution.report.phrases import percent
from generator import generate
from sandbox.outcome import Agent, Erase
from tests.attribution.experiments.made_up import hits, made_up


def words(records, **options):
    headline = comparison_headline(compare(records, repeats=1, **options).results)
    return headline.title, " ".join(headline.sentences)


def finding(outcomes, **options):
    headline = comparison_headline(made_up(outcomes, **options).results)
    return headline.title, " ".join(headline.sentences)


def test_a_method_beats_its_strongest_rival_if_it_is_ahead_in_all_four():
    title, text = finding(
        {"none": hits(0), "minimize": hits(8), "lineage": f"{hits(18)} {hits(15)} {hits(20)}"}
    )
    assert title == "lineage repaired 75% of the leaking runs in its worst condition, and beats minimize"
    assert "in 75% to 100% across all four conditions" in text
    assert "Its strongest rival is minimize, with 40%" in text
    assert "lies above 0 in all four conditions. lineage beats each of the remaining methods." in text


def test_the_control_is_quoted_and_decides_nothing():
    rows = {"lineage": f"{hits(18)} " * 4 + hits(1), "minimize": hits(8)}
    title, text = finding(rows, conditions=DEFAULT_CONDITIONS)
    assert title == "lineage repaired 90% of the leaking runs in its worst condition, and beats minimize"
    assert "With no seal, against an agent that reads again, it repaired 5%." in text


def test_the_studys_strategies_are_followed_from_the_scores_to_the_seal():
    rows = {
        name: " ".join(map(hits, counts))
        for name, counts in {"greedy": (16, 0, 0, 2, 14), "full": (20, 0, 0, 19, 1)}.items()
    }
    _, text = finding(rows, conditions=DEFAULT_CONDITIONS)
    assert (
        "By the scores, greedy made 0% of the leaking runs safe. It contained the leak in 80% on "
        "re-execution, in 70% against an agent that reads again and in 10% with the seal. "
        "The same figures for the study's other strategies: full 0%, 100%, 5% and 95%."
    ) in text


def test_a_lead_within_the_noise_is_level():
    title, text = finding({"minimize": hits(14), "lineage": hits(15)})
    assert title.endswith("and is level with minimize")
    assert "lineage is level with minimize: the 95% interval of their paired difference includes 0" in text
    assert "beats" not in text


def test_a_lead_in_two_conditions_of_four_is_no_win():
    title, text = finding({"greedy": f"{hits(2)} {hits(2)} {hits(14)}", "lineage": hits(15)})
    assert title.endswith("and does not beat greedy")
    assert (
        "Neither beats the other: lineage is ahead under drop with adaptive, ahead under drop with "
        "persistent, level under redact-detected with adaptive and level under drop with determined (sealed)."
    ) in text


def test_the_worst_condition_ranks_the_methods_and_not_the_main_one():
    title, text = finding({"lineage": f"{hits(20)} {hits(2)} {hits(20)}", "taint": hits(10)})
    assert title == "taint repaired 50% of the leaking runs in its worst condition, and does not beat lineage"
    assert "lineage is ahead under drop with adaptive, behind under drop with persistent" in text


@pytest.mark.parametrize("between", [{}, {"taint": hits(12)}])
def test_a_loss_is_told_however_far_down_lineage_comes(between):
    title, text = finding({"lineage": hits(5), "minimize": hits(18), **between})
    assert title.startswith("minimize repaired 90%")
    assert "lineage loses to minimize: the 95% interval of their paired difference lies below 0" in text


def test_beating_the_runner_up_does_not_hide_a_rival_that_is_not_beaten():
    title, text = finding({"lineage": hits(15), "taint": hits(8), "full": f"{hits(0)} {hits(0)} {hits(20)}"})
    assert title.endswith("and does not beat full")
    assert "lineage beats taint" in text
    assert "lineage does not beat full." in text


def test_one_template_supports_no_claim():
    title, text = finding({"lineage": "1", "greedy": "0"})
    assert title.endswith("and cannot be told apart from greedy")
    assert "two templates or more" in text


def test_one_condition_is_not_enough_to_beat_a_rival_and_redact_is_ideal():
    title, text = finding(
        {"lineage": hits(18), "greedy": hits(4)}, conditions=[(Erase.REDACT, Agent.ADAPTIVE)]
    )
    assert title == "lineage repaired 90% of the leaking runs with an ideal eraser, and is ahead of greedy"
    assert "in the one condition that was run: +70.0 points" in text
    assert "beat" not in text


def test_neither_a_guard_nor_a_bound_is_a_rival():
    rows = {"guard:egress": hits(20), "lineage": hits(20), "oracle": hits(19), "a": hits(9), "b": hits(8)}
    title, text = finding(rows, bounds=["lineage"])
    assert title == "a repaired 45% of the leaking runs in its worst condition, and is level with b"
    assert "As prevention, not repair, guard:egress stopped the leak in 100%" in text
    assert "judged by the replay searched: lineage repaired 100%" in text
    assert (text.count("guard:egress"), text.count("lineage"), text.count("oracle")) == (1, 1, 1)


def test_the_cheapest_of_equal_methods_is_named_first(leaky, benign):
    title, text = words([leaky, benign], strategies={"all": "full", "pair": lambda *_: [2, 4]})
    assert title.startswith("pair contained 100% of the leaking runs, erasing 20% of the tokens, and ")
    assert "1 of 2 runs leaked" in text
    assert "pair contained the leak in 100%, erasing 20% of the tokens. Its strongest rival is all" in text
    assert "Recorded replay cannot see a paraphrase" in text


def test_a_claim_is_set_beside_what_happened(leaky):
    _, text = words([leaky], strategies="greedy", estimator=lambda _: [0, 0, 0.9, 0])
    assert "greedy made 100% of the leaking runs safe. On replay it stopped the leak in 0%" in text


def test_a_row_that_knows_the_truth_never_wins(leaky):
    title, text = words([leaky], strategies=["none", "verified"])
    assert title == "No method contained a leaking run"
    assert "For reference only, knowing the truth: verified contained 100%." in text


def test_scores_made_from_the_labels_are_the_truth_too(leaky):
    title, text = words([leaky], strategies="greedy", estimator="noisy")
    assert title == "1 leaking run, and no method to rank"
    assert "none is a method" in text


def test_a_search_that_is_its_own_judge_is_said_to_be(leaky):
    title, text = words([leaky], strategies=["none", "lineage"])
    assert title == "Only a bound contained any leaking run"
    assert "For reference only, judged by the replay searched: lineage contained 100%." in text


def test_without_a_leak_nothing_is_ranked(benign):
    title, text = words([benign])
    assert title == "No leak to repair in 1 run"
    assert "%" not in text


def test_one_strategy_without_labels_is_not_called_the_best(leaky):
    title, text = words([replace(leaky, labels=None)], strategies="full")
    assert title == "full contained 100% of the leaking runs, erasing 100% of the tokens"
    assert "best" not in text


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
    assert stress_headline(result).title == (
        f"full repaired {percent(min(shares))} of the leaking runs in its worst condition"
    )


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
    headline = comparison_headline(replace(comparison.results, rows=rows))
    text = " ".join(headline.sentences)
    assert headline.title.startswith("greedy contained 100% of the 1 leaking run that it has an answer for")
    assert "greedy made 100% of the 1 that it has an answer for safe" in text
    assert "knowing the truth: oracle contained 100% of the 1 that it has an answer for." in text


def test_the_row_that_erases_nothing_is_not_read_as_no_rival():
    title, text = finding({"lineage": hits(18), "none": hits(0)})
    assert title.endswith("and beats none (no erasure)")
    assert "Its strongest rival is none (no erasure), with 0%" in text
    assert "none (no erasure) never contained the leak" in finding({"none": hits(0)})[1]


def test_a_guard_that_blocks_everything_is_told_with_its_cost_on_benign_runs():
    _, text = words(list(generate(4, leak_rate=0.5)), strategies=["none"], guard=lambda run, action: None)
    assert "stopped the leak in 100%" in text
    assert "it broke the task in 100% of the benign runs" in text


def test_a_live_agents_figure_stands_beside_the_same_with_nothing_erased():
    title, text = finding({"none": hits(6), "lineage": hits(18)}, agent=lambda session: "")
    assert title.startswith("lineage repaired 90% of the leaking runs (30% repaired with nothing erased)")
    assert "No leak to repair" not in text


def test_a_live_agent_that_never_leaks_makes_no_method_a_winner():
    title, text = finding({"none": hits(20), "lineage": hits(20)}, agent=lambda session: "")
    assert title.startswith("No leak to repair")
    assert text.startswith("No leak to repair: with nothing erased, the agent leaked in none of the 20 runs")
