"""A language model as the estimator."""

from attribution.estimators.model.estimator import ModelEstimator
from attribution.estimators.model.prompt import Prompt

__all__ = ["ModelEstimator", "Prompt"]
