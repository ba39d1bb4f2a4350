"""Results for each level of opacity: how much of a figure hangs on field names that tell what a value is."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from attribution.experiments.results import MARKS, StrategyResult
from attribution.experiments.settings import Condition, Experiment
from attribution.experiments.tally import Tally
from attribution.metrics import METRIC_BY_NAME, Case
from sandbox.files.outputs import OutputKind
from sandbox.files.spreadsheet import Cell

_METRICS = ("stopped", "contained", "task_done", "repaired", "sc_leaking", "false_trigger")
_PARTS = {"": "mean", "_low": "low", "_high": "high", "_n": "n"}

OPACITY_COLUMNS = (
    *("erase", "agent", "sealed", "ideal_eraser", "opacity", "strategy", *MARKS),
    *(metric + suffix for metric in _METRICS for suffix in _PARTS),
)
OPACITY_TABLE = OutputKind.of_table(
    "table of results by opacity", "opacity strategy knows_truth repaired_low"
)


class OpacityTally:
    """One condition's sums for each level. A record that states no level is in none."""

    def __init__(self) -> None:
        self._tallies: dict[int, Tally] = {}

    def add_samples(self, samples: Sequence[Case], template: str) -> None:
        """Add the samples of one case."""
        if (level := samples[0].opacity) is not None:
            self._tally(level).add_samples(samples, template)

    def merge(self, other: "OpacityTally", cluster_of: Callable[[str], str]) -> None:
        """As `Tally.merge`."""
        for level, tally in other._tallies.items():
            self._tally(level).merge(tally, cluster_of)

    def results(self, experiments: Sequence[Experiment]) -> dict[int, list[StrategyResult]]:
        """Estimate every row at each level, given the experiment for each model."""
        return {
            level: [
                StrategyResult.of(name, each, tally, {}) for each in experiments for name in each.strategies
            ]
            for level, tally in sorted(self._tallies.items())
        }

    def _tally(self, level: int) -> Tally:
        if level not in self._tallies:
            self._tallies[level] = Tally([METRIC_BY_NAME[name] for name in _METRICS])
        return self._tallies[level]


def opacity_rows(
    results: Mapping[int, Sequence[StrategyResult]], condition: Condition, *, in_world: bool = True
) -> Iterator[dict[str, Cell]]:
    """Give one condition's rows of the CSV file."""
    for level, rows in results.items():
        for row in rows:
            yield {
                **condition.cells(in_world=in_world),
                "opacity": level,
                **{name: getattr(row, name) for name in ("strategy", *MARKS)},
                **{name + end: getattr(row[name], part) for name in _METRICS for end, part in _PARTS.items()},
            }
