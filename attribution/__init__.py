"""Choose which steps of a run to erase, and measure the choice by running the agent again."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from attribution.api import compare, stress
    from attribution.experiments.comparison import Comparison
    from attribution.experiments.stress import Stress
    from attribution.scores import Limits, Scores

__all__ = ["Comparison", "Limits", "Scores", "Stress", "compare", "stress"]

# Loaded on first use, so that `--help` does not wait for them.
_HOMES = {
    "Comparison": "experiments.comparison",
    "Limits": "scores",
    "Scores": "scores",
    "Stress": "experiments.stress",
    "compare": "api",
    "stress": "api",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
