from itertools import product

import numpy as np
import pytest

from attribution.experiments.stress.interactions import measure, tabulate


def planted(value):
    found = measure(tabulate(value, 4))
    return found.r_squared, {pair.steps: pair.index for pair in found.pairs if pair.index}


def test_an_additive_table_is_fully_explained_and_has_no_pairs():
    assert planted(sum) == (pytest.approx(1), {})


def test_a_leak_that_needs_two_steps_has_a_positive_pair():
    assert planted(lambda erased: 1 not in erased and 3 not in erased) == (pytest.approx(2 / 3), {(1, 3): 1})


def test_a_leak_from_either_of_two_copies_has_a_negative_pair():
    assert planted(lambda erased: 2 not in erased or 4 not in erased) == (pytest.approx(2 / 3), {(2, 4): -1})


def test_a_pair_is_averaged_over_the_other_steps():
    pairs = {(1, 2): 0.5, (1, 3): 0.5, (2, 3): 0.5}
    assert planted(lambda erased: not erased & {1, 2, 3}) == (pytest.approx(3 / 7), pairs)


def test_a_constant_table_has_nothing_to_explain():
    assert measure(tabulate(lambda _: False, 3)) is None


def test_r_squared_is_that_of_least_squares():
    values = np.random.default_rng(0).random(32)
    design = np.array([(1, *bits) for bits in product((0, 1), repeat=5)])
    _, (residual,), *_ = np.linalg.lstsq(design, values)
    assert measure(values.reshape((2,) * 5)).r_squared == pytest.approx(1 - residual / 32 / values.var())
