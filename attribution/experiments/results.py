"""The results table: a row for each strategy and an estimate for each metric.

`compare` and `stress` each build one. The terminal, the HTML report, the paper's tables, the figures and
the headline are all drawn from it.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from attribution.experiments.differences import PairedTally
from attribution.experiments.settings import Condition, Experiment, without_control
from attribution.experiments.statistics import Estimate, Sum
from attribution.experiments.tally import RunCounts, Tally
from attribution.metrics import METRICS, Metric
from sandbox.outcome import Erase

MARKS = ("knows_truth", "bound", "guard")
"""The fields of a row that say how to read its figures, as columns of a CSV file."""


@dataclass(frozen=True, slots=True)
class StrategyResult:
    """One strategy's row of the results table. Index it by the name of a metric or of a disagreement."""

    strategy: str
    knows_truth: bool
    reads_scores: bool
    estimates: Mapping[str, Estimate]
    contained_by_family: Mapping[str, Sum]
    """Over the leaking cases. A composed template counts under each of its families."""
    bound: bool = False
    """Whether it was judged by the replay that it searched."""
    guard: bool = False
    """Whether it prevents leaks, where the other rows repair them."""
    unerased_row: str | None = None
    """For a live agent, the row in which the same agent works with nothing erased."""

    @classmethod
    def of(
        cls,
        strategy: str,
        experiment: Experiment,
        tally: Tally,
        contained_by_family: Mapping[str, Sum],
        **other_estimates: Estimate,
    ) -> "StrategyResult":
        """Estimate each of the tally's metrics for one of the experiment's strategies."""
        estimates = {name: tally.estimate(strategy, name, experiment.seed) for name in tally.metrics}
        return cls(
            strategy,
            experiment.knows_truth(strategy),
            experiment.reads_scores(strategy),
            estimates | other_estimates,
            contained_by_family,
            bound=strategy in tally.bounds,
            guard=experiment.is_guard(strategy),
            unerased_row=experiment.unerased_row,
        )

    @property
    def for_reference(self) -> bool:
        """Whether its figures flatter it, since it knows the truth or searched its own judge."""
        return self.knows_truth or self.bound

    def __getitem__(self, metric: str) -> Estimate:
        return self.estimates[metric]


@dataclass(frozen=True, slots=True)
class ResultsTable:
    """Every strategy's results, with the runs and the settings behind them."""

    rows: Sequence[StrategyResult]
    counts: RunCounts
    conditions: Sequence[Condition]
    """The rows are pooled over these: each run counts once in each."""
    experiment: Experiment
    """For the settings that all rows share."""
    others: Sequence["ResultsTable"] = ()
    """The same strategies in each further condition of a comparison, but for the control."""
    paired: PairedTally | Tally | None = None
    """What the differences between rows are taken from. A plain tally will do if every row has every case."""
    control: "ResultsTable | None" = None
    """The same strategies in the control, which is shown, and counts towards nothing."""
    by_opacity: Mapping[int, Sequence[StrategyResult]] = field(default_factory=dict)
    """The same rows, with a few of the metrics, over the records of each level."""

    @staticmethod
    def joined(tables: Sequence["ResultsTable"]) -> "ResultsTable":
        """Join tables of one condition each, the main one first."""
        by_condition = {table.experiment.condition: table for table in tables}
        main, *others = map(by_condition.pop, without_control(list(by_condition)))
        return replace(main, others=others, control=next(iter(by_condition.values()), None))

    @property
    def by_condition(self) -> list["ResultsTable"]:
        """A table for each condition that counts, the main one first."""
        return [self, *self.others]

    @property
    def with_control(self) -> list["ResultsTable"]:
        """A table for each condition to show: those that count, then the control."""
        return [*self.by_condition, *filter(None, [self.control])]

    @property
    def sealed(self) -> "ResultsTable | None":
        """The table that differs from the control only by the seal."""
        wanted = self.control and self.control.experiment.condition._replace(sealed=True)
        return next((table for table in self.others if table.experiment.condition == wanted), None)

    @property
    def unerased_rows(self) -> list[StrategyResult]:
        """For each live agent, the row in which it works with nothing erased."""
        return [row for row in self.rows if row.strategy == row.unerased_row]

    @property
    def in_world(self) -> bool:
        """Whether any run was made again in its world, and so had an agent."""
        return self.counts.replay["world"] > 0

    @property
    def ideal_eraser(self) -> bool:
        """Whether a mask knew the scenario's true facts, as no user's does."""
        redacts = any(condition.erase is Erase.REDACT for condition in self.conditions)
        return redacts and self.in_world

    @property
    def goal(self) -> str:
        """The metric to rank by. A recorded run has no task to check, so with any it is containment."""
        return "repaired" if self.n("repaired") and not self.counts.replay["recorded"] else "contained"

    @property
    def methods(self) -> list[StrategyResult]:
        """The ways to repair that may be ranked: neither bounds nor guards."""
        return [row for row in self.rows if not (row.for_reference or row.guard)]

    @property
    def bounds(self) -> list[StrategyResult]:
        """The rows that are only for reference."""
        return [row for row in self.rows if row.for_reference]

    @property
    def guards(self) -> list[StrategyResult]:
        """The rows that prevent."""
        return [row for row in self.rows if row.guard]

    @property
    def columns(self) -> list[Metric]:
        """The metrics that have a meaning for these runs, less `replays`, which only a search spends."""
        return [metric for metric in METRICS if metric.name != "replays" and self.n(metric.name)]

    def row(self, strategy: str) -> StrategyResult:
        """The row of this strategy."""
        return next(row for row in self.rows if row.strategy == strategy)

    def worst_at(self, opacity: int, strategy: str, metric: str) -> Estimate:
        """A strategy's lowest estimate in any condition, over the records of one level of opacity."""
        rows = (row for table in self.by_condition for row in table.by_opacity.get(opacity, ()))
        return _lowest(row[metric] for row in rows if row.strategy == strategy)

    def means(self, strategy: str, metric: str) -> list[float]:
        """A strategy's mean in each condition where it has one."""
        return [each.mean for each in self._in_each_condition(strategy, metric) if each.mean is not None]

    def worst(self, strategy: str, metric: str) -> Estimate:
        """A strategy's estimate in the condition where its mean is lowest."""
        return _lowest(self._in_each_condition(strategy, metric))

    def unerased(self, strategy: str, metric: str) -> Estimate:
        """The estimate for a row's live agent with nothing erased. It is empty for a scripted agent."""
        name = self.row(strategy).unerased_row
        return self.row(name)[metric] if name else Estimate()

    def difference(self, strategy: str, rival: str, metric: str) -> Estimate:
        """`strategy` minus `rival`, paired, or an empty estimate if that was not kept."""
        if self.paired is None:
            return Estimate()
        return self.paired.difference(strategy, rival, metric, self.experiment.seed)

    def n(self, metric: str) -> int:
        """The most trajectories behind any row's mean of this metric."""
        return max(row[metric].n for row in self.rows)

    def _in_each_condition(self, strategy: str, metric: str) -> list[Estimate]:
        return [table.row(strategy)[metric] for table in self.by_condition]


def _lowest(estimates: Iterable[Estimate]) -> Estimate:
    """The estimate with the lowest mean, of those that rest on any run."""
    return min((each for each in estimates if each.n), key=lambda each: each.mean or 0, default=Estimate())
