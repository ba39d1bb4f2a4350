"""Estimators: ways to give each step a risk score."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Protocol, TypeAlias

from attribution.estimators.offline import CustomEstimator, Noisy, Rules
from attribution.evidence import Visible
from attribution.scores import Failure, Scores
from sandbox.errors import InputError, suggestion
from sandbox.plugins import load_function, name_of
from sandbox.trajectory import Trajectory


class BlindEstimator(Protocol):
    """An estimator that sees only the visible trajectory."""

    @property
    def name(self) -> str: ...

    def scores(self, visible: Visible, repeats: int) -> Sequence[Scores | Failure]:
        """Return one set of scores for each repeat, which all strategies share."""


Estimator: TypeAlias = BlindEstimator | Noisy
EstimatorFunction: TypeAlias = Callable[[Trajectory], Iterable[float]]

ESTIMATORS: Mapping[str, Estimator] = {
    "rules": Rules(),
    "noisy": Noisy(),
}
LLM = "llm"
"""The estimator that needs a model, and so is built for each run."""


def find_estimator(source: str | EstimatorFunction) -> Estimator:
    """Return an estimator: one of ours by name, a `module:function`, or a function."""
    if callable(source):
        return CustomEstimator(name_of(source), source)
    if source in ESTIMATORS:
        return ESTIMATORS[source]
    if ":" in source:
        return CustomEstimator(source, load_function(source, "estimator"))
    raise InputError(
        f'There is no estimator "{source}".{suggestion(source, (*ESTIMATORS, LLM))} '
        f"Choose from {', '.join(ESTIMATORS)}, {LLM}, or write module:function."
    )
