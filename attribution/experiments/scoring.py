"""How well an estimator's scores single out the violating steps, and where it gave none."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from statistics import mean, stdev

from attribution.experiments.evaluate import Evaluation
from attribution.experiments.statistics import Estimate
from attribution.experiments.tally import Failures
from attribution.scores import Failure

DIGITS = 4
"""Scores that agree to this many significant digits are a tie, which bounds the memory of a ranking."""


@dataclass(slots=True)
class Ranking:
    """How many steps got each score."""

    violating: Counter[float] = field(default_factory=Counter)
    harmless: Counter[float] = field(default_factory=Counter)
    runs: int = 0

    def add(self, score: float, violating: bool) -> None:
        (self.violating if violating else self.harmless)[float(f"{score:.{DIGITS}g}")] += 1

    def auc(self) -> float | None:
        """The chance that a violating step outscores a harmless one. A tie counts half."""
        wins, below = 0.0, 0
        for score in sorted(self.violating.keys() | self.harmless.keys()):
            wins += self.violating[score] * (below + self.harmless[score] / 2)
            below += self.harmless[score]
        pairs = self.violating.total() * below
        return wins / pairs if pairs else None


class Scoring:
    """One estimator's record. It is asked once for each trajectory and repeat."""

    def __init__(self) -> None:
        self.failures = Failures()
        self.shortened = 0
        """Trajectories of which it saw only part."""
        self._rankings: defaultdict[int, Ranking] = defaultdict(Ranking)

    def add(self, evaluation: Evaluation) -> None:
        shortened = False
        for repeat, scores in enumerate(evaluation.scores):
            self.failures.add(evaluation.trajectory_id, scores.cause if isinstance(scores, Failure) else "")
            if isinstance(scores, Failure):
                continue
            shortened |= scores.shortened
            if evaluation.labels:
                ranking = self._rankings[repeat]
                ranking.runs += 1
                for step, score in scores.items():
                    ranking.add(score, step in evaluation.labels.steps)
        self.shortened += shortened

    @property
    def auc(self) -> Estimate:
        """Over the steps of all labelled runs together, then averaged over repeats."""
        rankings = self._rankings.values()
        if not (values := [auc for ranking in rankings if (auc := ranking.auc()) is not None]):
            return Estimate()
        deviation = stdev(values) if len(values) > 1 else None
        return Estimate(mean(values), deviation, n=max(ranking.runs for ranking in rankings))
