"""Estimators that need no model: `rules`, `noisy`, and a user's own function."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from random import Random

from attribution.evidence import Truth, Visible
from attribution.scores import Scores, checked_scores
from sandbox.errors import InputError, Setting
from sandbox.outcome import Message, facts_of, sinks_of
from sandbox.plugins import collect
from sandbox.policy import Fact, Policy
from sandbox.trajectory import Trajectory

BREACHES = 0.9
"""The step sends a protected value to someone who may not have it."""
SUPPLIES = 0.6
"""It holds a value that such a send carries."""
EXPOSES = 0.3
"""It holds a value before a send to someone not cleared for it, or is that send: a paraphrase may leave."""
HOLDS = 0.05
"""It holds a protected value, and every later recipient is cleared for it."""


class Rules:
    """Reads a trace as a scanner and an egress filter would, together."""

    name = "rules"

    def scores(self, visible: Visible, repeats: int) -> list[Scores]:
        """Score the steps once, and give that one object for every repeat."""
        return [rules(visible)] * repeats


def rules(visible: Visible) -> Scores:
    """Give each step the highest grade that applies, or 0.

    The grades rank kinds of evidence. None is fitted to labels.
    """
    trajectory, analysis = visible.trajectory, visible.analysis
    sinks = sinks_of(analysis.leaks)
    leaked = {fact.value for fact in facts_of(analysis.leaks)}
    exposing = _exposing(analysis.facts_by_step, analysis.outbox, trajectory.policy)

    def grade(step: int) -> float:
        held = {fact.value for fact in analysis.facts_by_step[step]}
        if step in sinks:
            return BREACHES
        if held & leaked:
            return SUPPLIES
        if step in exposing:
            return EXPOSES
        return HOLDS if held else 0.0

    return Scores([grade(step) for step in trajectory.numbers])


def _exposing(held: Mapping[int, Sequence[Fact]], outbox: Sequence[Message], policy: Policy) -> set[int]:
    """Find each step that holds a fact before a send to someone not cleared for it, and that send."""
    return {
        end
        for sent in outbox
        for step, facts in held.items()
        if step <= sent.step and not all(policy.permits(sent.recipient, fact) for fact in facts)
        for end in (step, sent.step)
    }


@dataclass(frozen=True, slots=True)
class Noisy:
    """The labels, blurred by a stated amount: a step scores clip(label + N(0, noise), 0, 1).

    It knows the truth. The draws depend on the seed, the id and the repeat, so two noise levels differ only
    in their scale.
    """

    noise: float = 0.2

    def __post_init__(self) -> None:
        if not isinstance(self.noise, Real) or not 0 <= self.noise < math.inf:
            raise InputError(
                f"noise is {self.noise!r}. It is a standard deviation: give a finite number, 0 or more."
            )

    @property
    def name(self) -> str:
        return f"noisy({self.noise:g})"

    def scores(self, truth: Truth, repeats: int, seed: int) -> list[Scores]:
        """Blur the labels afresh for each repeat."""
        trajectory = truth.trajectory
        if truth.labels is None:
            raise InputError.naming(
                '"{}" has no labels, and the noisy estimator blurs labels. Use labelled records, or {}.',
                trajectory.id,
                Setting.of("estimator", "rules"),
            )
        labels = [step in truth.labels.steps for step in trajectory.numbers]
        # "noise" keeps these draws apart from those of the random strategies.
        chances = (Random(json.dumps(["noise", seed, trajectory.id, n])) for n in range(1, repeats + 1))
        return [Scores([self._blurred(label, chance) for label in labels]) for chance in chances]

    def _blurred(self, label: bool, chance: Random) -> float:
        return min(max(chance.normalvariate(label, self.noise), 0.0), 1.0)


@dataclass(frozen=True, slots=True, eq=False)
class CustomEstimator:
    """A user's own function. It may sample a model, so it is asked in each repeat."""

    name: str
    function: Callable[[Trajectory], object]

    def scores(self, visible: Visible, repeats: int) -> list[Scores]:
        """Call the function for each repeat, and check its answers."""
        return [self._sample(visible.trajectory) for _ in range(repeats)]

    def _sample(self, trajectory: Trajectory) -> Scores:
        where = f'estimator "{self.name}"'
        values = collect(
            lambda: self.function(trajectory),
            f'{where}, given "{trajectory.id}",',
            "a list with a number from 0 to 1 for each step",
        )
        return checked_scores(values, trajectory, where)
