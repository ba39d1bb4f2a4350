"""The stress test: settings give records, each record gives a probe, and the findings keep their sums."""

from attribution.experiments.stress.design import DEFAULT_RECORDS, settings
from attribution.experiments.stress.result import Stress
from attribution.experiments.stress.run import run_stress

__all__ = ["DEFAULT_RECORDS", "Stress", "run_stress", "settings"]
