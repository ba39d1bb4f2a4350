"""The settings of one comparison."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from attribution.estimators import Estimator, Noisy
from attribution.scores import Limits
from attribution.strategies import ByChance, ByScores, Custom, Strategy, knows_truth
from sandbox.outcome import Agent, Erase
from sandbox.policy import Fact

if TYPE_CHECKING:
    from attribution.experiments.sampling import Sampler


@dataclass(frozen=True, slots=True)
class Experiment:
    """A run with several models has one for each. They differ only in the model and the rows' names."""

    strategies: Mapping[str, Strategy]
    estimator: Estimator
    repeats: int
    limits: Limits
    seed: int
    erase: Erase
    agent: Agent
    secrets: tuple[Fact, ...] = ()
    model: str = ""
    scores_by_model: bool = False
    sampler: "Sampler | None" = None
    """Re-executes, where the agent is a model."""

    def reads_scores(self, name: str) -> bool:
        return isinstance(self.strategies[name], ByScores | ByChance | Custom)

    def knows_truth(self, name: str) -> bool:
        """Whether this row sees the labels, itself or through the scores that it reads."""
        through_scores = self.reads_scores(name) and isinstance(self.estimator, Noisy)
        return through_scores or knows_truth(self.strategies[name])
