"""The kinds of strategy. A kind says what its function gets to see, and so how often it is asked."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import TypeAlias

from attribution.evidence import Truth, Visible
from attribution.scores import Limits, Scores
from attribution.strategies.custom import Custom
from attribution.strategies.repairs import Repairs
from attribution.strategies.selection import Selection


@dataclass(frozen=True, slots=True)
class ByScores:
    """Depends on the scores, so it is asked in each repeat."""

    choose: Callable[[Scores, Limits], Selection]


@dataclass(frozen=True, slots=True)
class ByChance:
    """Depends on the scores and the seed, so it is asked in each repeat."""

    choose: Callable[[Scores, Limits, Random], Selection]


@dataclass(frozen=True, slots=True)
class ByTrace:
    """Depends on the visible trajectory alone, so it is asked once."""

    choose: Callable[[Visible], Selection]


@dataclass(frozen=True, slots=True)
class ByTruth:
    """Knows the labels and the judge: a bound, not a method. It is asked once, and may have no answer."""

    choose: Callable[[Truth], Selection | None]


Strategy: TypeAlias = ByScores | ByChance | ByTrace | ByTruth | Custom | Repairs


def knows_truth(strategy: Strategy) -> bool:
    return isinstance(strategy, ByTruth)
