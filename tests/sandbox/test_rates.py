import pytest

from sandbox.rates import Rate, wilson


@pytest.mark.parametrize(("hits", "n"), [(81, 263), (15, 148), (0, 20), (1, 29), (5, 5)])
def test_each_bound_is_where_the_score_test_just_rejects(hits, n):
    low, high = wilson(hits, n)
    assert 0 <= low <= hits / n <= high <= 1
    for bound in {low, high} - {0, 1}:
        assert abs(hits / n - bound) / (bound * (1 - bound) / n) ** 0.5 == pytest.approx(1.959964)
    assert (low == 0, high == 1) == (hits == 0, hits == n)


def test_no_samples_give_no_rate():
    assert (Rate(0, 0).value, Rate(0, 0).interval, str(Rate(0, 0))) == (None, (0, 1), "not known")
