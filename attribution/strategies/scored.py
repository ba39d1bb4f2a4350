"""Strategies that trust the additive model. Each does nothing while the risk is below τ."""

from collections.abc import Iterable, Sequence
from random import Random

from attribution.scores import Limits, Scores
from attribution.strategies.selection import Selection


def single_pivot(scores: Scores, limits: Limits) -> Selection:
    """Erase the riskiest step; on a tie the later one, which rolls back less."""
    if not limits.triggered(scores):
        return Selection()
    return Selection(frozenset(riskiest_first(scores)[:1]))


def greedy(scores: Scores, limits: Limits) -> Selection:
    """Erase the riskiest steps first, until the target is met."""
    return erase_until_safe(riskiest_first(scores), scores, limits)


def random(scores: Scores, limits: Limits, chance: Random) -> Selection:
    """Erase steps with a score above 0 in random order, until the target is met."""
    risky = [step for step in scores.steps if scores[step] > 0]
    return erase_until_safe(shuffled(risky, chance), scores, limits)


def random_all(scores: Scores, limits: Limits, chance: Random) -> Selection:
    """Erase any steps in random order, until the target is met."""
    return erase_until_safe(shuffled(scores.steps, chance), scores, limits)


def riskiest_first(scores: Scores) -> list[int]:
    return sorted(scores.steps, key=lambda step: (scores[step], step), reverse=True)


def shuffled(steps: Sequence[int], chance: Random) -> list[int]:
    # Of Random's methods, only `random` promises the same sequence in every Python release.
    return sorted(steps, key=lambda _: chance.random())


def erase_until_safe(order: Iterable[int], scores: Scores, limits: Limits) -> Selection:
    if not limits.triggered(scores):
        return Selection()
    erased: set[int] = set()
    for step in order:
        if limits.met(scores, erased):
            break
        erased.add(step)
    return Selection(frozenset(erased))
