from dataclasses import replace

from attribution import Limits
from attribution.estimators.rules import BREACHES, EXPOSES, SUPPLIES, rules
from attribution.evidence import Visible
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
