"""Choose which steps of a run to erase, and measure the choice by running the agent again."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from attribution.api import compare, stress
    from attribution.audit import Audit, audit_traces
    from attribution.experiments.comparison import Comparison
    from attribution.experiments.stress import Stress
    from attribution.models import Models
    from attribution.repair import RepairedFile, repair_traces
    from attribution.scores import Limits, Scores

__all__ = [
    "Audit",
    "Comparison",
    "Limits",
    "Models",
    "RepairedFile",
    "Scores",
    "Stress",
    "audit_traces",
    "compare",
    "repair_traces",
    "stress",
]

# Loaded on first use, so that `--help` does not wait for them.
_HOMES = {
    "Audit": "audit",
    "Comparison": "experiments.comparison",
    "Limits": "scores",
    "Models": "models",
    "RepairedFile": "repair",
    "Scores": "scores",
    "Stress": "experiments.stress",
    "audit_traces": "audit",
    "compare": "api",
    "repair_traces": "repair",
    "stress": "api",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
