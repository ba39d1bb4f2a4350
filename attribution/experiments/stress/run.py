"""Run the stress test over every setting's records, and add up what it finds."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from attribution.experiments.results import ResultsTable, StrategyResult
from attribution.experiments.run import Threads
from attribution.experiments.settings import Condition, Experiment
from attribution.experiments.statistics import Sum
from attribution.experiments.stress import design
from attribution.experiments.stress.design import RecordBatch, StressSetting
from attribution.experiments.stress.effects import Demonstration
from attribution.experiments.stress.examples import Counterexample, Example, smallest
from attribution.experiments.stress.measure import PairInteraction, StressResult, Unscored, stress_record
from attribution.experiments.stress.tables import TABLES, CsvRow
from attribution.experiments.tally import FailureCount, RunCounts, Tally
from attribution.metrics import METRICS
from attribution.scores import Limits
from sandbox.errors import InputError, RunError
from sandbox.files.outputs import OutputKind, Outputs, joining
from sandbox.files.spreadsheet import CsvWriter
from sandbox.parallel.workers import Workers
from sandbox.plugins import prints_aside
from sandbox.traces import dump_record
from sandbox.traces.native import RECORD_START

if TYPE_CHECKING:
    import pandas as pd

ALL_FAMILIES = "all"
COUNTEREXAMPLES_FILE = "counterexamples.jsonl"
TABLE_FILES = {name: f"stress_{name}.csv" for name in TABLES}

_EXAMPLES = OutputKind.of_lines("file of counterexamples", RECORD_START + r'[^"]+-[0-9a-f]{12}"')
_TELLING_COLUMNS = {
    "summary": "family setting dials strategy knows_truth",
    "conditions": "erase agent ideal_eraser strategy knows_truth",
    "disagreement": "family strategy projected_ok_not_contained",
    "differences": "family strategy knows_truth minus",
    "noise": "noise strategy knows_truth minus",
    "grid": "estimator knows_truth tau theta",
    "interactions": "family r_squared strongest_index",
    "counterexamples": "family fault wrong_claims refutes",
    "effects": "family effect refutes",
}
_TABLE_KINDS = {
    name: OutputKind.of_table("table of a stress test", _TELLING_COLUMNS[name]) for name in TABLES
}


@dataclass(slots=True)
class FamilyTally:
    """One family's fit to the additive model, its strongest interactions and its examples."""

    r_squared: defaultdict[str, Sum] = field(default_factory=lambda: defaultdict(Sum))
    """By template."""
    positive: PairInteraction | None = None
    negative: PairInteraction | None = None
    counterexample: Counterexample | None = None
    demonstration: Demonstration | None = None

    @property
    def strongest(self) -> PairInteraction | None:
        pairs = filter(None, (self.positive, self.negative))
        return max(pairs, key=lambda pair: abs(pair.index), default=None)

    def add(self, result: StressResult) -> None:
        """Add one record of this family."""
        self.counterexample = smallest((self.counterexample, result.counterexample))
        self.demonstration = smallest((self.demonstration, result.demonstration))
        if result.interactions:
            self.r_squared[result.template].add(result.interactions.r_squared)
            for pair in result.interactions.pairs:
                if pair.index > (self.positive.index if self.positive else 0):
                    self.positive = pair
                if pair.index < (self.negative.index if self.negative else 0):
                    self.negative = pair


class StressTally:
    """The sums and extremes of a stress test. Its size does not depend on the number of records."""

    def __init__(self) -> None:
        self.census, self.scoring = RunCounts(), FailureCount()
        self.runs = Counter[StressSetting]()
        self.families: defaultdict[str, FamilyTally] = defaultdict(FamilyTally)
        self.tallies: defaultdict[tuple[StressSetting, Condition], Tally]
        self.tallies = defaultdict(lambda: Tally(design.STRESS_METRICS))
        swept = [metric for metric in METRICS if metric.name in design.SWEEP_METRICS]
        self.noise = {level: Tally(swept) for level in design.NOISE_LEVELS}
        self.grid = defaultdict[tuple[str, Limits], Tally](lambda: Tally(swept))

    def add(self, result: StressResult | Unscored) -> None:
        """Add one record."""
        if isinstance(result, Unscored):
            self.scoring.add(result.trajectory_id, result.cause)
            return
        first = next(iter(result.conditions.values()))
        self.scoring.add(first.trajectory_id, "")
        self.census.add(first)
        self.runs[result.setting] += 1
        self.families[result.setting.family].add(result)
        for condition, evaluation in result.conditions.items():
            self.tallies[result.setting, condition].add(*evaluation.cases)
        for level, evaluation in result.noise.items():
            self.noise[level].add(*evaluation.cases)
        for point, evaluation in result.grid.items():
            self.grid[point].add(*evaluation.cases)


@dataclass(frozen=True)
class Stress:
    """The result of `stress`. `table` gives each of its tables as a data frame."""

    experiment: Experiment = field(repr=False)
    settings: Sequence[StressSetting] = field(repr=False)
    findings: StressTally = field(repr=False)
    out: Path | None
    conditions: Sequence[Condition] = design.CONDITIONS

    @cached_property
    def by_condition(self) -> Mapping[Condition, Tally]:
        """Each condition's tally over all families and settings."""
        tallies = {condition: Tally(design.STRESS_METRICS) for condition in self.conditions}
        for (_, condition), tally in self.findings.tallies.items():
            tallies[condition].merge(tally)
        return tallies

    @cached_property
    def by_family(self) -> Mapping[str, Tally]:
        """Each family's tally over its settings and conditions, after that of all families together."""
        overall = Tally(design.STRESS_METRICS)
        families = {family: Tally(overall.metrics) for family in self.findings.families}
        for (setting, _), tally in self.findings.tallies.items():
            families[setting.family].merge(tally)
        for tally in families.values():
            overall.merge(tally)
        return {ALL_FAMILIES: overall, **families}

    @cached_property
    def results(self) -> ResultsTable:
        """The results table, pooled over every family, setting and condition."""
        rows = []
        for strategy in self.experiment.strategies:
            contained = {
                family: total
                for family in self.findings.families
                if (total := self.by_family[family].total(strategy, "contained")).count
            }
            rows.append(StrategyResult.of(strategy, self.experiment, self.by_family[ALL_FAMILIES], contained))
        return ResultsTable(rows, self.findings.census, self.conditions, self.experiment)

    @property
    def baseline(self) -> str:
        """The strategy that the others are compared with: Greedy or, without it, the first."""
        return "greedy" if "greedy" in self.experiment.strategies else next(iter(self.experiment.strategies))

    @property
    def counterexamples(self) -> dict[str, Counterexample]:
        """The gravest counterexample of each family that has one, failures first."""
        found = [
            (name, each.counterexample)
            for name, each in self.findings.families.items()
            if each.counterexample
        ]
        return dict(sorted(found, key=lambda pair: pair[1].fault.gravity))

    @property
    def effects(self) -> dict[str, Demonstration]:
        """For each family, an erasure that shows its effect, if one was found."""
        return {
            name: each.demonstration for name, each in self.findings.families.items() if each.demonstration
        }

    @property
    def examples(self) -> list[Example]:
        """The counterexamples, then the effects."""
        return [*self.counterexamples.values(), *self.effects.values()]

    def command(self, counterexample: Example) -> str | None:
        """The shell command that replays an example, or None if no file was written."""
        return counterexample.command(self.out / COUNTEREXAMPLES_FILE) if self.out else None

    def rows(self, name: str) -> Iterator[CsvRow]:
        """The rows of stress_NAME.csv."""
        if name not in TABLES:
            raise InputError(f'There is no table "{name}". Choose from {", ".join(TABLES)}.')
        return TABLES[name](self)

    def table(self, name: str = "summary") -> "pd.DataFrame":
        """stress_NAME.csv as a data frame."""
        import pandas as pd

        return pd.DataFrame(self.rows(name))


def run_stress(
    settings: Sequence[StressSetting],
    experiment: Experiment,
    workers: Workers | Threads,
    out: Path | None,
    progress: Callable[[int], object],
    conditions: Sequence[Condition] = design.CONDITIONS,
    outputs: Outputs | None = None,
) -> Stress:
    """Run the stress test, and write its tables and examples into `out`, if given.

    Every file is opened before any work, so that a folder that cannot be written costs nothing.
    """
    tally = partial(_tally, settings, experiment, conditions, workers, progress)
    if out is None:
        return Stress(experiment, settings, tally(), None, conditions)
    with joining(outputs) as written, ExitStack() as stack:
        records = stack.enter_context(written.open(out / COUNTEREXAMPLES_FILE, _EXAMPLES))
        files = {
            name: stack.enter_context(written.open(out / file, _TABLE_KINDS[name]))
            for name, file in TABLE_FILES.items()
        }
        stress = Stress(experiment, settings, tally(), out, conditions)
        by_id = {each.record.id: each.record for each in stress.examples}
        records.writelines(dump_record(record) + "\n" for record in by_id.values())
        for name, file in files.items():
            if rows := list(stress.rows(name)):
                writer = CsvWriter(file, list(rows[0]))
                for row in rows:
                    writer.write(row)
    return stress


def _tally(
    settings: Sequence[StressSetting],
    experiment: Experiment,
    conditions: Sequence[Condition],
    workers: Workers | Threads,
    progress: Callable[[int], object],
) -> StressTally:
    tally = StressTally()
    batches = [batch for setting in settings for batch in setting.batches()]
    if isinstance(workers, Threads):
        from sandbox.llm.threads import ordered_map

        finished = ordered_map(partial(_stress_batch, (experiment, conditions)), batches, workers.count)
    else:
        finished = workers.map(_stress_batch, (experiment, conditions), batches, size=len(batches))
    with closing(finished):
        for results in finished:
            for result in results:
                tally.add(result)
            progress(len(results))
    if not tally.census.runs:
        raise RunError(
            f"No trajectory could be scored. The first was {tally.scoring.first}. Try another model."
        )
    return tally


def _stress_batch(
    shared: tuple[Experiment, Sequence[Condition]], batch: RecordBatch
) -> list[StressResult | Unscored]:
    experiment, conditions = shared
    with prints_aside():
        return [
            stress_record(record, batch.setting, experiment, conditions)
            for record in batch.records(experiment.seed)
        ]
