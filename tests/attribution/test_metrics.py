from dataclasses import replace

import pytest

from attribution import compare
from sandbox.record import Labels


def test_each_metric_has_its_own_population(leaky, benign):
    def mine(trajectory, scores):
        return [2, 3] if trajectory.id == "leaky" else []

    row = compare([leaky, benign], strategies=mine).summary.loc["mine"]
    assert (row.fcr, row.f1, row.f1_n) == (0, 0.5, 1)
    assert (row.sc, row.sc_leaking) == pytest.approx((0.35, 0.7))
    assert (row.depth, row.depth_n) == (1.5, 2)
    assert (row.projected_ok, row.stopped, row.false_trigger) == (0, 1, 0)


def test_what_has_no_meaning_is_null_not_zero(leaky):
    row = compare([replace(leaky, labels=None)], strategies="full", repeats=1).summary.loc["full"]
    assert row[["fcr", "f1", "false_trigger", "task_done", "repaired", "sc_sd", "sc_low"]].isna().all()
    assert row.contained == 1


def test_a_leak_that_was_already_there_is_not_caused(leaky):
    mislabelled = replace(leaky, labels=Labels(False, frozenset()))
    assert compare([mislabelled], strategies="none").summary.caused_leak["none"] == 0
