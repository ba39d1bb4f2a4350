"""How far a table of outcomes is from a sum of per-step effects.

A table has an axis for each step, with index 1 where the step is erased. Every subset weighs the same.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations, compress, product
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Table: TypeAlias = NDArray[np.float64]


@dataclass(frozen=True, slots=True)
class Pair:
    steps: tuple[int, int]
    index: float
    """The Banzhaf interaction: f(both) − f(one) − f(other) + f(neither), averaged over the other steps.

    For `leaked`, it is positive where erasing either is enough, and negative where it takes both.
    """


@dataclass(frozen=True, slots=True)
class Interactions:
    r_squared: float
    """The share of the table's variance that the least-squares additive model explains."""
    pairs: tuple[Pair, ...]


def tabulate(value: Callable[[frozenset[int]], float], steps: int) -> Table:
    subsets = (frozenset(compress(range(1, steps + 1), bits)) for bits in product((0, 1), repeat=steps))
    return np.array([value(subset) for subset in subsets], dtype=np.float64).reshape((2,) * steps)


def measure(table: Table) -> Interactions | None:
    """None for a constant table, which has nothing to explain."""
    if table.min() == table.max():
        return None
    effects = [np.diff(table, axis=axis) for axis in range(table.ndim)]
    # Over all subsets the steps are uncorrelated and have variance 1/4, so each is fitted alone.
    explained = sum(effect.mean() ** 2 for effect in effects) / 4
    pairs = tuple(
        Pair((first + 1, second + 1), float(np.diff(effects[first], axis=second).mean()))
        for first, second in combinations(range(table.ndim), 2)
    )
    return Interactions(float(explained / table.var()), pairs)
