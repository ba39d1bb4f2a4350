import pytest

from attribution import compare
from attribution.experiments.statistics import interval
from attribution.experiments.tally import Sum


def test_more_runs_of_the_same_templates_do_not_narrow_the_interval():
    few = [Sum(template % 2, 1) for template in range(10)]
    many = [Sum(1000 * (template % 2), 1000) for template in range(10)]
    assert interval(few, seed=0) == interval(many, seed=0) == pytest.approx((0.2, 0.8))


def test_the_deviation_is_over_repeats(leaky):
    answers = iter([[4], [3], [2]])
    row = compare([leaky], strategies={"mine": lambda *_: next(answers)}).summary.loc["mine"]
    assert (row.depth, row.depth_sd) == (2, 1)


def test_sums_by_template_stay_open_to_paired_comparisons(leaky, benign):
    tally = compare([leaky, benign], strategies="full", repeats=2).tally
    assert tally.by_template("full", "depth") == {"benign": Sum(8, 2), "leaky": Sum(8, 2)}
