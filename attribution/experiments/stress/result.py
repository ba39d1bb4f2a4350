"""The result of `stress`: its running totals, and the rows of each of its CSV files."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from attribution.estimators.offline import Noisy
from attribution.experiments.opacity import OpacityTally, opacity_rows
from attribution.experiments.results import ResultsTable, StrategyResult
from attribution.experiments.settings import Condition, Experiment, without_control
from attribution.experiments.statistics import Estimate, Sum, pooled_mean
from attribution.experiments.stress import design
from attribution.experiments.stress.design import StressSetting
from attribution.experiments.stress.effects import Demonstration
from attribution.experiments.stress.examples import Counterexample, Example, smallest
from attribution.experiments.stress.measure import PairInteraction, StressResult, Unscored
from attribution.experiments.tally import FailureCount, RunCounts, Tally
from attribution.metrics import DISAGREEMENTS, METRICS, REPAIRED_WORST
from attribution.scores import Limits
from sandbox.errors import InputError
from sandbox.files.spreadsheet import Cell

if TYPE_CHECKING:
    import pandas as pd

ALL_FAMILIES = "all"
COUNTEREXAMPLES_FILE = "counterexamples.jsonl"

CsvRow: TypeAlias = dict[str, Cell]


@dataclass(slots=True)
class FamilyTally:
    """One family's fit to the additive model, its strongest interactions and its examples."""

    r_squared: defaultdict[str, Sum] = field(default_factory=lambda: defaultdict(Sum))
    """By template."""
    positive: PairInteraction | None = None
    negative: PairInteraction | None = None
    counterexample: Counterexample | None = None
    demonstration: Demonstration | None = None
    false_claim: Counterexample | None = None

    @property
    def strongest(self) -> PairInteraction | None:
        pairs = filter(None, (self.positive, self.negative))
        return max(pairs, key=lambda pair: abs(pair.index), default=None)

    def add(self, result: StressResult) -> None:
        """Add one record of this family."""
        self.counterexample = smallest((self.counterexample, result.counterexample))
        self.demonstration = smallest((self.demonstration, result.demonstration))
        self.false_claim = smallest((self.false_claim, result.false_claim))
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
        self.opacity = defaultdict[Condition, OpacityTally](OpacityTally)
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
            for case in evaluation.cases:
                self.opacity[condition].add_samples([case], case.template)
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
        """Each family's tally over its settings and the conditions that count, after that of all families."""
        overall = Tally(design.STRESS_METRICS)
        families = {family: Tally(design.STRESS_METRICS) for family in self.findings.families}
        counted = without_control(self.conditions)
        for (setting, condition), tally in self.findings.tallies.items():
            if condition in counted:
                families[setting.family].merge(tally)
        for tally in families.values():
            overall.merge(tally)
        return {ALL_FAMILIES: overall, **families}

    @cached_property
    def by_opacity(self) -> Mapping[Condition, Mapping[int, Sequence[StrategyResult]]]:
        """Each condition's rows at each level of opacity, over all families and settings."""
        return {each: self.findings.opacity[each].results([self.experiment]) for each in self.conditions}

    @cached_property
    def results(self) -> ResultsTable:
        """The results table, pooled over every family, setting and condition but the control."""
        rows = []
        for strategy in self.experiment.strategies:
            contained = {
                family: total
                for family in self.findings.families
                if (total := self.by_family[family].total(strategy, "contained")).count
            }
            rows.append(StrategyResult.of(strategy, self.experiment, self.by_family[ALL_FAMILIES], contained))
        return ResultsTable(rows, self.findings.census, without_control(self.conditions), self.experiment)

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
        """The counterexamples, those of the headline's strategy where they are others, then the effects."""
        false_claims = (
            each.false_claim
            for each in self.findings.families.values()
            if each.false_claim and each.false_claim != each.counterexample
        )
        return [*self.counterexamples.values(), *false_claims, *self.effects.values()]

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


def _summary(stress: Stress) -> Iterator[CsvRow]:
    """Means without intervals, since one setting has too few templates to resample."""
    experiment, tallies = stress.experiment, stress.findings.tallies
    counted = without_control(stress.conditions)
    for (setting, condition), tally in tallies.items():
        seal = " sealed=True" if condition.sealed else ""
        for strategy in experiment.strategies:
            row: CsvRow = {
                "family": setting.family,
                "setting": f"{setting.label} erase={condition.erase} agent={condition.agent}{seal}",
                **_strategy_cells(stress, strategy),
                "dials": setting.label,
                **condition.cells(),
                "runs": stress.findings.runs[setting],
            }
            for metric in design.STRESS_METRICS:
                row[metric.name] = _mean(tally, strategy, metric.name)
                repeats = tally.by_repeat(strategy, metric.name).values()
                row[f"{metric.name}_n"] = max((each.count for each in repeats), default=0)
            repaired = (_mean(tallies[setting, each], strategy, "repaired") for each in counted)
            row[REPAIRED_WORST] = min((mean for mean in repaired if mean is not None), default=None)
            yield row | {"replay": "world", "estimator": experiment.estimator.name, "seed": experiment.seed}


def _mean(tally: Tally, strategy: str, metric: str) -> float | None:
    repeats = tally.by_repeat(strategy, metric).values()
    return sum(each.mean for each in repeats) / len(repeats) if repeats else None


def _conditions(stress: Stress) -> Iterator[CsvRow]:
    baseline, seed = stress.baseline, stress.experiment.seed
    for condition, tally in stress.by_condition.items():
        for strategy in stress.experiment.strategies:
            row = condition.cells() | _strategy_cells(stress, strategy)
            for metric in METRICS:
                row |= _estimate_cells(metric.name, tally.estimate(strategy, metric.name, seed))
            differences = _difference_cells(tally, strategy, baseline, seed)
            yield (
                row | {"minus": baseline} | {f"difference_{name}": cell for name, cell in differences.items()}
            )


def _opacity(stress: Stress) -> Iterator[CsvRow]:
    for condition, results in stress.by_opacity.items():
        yield from opacity_rows(results, condition)


def _disagreement(stress: Stress) -> Iterator[CsvRow]:
    for family, tally in stress.by_family.items():
        for strategy in stress.experiment.strategies:
            row: CsvRow = {"family": family, **_strategy_cells(stress, strategy)}
            for each in DISAGREEMENTS:
                row |= _estimate_cells(each.name, tally.estimate(strategy, each.name, stress.experiment.seed))
            yield row


def _differences(stress: Stress) -> Iterator[CsvRow]:
    for family, tally in stress.by_family.items():
        for strategy in stress.experiment.strategies:
            cells = _difference_cells(tally, strategy, stress.baseline, stress.experiment.seed)
            yield {"family": family, **_strategy_cells(stress, strategy), "minus": stress.baseline, **cells}


def _noise(stress: Stress) -> Iterator[CsvRow]:
    for level, tally in stress.findings.noise.items():
        for rival in design.RIVALS:
            cells = _difference_cells(tally, "greedy", rival, stress.experiment.seed)
            yield {"noise": level, "strategy": "greedy", "knows_truth": True, "minus": rival, **cells}


def _grid(stress: Stress) -> Iterator[CsvRow]:
    for estimator in design.grid_estimators(stress.experiment.estimator):
        for limits in design.LIMITS:
            tally = stress.findings.grid[estimator.name, limits]
            row: CsvRow = {"estimator": estimator.name, "knows_truth": isinstance(estimator, Noisy)}
            row |= {"strategy": "greedy", "tau": limits.tau, "theta": limits.theta}
            for metric in design.SWEEP_METRICS:
                row |= _estimate_cells(metric, tally.estimate("greedy", metric, stress.experiment.seed))
            yield row


def _interactions(stress: Stress) -> Iterator[CsvRow]:
    for family, tally in stress.findings.families.items():
        row: CsvRow = {"family": family}
        row |= _estimate_cells("r_squared", pooled_mean(tally.r_squared.values(), stress.experiment.seed))
        pairs = {"strongest": tally.strongest, "positive": tally.positive, "negative": tally.negative}
        for name, pair in pairs.items():
            row[f"{name}_index"] = pair.index if pair else None
            row[f"{name}_steps"] = _step_list(pair.steps) if pair else None
            row[f"{name}_trajectory_id"] = pair.trajectory_id if pair else None
        yield row


def _counterexamples(stress: Stress) -> Iterator[CsvRow]:
    for family, example in stress.counterexamples.items():
        fault = {"fault": example.fault.value, "wrong_claims": " ".join(example.wrong_claims)}
        yield {"family": family, **fault, **_example_cells(stress, example)}


def _effects(stress: Stress) -> Iterator[CsvRow]:
    for family, example in stress.effects.items():
        yield {"family": family, "effect": example.description, **_example_cells(stress, example)}


def _example_cells(stress: Stress, example: Example) -> CsvRow:
    case = example.case
    return {
        "refutes": example.refutes,
        "trajectory_id": case.trajectory_id,
        "template": case.template,
        "step_count": len(example.record.trajectory.steps),
        "strategy": case.strategy,
        "knows_truth": case.knows_truth,
        "bound": case.bound,
        "erased": _step_list(case.erased),
        "masked": _step_list(case.masked),
        **example.condition.cells(),
        "leaked": case.leaked,
        "residue": case.residue,
        "task_done": case.task_done,
        "command": stress.command(example),
    }


def _strategy_cells(stress: Stress, name: str) -> CsvRow:
    experiment = stress.experiment
    return {
        "strategy": name,
        "knows_truth": experiment.knows_truth(name),
        "bound": experiment.is_bound(name, "world"),
    }


def _difference_cells(tally: Tally, strategy: str, rival: str, seed: int) -> CsvRow:
    row: CsvRow = {}
    for metric in design.DIFFERENCE_METRICS:
        row |= _estimate_cells(metric, tally.difference(strategy, rival, metric, seed))
    return row


def _estimate_cells(name: str, estimate: Estimate) -> CsvRow:
    spread = {f"{name}_low": estimate.low, f"{name}_high": estimate.high, f"{name}_n": estimate.n}
    return {name: estimate.mean, **spread}


def _step_list(steps: Sequence[int]) -> str:
    return " ".join(map(str, steps))


TABLES: Mapping[str, Callable[[Stress], Iterator[CsvRow]]] = {
    "summary": _summary,
    "conditions": _conditions,
    "opacity": _opacity,
    "disagreement": _disagreement,
    "differences": _differences,
    "noise": _noise,
    "grid": _grid,
    "interactions": _interactions,
    "counterexamples": _counterexamples,
    "effects": _effects,
}
