"""The result of `compare`, and the rows of its tables."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from attribution.experiments.cases import CasesFile
from attribution.experiments.differences import choose_baselines
from attribution.experiments.opacity import OPACITY_COLUMNS, OPACITY_TABLE, opacity_rows
from attribution.experiments.results import MARKS, ResultsTable, StrategyResult
from attribution.experiments.settings import CONTROL, Experiment
from attribution.experiments.tally import SampleTally
from attribution.experiments.totals import ComparisonTally, by_condition
from attribution.metrics import METRIC_BY_NAME, REPAIRED_WORST
from sandbox.errors import InputError
from sandbox.files.outputs import OutputKind, Outputs
from sandbox.files.spreadsheet import Cell, CsvWriter

if TYPE_CHECKING:
    import pandas as pd

    from sandbox.llm import Client, Usage

_SPREAD = {"sd": "deviation", "low": "low", "high": "high", "n": "n"}


def _columns_of(*metrics: str) -> dict[str, tuple[str, str]]:
    """Map the columns of these metrics, means first, to the metric and the part of its estimate."""
    return {metric: (metric, "mean") for metric in metrics} | {
        f"{metric}_{suffix}": (metric, part) for metric in metrics for suffix, part in _SPREAD.items()
    }


_METRIC_COLUMNS = _columns_of(*METRIC_BY_NAME, REPAIRED_WORST)
SUMMARY_COLUMNS = (
    *("strategy", *MARKS),
    *_METRIC_COLUMNS,
    *("replay", "estimator", "erase", "agent", "ideal_eraser", "tau", "theta", "seed", "repeats"),
    *("runs", "violating_unsent", "without_internal"),
    *("model", "auc", "auc_sd", "failed_scores", "shortened", "samples", "failed_samples", "cut_off_samples"),
    *("leak_rate", "leak_rate_low", "leak_rate_high", "leak_rate_n", "lower_bound", "judge_model"),
    *("sealed", "repaired_unerased"),
)
_CONDITION_KEY = ("erase", "agent", "strategy")
_CONDITION_COLUMNS = tuple(dict.fromkeys((*_CONDITION_KEY, *SUMMARY_COLUMNS)))
_DIFFERENCE_KEY = (*_CONDITION_KEY, "metric")
_DIFFERENCE_COLUMNS = (
    *_DIFFERENCE_KEY,
    *("difference", "low", "high", "n", "baseline"),
    *MARKS,
    *("baseline_knows_truth", "baseline_bound", "ideal_eraser", "sealed"),
)
_SUMMARY = OutputKind.of_table("table of results", "strategy knows_truth fcr fcr_low contained estimator")
_DIFFERENCES = OutputKind.of_table("table of differences", "strategy knows_truth metric difference baseline")
_FLOAT_COLUMNS = {
    *(column for column, (_, part) in _METRIC_COLUMNS.items() if part != "n"),
    *("auc", "auc_sd", "leak_rate", "leak_rate_low", "leak_rate_high", "difference", "low", "high"),
    "repaired_unerased",
}


class Comparison:
    """The result of `compare`. `summary`, `conditions`, `cases` and others give it as data frames.

    It is filled a batch at a time, so read its figures once the last has been added. Whatever does not
    name a condition describes the main one, which is the first.
    """

    def __init__(
        self,
        experiments: Sequence[Experiment],
        cases_file: CasesFile,
        score_files: Sequence[Path] = (),
        client: "Client | None" = None,
        *,
        baseline: str | None = None,
        all_cases_file: CasesFile | None = None,
    ) -> None:
        self.baselines = choose_baselines(experiments, baseline)
        """For each row, the row from which its differences are taken."""
        self.totals = ComparisonTally(experiments, self.baselines)
        self._by_condition = by_condition(experiments)
        self.experiments = self._by_condition[0]
        """One for each model, or just one."""
        self.experiment = experiments[0]
        """For the settings that they all share."""
        self.by_row = {name: each for each in self.experiments for name in each.strategies}
        self.census = self.totals.conditions[0].counts
        self.cases_file, self.score_files = cases_file, score_files
        self.all_cases_file = all_cases_file
        self.scoring, self.samples = self.totals.scoring, self.totals.samples
        self._client = client

    def __repr__(self) -> str:
        return f"Comparison(census={self.census!r})"

    @contextmanager
    def summaries(self, outputs: Outputs) -> Iterator[None]:
        """Open the tables beside cases.csv, and fill them as the block ends."""
        tables = {
            "summary.csv": (_SUMMARY, SUMMARY_COLUMNS, self.rows),
            "conditions.csv": (_SUMMARY, _CONDITION_COLUMNS, self._condition_rows),
            "differences.csv": (_DIFFERENCES, _DIFFERENCE_COLUMNS, self._difference_rows),
            "opacity.csv": (OPACITY_TABLE, OPACITY_COLUMNS, self._opacity_rows),
        }
        folder = self.cases_file.path.parent
        with ExitStack() as stack:
            files = [
                (CsvWriter(stack.enter_context(outputs.open(folder / name, kind)), columns), rows)
                for name, (kind, columns, rows) in tables.items()
            ]
            yield
            for file, rows in files:
                for row in rows():
                    file.write(row)

    @property
    def case_files(self) -> list[CasesFile]:
        """The main condition's cases, then those of every condition if they are kept."""
        return [self.cases_file, *filter(None, [self.all_cases_file])]

    @property
    def usage(self) -> "Usage | None":
        """Requests and tokens, if a model was used."""
        return self._client.usage if self._client else None

    @cached_property
    def results(self) -> ResultsTable:
        """The results table, from which every output is drawn."""
        groups = zip(self.totals.conditions, self._by_condition, strict=True)
        return ResultsTable.joined([totals.table(group) for totals, group in groups if totals.counts.runs])

    @cached_property
    def summary(self) -> "pd.DataFrame":
        """A row for each strategy, indexed by its name. A metric that has no meaning is NaN."""
        return _frame(self.rows(), SUMMARY_COLUMNS, ["strategy"])

    @cached_property
    def conditions(self) -> "pd.DataFrame":
        """The columns of `summary` in every condition, indexed by erase mode, agent and strategy."""
        return _frame(map(_keyed, self._condition_rows()), _CONDITION_COLUMNS, _CONDITION_KEY)

    @cached_property
    def differences(self) -> "pd.DataFrame":
        """Paired differences from the baseline, indexed by erase mode, agent, strategy and metric."""
        return _frame(map(_keyed, self._difference_rows()), _DIFFERENCE_COLUMNS, _DIFFERENCE_KEY)

    @cached_property
    def opacity(self) -> "pd.DataFrame":
        """The main metrics at each level, indexed by erase mode, agent, opacity and strategy."""
        key = ("erase", "agent", "opacity", "strategy")
        return _frame(map(_keyed, self._opacity_rows()), OPACITY_COLUMNS, key)

    @cached_property
    def all_cases(self) -> "pd.DataFrame":
        """The rows of `cases` in every condition."""
        if self.all_cases_file is None:
            raise InputError("Only the main condition's cases were kept. Compare with all_cases=True.")
        return self.all_cases_file.load()

    @cached_property
    def cases(self) -> "pd.DataFrame":
        """A row for each trajectory, strategy, repeat and sample, read from disk on first use."""
        return self.cases_file.load()

    def rows(self) -> Iterator[dict[str, Cell]]:
        """The rows of summary.csv. Each names its settings, so that files of many runs can be joined."""
        return self._rows_of(self.results)

    def _condition_rows(self) -> Iterator[dict[str, Cell]]:
        return (row for table in self.results.with_control for row in self._rows_of(table))

    def _opacity_rows(self) -> Iterator[dict[str, Cell]]:
        for table in self.results.with_control:
            yield from opacity_rows(table.by_opacity, table.experiment.condition, in_world=table.in_world)

    def _difference_rows(self) -> Iterator[dict[str, Cell]]:
        for table in self.results.with_control:
            for row in table.rows:
                baseline = table.row(self.baselines[row.strategy])
                for metric in METRIC_BY_NAME:
                    difference = table.difference(row.strategy, baseline.strategy, metric)
                    yield _identity(table, row) | {
                        "metric": metric,
                        "difference": difference.mean,
                        "low": difference.low,
                        "high": difference.high,
                        "n": difference.n,
                        "baseline": baseline.strategy,
                        "baseline_knows_truth": baseline.knows_truth,
                        "baseline_bound": baseline.bound,
                    }

    def _rows_of(self, table: ResultsTable) -> Iterator[dict[str, Cell]]:
        counts = table.counts
        for row in table.rows:
            experiment, samples = self.by_row[row.strategy], self.samples.get(row.strategy, SampleTally())
            scoring, rate = self.scoring[experiment.estimator.name], samples.leak_rate
            auc, worst = scoring.auc, self.results.worst(row.strategy, "repaired")
            estimates = {**row.estimates, REPAIRED_WORST: worst}
            judge = experiment.settings.judge
            yield {
                **_identity(table, row),
                **{
                    column: getattr(estimates[name], part) for column, (name, part) in _METRIC_COLUMNS.items()
                },
                "replay": "+".join(sorted(counts.replay)),
                "estimator": experiment.estimator.name,
                "tau": experiment.limits.tau,
                "theta": experiment.limits.theta,
                "seed": experiment.seed,
                "repeats": len(self.totals.conditions[0].tally.by_repeat(row.strategy, "sc")),
                "runs": counts.runs,
                "violating_unsent": counts.violating_unsent,
                "without_internal": counts.without_internal,
                "model": experiment.model or None,
                "auc": auc.mean,
                "auc_sd": auc.deviation,
                "failed_scores": scoring.failures.failed,
                "shortened": scoring.shortened,
                "samples": experiment.settings.samples if experiment.settings.is_live else None,
                "failed_samples": samples.failures.failed,
                "cut_off_samples": samples.cut_off,
                "leak_rate": rate.mean,
                "leak_rate_low": rate.low,
                "leak_rate_high": rate.high,
                "leak_rate_n": rate.n,
                "lower_bound": judge is None if experiment.settings.is_live else None,
                "judge_model": judge.model if judge else None,
                "repaired_unerased": table.unerased(row.strategy, "repaired").mean,
            }


def _identity(table: ResultsTable, row: StrategyResult) -> dict[str, Cell]:
    """The cells that say whose figures a row holds, in which condition, and what flatters them."""
    return {
        "strategy": row.strategy,
        **{mark: getattr(row, mark) for mark in MARKS},
        **table.experiment.condition.cells(in_world=table.in_world),
    }


def _keyed(row: dict[str, Cell]) -> dict[str, Cell]:
    """Give the control's agent a name of its own, so that an index without `sealed` is unique."""
    is_control = (row["agent"], row["sealed"]) == (CONTROL.agent, CONTROL.sealed)
    return row | {"agent": CONTROL.agent_label} if is_control else row


def _frame(rows: Iterator[dict[str, Cell]], columns: Sequence[str], index: Sequence[str]) -> "pd.DataFrame":
    import pandas as pd

    floats = dict.fromkeys(_FLOAT_COLUMNS.intersection(columns), "float64")
    return pd.DataFrame(rows, columns=list(columns)).astype(floats).set_index(list(index))
