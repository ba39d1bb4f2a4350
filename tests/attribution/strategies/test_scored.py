from random import Random

from hypothesis import given
from hypothesis import strategies as st

from attribution import Limits, Scores
from attribution.strategies.scored import greedy, random, random_all, single_pivot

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
