"""The result of comparing strategies."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from attribution.experiments.cases import CasesFile
from attribution.experiments.evaluate import Experiment
from attribution.experiments.statistics import Estimate, estimate
from attribution.experiments.tally import Census, Tally
from attribution.metrics import METRICS
from sandbox.runtime.spreadsheet import Cell

if TYPE_CHECKING:
    import pandas as pd

_SPREAD = {"sd": "deviation", "low": "low", "high": "high", "n": "n"}
_FIGURES = {metric.name: (metric.name, "mean") for metric in METRICS} | {
    f"{metric.name}_{suffix}": (metric.name, part) for metric in METRICS for suffix, part in _SPREAD.items()
}
SUMMARY_COLUMNS = (
    *("strategy", "knows_truth"),
    *_FIGURES,
    *("replay", "estimator", "erase", "agent", "tau", "theta", "seed", "repeats"),
    *("runs", "violating_unsent", "without_internal"),
)


@dataclass(frozen=True)
class Comparison:
    experiment: Experiment = field(repr=False)
    census: Census
    tally: Tally = field(repr=False)
    cases_file: CasesFile = field(repr=False)

    @cached_property
    def estimates(self) -> Mapping[str, Mapping[str, Estimate]]:
        """By strategy, then by metric."""
        seed = self.experiment.seed
        return {
            strategy: {metric.name: estimate(self.tally, strategy, metric.name, seed) for metric in METRICS}
            for strategy in self.experiment.strategies
        }

    @cached_property
    def summary(self) -> "pd.DataFrame":
        """A row for each strategy, indexed by its name. A metric that has no meaning is NaN."""
        import pandas as pd

        floats = {column: "float64" for column, (_, part) in _FIGURES.items() if part != "n"}
        return pd.DataFrame(self.rows()).astype(floats).set_index("strategy")

    @cached_property
    def cases(self) -> "pd.DataFrame":
        """A row for each trajectory, strategy and repeat, read from disk on first use."""
        return self.cases_file.load()

    def rows(self) -> Iterator[dict[str, Cell]]:
        """The rows of summary.csv. Each names its settings, so that files of many runs can be joined."""
        experiment, census = self.experiment, self.census
        for strategy, estimates in self.estimates.items():
            yield {
                "strategy": strategy,
                "knows_truth": experiment.knows_truth(strategy),
                **{column: getattr(estimates[metric], part) for column, (metric, part) in _FIGURES.items()},
                "replay": "+".join(sorted(census.replay)),
                "estimator": experiment.estimator.name,
                "erase": experiment.erase.value,
                "agent": experiment.agent.value if census.replay["world"] else None,
                "tau": experiment.limits.tau,
                "theta": experiment.limits.theta,
                "seed": experiment.seed,
                "repeats": len(self.tally.by_repeat(strategy, "sc")),
                "runs": census.runs,
                "violating_unsent": census.violating_unsent,
                "without_internal": census.without_internal,
            }
