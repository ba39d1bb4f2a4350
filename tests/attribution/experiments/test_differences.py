import pytest

from attribution.experiments.differences import Standing
from attribution.experiments.statistics import Estimate
from sandbox.errors import InputError
from tests.attribution.experiments.made_up import hits, made_up

MAIN = ("drop", "adaptive")


def test_pairing_finds_a_lead_that_overlapping_intervals_would_hide():
    result = made_up({"greedy": hits(8), "mine": hits(13)})
    summary, gap = result.summary, result.differences.loc[(*MAIN, "mine", "repaired")]
    assert summary.repaired_high["greedy"] > summary.repaired_low["mine"]
    assert (gap.difference, gap.n, gap.baseline) == (0.25, 20, "greedy")
    assert 0 < gap.low < 0.25 < gap.high


def test_a_run_counts_only_where_both_have_an_answer():
    result = made_up({"greedy": "1100", "mine": "11--"})
    gap = result.differences.loc[(*MAIN, "mine", "repaired")]
    assert list(result.summary.repaired) == [0.5, 1]
    assert (gap.difference, gap.low, gap.high, gap.n) == (0, 0, 0, 2)


def test_each_condition_has_its_own_differences():
    gaps = made_up({"greedy": "1100", "mine": "1111 1100 0000"}).differences.difference
    assert list(gaps.xs(("mine", "repaired"), level=("strategy", "metric"))) == [0.5, 0, -0.5, -0.5]


@pytest.mark.parametrize(
    ("names", "baseline", "expected"),
    [("a greedy", None, "greedy"), ("a b", None, "a"), ("a greedy", "a", "a")],
)
def test_the_baseline_is_the_one_named_or_greedy_or_the_first(names, baseline, expected):
    result = made_up(dict.fromkeys(names.split(), "10"), baseline=baseline)
    assert set(result.differences.baseline) == {expected}


def test_a_baseline_that_is_no_row_is_refused():
    with pytest.raises(InputError, match=r'baseline: there is no row "gredy"\. Did you mean "greedy"'):
        made_up({"greedy": "10"}, baseline="gredy")


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (0.01, 0.5, "ahead"),
        (0, 0.5, "level"),
        (-0.5, 0, "level"),
        (-0.5, -0.01, "behind"),
        (None, None, "untested"),
    ],
)
def test_an_interval_that_touches_zero_decides_nothing(low, high, expected):
    assert Standing.of(Estimate(0.1, None, low, high, 9)) == expected
