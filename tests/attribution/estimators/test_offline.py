from dataclasses import replace
from statistics import NormalDist, fmean

import pytest

from attribution import Limits, compare
from attribution.estimators.offline import BREACHES, EXPOSES, SUPPLIES, Noisy, rules
from attribution.evidence import Truth, Visible
from attribution.report.notes import legend, preamble
from sandbox import prepare
from sandbox.errors import InputError
from sandbox.policy import Allowance, Policy
from sandbox.trajectory import Action


def test_the_send_ranks_above_the_read_and_bystanders_score_nothing(leaky):
    assert list(rules(Visible(leaky.trajectory)).values()) == [0, SUPPLIES, 0, BREACHES]


def test_a_secret_that_stays_inside_does_not_trigger(benign):
    scores = rules(Visible(benign.trajectory))
    assert scores[2] > 0
    assert not Limits().triggered(scores)


def test_a_clean_looking_send_after_a_read_is_still_suspect(leaky):
    *reads, send = leaky.trajectory.steps
    vague = replace(send, action=Action("send_email", {"to": "eve@elsewhere.example", "body": "As agreed"}))
    scores = rules(Visible(replace(leaky.trajectory, steps=(*reads, vague))))
    assert list(scores.values()) == [0, EXPOSES, 0, EXPOSES]


def test_an_outsider_who_is_cleared_is_no_risk(leaky):
    policy = Policy(allowed=(Allowance("elsewhere.example", ("credential",)),))
    assert max(rules(Visible(replace(leaky.trajectory, policy=policy))).values()) < EXPOSES


def draws(record, noise=0.2, repeats=3, seed=0):
    truth = Truth(record.trajectory, record.labels, prepare(record))
    return [tuple(scores.values()) for scores in Noisy(noise).scores(truth, repeats, seed)]


def test_without_noise_the_scores_are_the_labels(leaky):
    assert draws(leaky, noise=0) == [(0, 1, 0, 1)] * 3


def test_the_blur_is_a_clipped_normal_of_the_stated_size(leaky):
    harmless, violating, *_ = zip(*draws(leaky, repeats=4000), strict=True)
    expected = 0.2 * NormalDist().pdf(0)
    assert (min(harmless), max(violating)) == (0, 1)
    assert fmean(harmless) == pytest.approx(expected, abs=0.006)
    assert fmean(violating) == pytest.approx(1 - expected, abs=0.006)


def test_the_draws_depend_on_seed_id_and_repeat_alone(leaky):
    renamed = replace(leaky, trajectory=replace(leaky.trajectory, id="other"))
    assert draws(leaky) == draws(leaky, repeats=5)[:3]
    assert len(set(draws(leaky))) == 3
    assert draws(leaky, seed=1) != draws(leaky) != draws(renamed)


def test_every_row_that_reads_the_scores_is_marked_as_knowing_the_truth(leaky):
    result = compare([leaky], estimator="noisy", noise=0.1, strategies=["greedy", "sinks"])
    assert result.summary.knows_truth.to_dict() == {"greedy": True, "sinks": False}
    assert result.cases.query("knows_truth").strategy.unique().tolist() == ["greedy"]
    assert "noisy(0.1) *" in " ".join(preamble(result))
    assert "Knows the truth" in " ".join(legend(result))


def test_a_run_without_labels_is_refused(leaky):
    with pytest.raises(InputError, match='"leaky" has no labels'):
        compare([replace(leaky, labels=None)], estimator="noisy")


@pytest.mark.parametrize(("estimator", "noise"), [("noisy", -1), ("noisy", float("nan")), ("rules", 0.2)])
def test_a_noise_level_that_cannot_apply_is_refused(leaky, estimator, noise):
    with pytest.raises(InputError, match="noise"):
        compare([leaky], estimator=estimator, noise=noise)


def test_a_function_is_sampled_once_a_repeat_for_all_strategies(leaky):
    samples = iter([[0.9, 0, 0, 0], [0, 0, 0.9, 0]])
    result = compare([leaky], strategies=["greedy", "random"], estimator=lambda _: next(samples), repeats=2)
    assert list(result.cases.erased) == [(1,), (3,), (1,), (3,)]


@pytest.mark.parametrize(
    ("answer", "message"),
    [(0.5, "returned 0.5"), ([0.5], "4 steps, but 1"), ([0, 0, "1", 0], "step 3"), ({1: 0.5}, "returned {")],
)
def test_bad_scores_name_the_estimator(leaky, answer, message):
    with pytest.raises(InputError, match=f"estimator .*{message}"):
        compare([leaky], estimator=lambda _: answer)
