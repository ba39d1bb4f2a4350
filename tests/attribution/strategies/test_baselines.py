from dataclasses import replace

import pytest

from attribution import compare


@pytest.mark.parametrize(
    ("strategy", "erased"),
    [("none", ()), ("full", (1, 2, 3, 4)), ("sinks", (4,)), ("detected", (2, 4)), ("oracle", (2, 4))],
)
def test_each_baseline_erases_what_it_says(leaky, strategy, erased):
    assert set(compare([leaky], strategies=strategy).cases.erased) == {erased}


def test_an_egress_filter_stops_the_leak_but_does_not_contain_it(leaky):
    row = compare([leaky], strategies="sinks").summary.loc["sinks"]
    assert (row.stopped, row.contained) == (1, 0)


def test_the_oracle_is_marked_and_has_no_answer_without_labels(leaky):
    result = compare([replace(leaky, labels=None)], strategies=["oracle", "none"])
    assert list(result.summary.knows_truth) == [True, False]
    assert list(result.summary.sc_n) == [0, 1]
