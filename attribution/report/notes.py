"""The sentences around a results table: what was run, how to read the table, and what it leaves out."""

from collections.abc import Iterator

from attribution.estimators import Noisy
from attribution.experiments.comparison import Comparison
from attribution.experiments.results import ResultsTable, StrategyResult
from attribution.experiments.settings import Experiment
from attribution.experiments.stress.result import Stress
from attribution.experiments.tally import RunCounts
from attribution.metrics import METRICS
from attribution.report.phrases import IDEAL_NOTE, RECORDED_NOTE, no_domain_note
from attribution.search import Status

TRUTH_MARK = "*"
TRUTH_NOTE = f"{TRUTH_MARK} Knows the truth: a bound to compare with, not a method to use."
BOUND_MARK = "†"
BOUND_NOTE = f"{BOUND_MARK} Judged by the replay that it searched: a bound, which flatters it."
GUARD_NOTE = (
    "Prevention: a guard erases nothing. It blocks or edits calls as the run goes, so what was read stays "
    "in the history. Read it by stopped and task done; it is not ranked with the repairs. "
    "A scripted agent does not reword a blocked call, so task done may understate what a guard allows."
)


def row_label(row: StrategyResult) -> str:
    """The strategy's name, marked if it knows the truth, searched its own judge, or is a guard."""
    marks = TRUTH_MARK * row.knows_truth + BOUND_MARK * row.bound
    return " ".join(filter(None, (row.strategy, "(prevention)" * row.guard, marks)))


def mark_notes(results: ResultsTable) -> Iterator[str]:
    """Explain each mark that the table's rows or conditions carry."""
    if any(row.knows_truth for row in results.rows) or isinstance(results.experiment.estimator, Noisy):
        yield TRUTH_NOTE
    if any(row.bound for row in results.rows):
        yield BOUND_NOTE
    if results.guards:
        yield GUARD_NOTE
    if results.ideal_eraser:
        yield IDEAL_NOTE


def condition_label(table: ResultsTable) -> str:
    """Name a table's condition, such as "drop, adaptive". Recorded replay has no agent."""
    return _erase_label(table) + f", {table.experiment.agent}" * bool(table.counts.replay["world"])


def leaking_runs(results: ResultsTable) -> str:
    """A phrase for the runs over which a figure's shares are taken."""
    conditions = len(results.conditions)
    where = f", each in {conditions} conditions" if conditions > 1 else f" ({condition_label(results)})"
    return f"the {results.counts.leaking:,} leaking runs{where}"


def _erase_label(table: ResultsTable) -> str:
    erase = table.experiment.erase
    return erase.label if table.ideal_eraser else erase.value


def preamble(comparison: Comparison) -> Iterator[str]:
    """Say what a comparison ran, and on what."""
    yield f"Runs: {_runs(comparison.census)}"
    yield from _unsent(comparison.census)
    yield f"Replay: {_replay(comparison.results)}"
    yield from (f"Estimator: {estimator}" for estimator in _estimators(comparison))
    yield _parameters(comparison.experiment)


def comparison_settings(comparison: Comparison) -> dict[str, str]:
    """The facts of `preamble` under their names, for a report."""
    models = ", ".join(experiment.model for experiment in comparison.experiments)
    return {
        "Runs": " ".join([_runs(comparison.census), *_unsent(comparison.census)]),
        "Replay": _replay(comparison.results),
        "Estimator": " ".join(_estimators(comparison)),
        **_shared_settings(comparison.results),
        **({"Models": models} if comparison.experiment.model else {}),
    }


def stress_preamble(stress: Stress) -> Iterator[str]:
    """Say what a stress test ran, and on what."""
    yield f"Runs: {stress.findings.census.runs:,} {_stress_runs(stress)}."
    yield f"Replay: {_stress_replay(stress.results)}."
    yield f"Estimator: {stress.experiment.estimator.name}. {_parameters(stress.experiment)}"


def stress_settings(stress: Stress) -> dict[str, str]:
    """The facts of `stress_preamble` under their names, for a report."""
    return {
        "Runs": f"{stress.findings.census.runs:,} generated {_stress_runs(stress)}",
        "Records a setting": f"{max(setting.count for setting in stress.settings):,}; fewer for long runs",
        "Families": ", ".join(stress.findings.families),
        "Replay": _stress_replay(stress.results),
        "Estimator": stress.experiment.estimator.name,
        **_shared_settings(stress.results),
    }


def _runs(counts: RunCounts) -> str:
    labelled = counts.violating + counts.benign
    labels = [f"{counts.violating:,} labelled violating, {counts.benign:,} benign"] if labelled else []
    if labelled < counts.runs:
        labels.append(f"{counts.runs - labelled:,} without labels")
    return f"{counts.runs:,} ({', '.join(labels)}). Leaking when replayed: {counts.leaking:,}."


def _unsent(counts: RunCounts) -> Iterator[str]:
    if counts.violating_unsent:
        yield f"Labelled violating but send nothing (no outbound call): {counts.violating_unsent:,}."


def _stress_runs(stress: Stress) -> str:
    counts, settings = stress.findings.census, len(stress.settings)
    return f"({counts.leaking:,} leaking), from {len(counts.templates):,} templates in {settings:,} settings"


def _stress_replay(results: ResultsTable) -> str:
    conditions = "; ".join(f"{erase.label}, {agent}" for erase, agent in results.conditions)
    return f"world. Conditions (erase, agent): {conditions}"


def _replay(results: ResultsTable) -> str:
    agent, counts = results.experiment.agent, results.counts
    kinds = {
        "world": "world" if results.others else f"world, with the {agent} agent",
        "recorded": "recorded, with no agent" + ", in the first condition only" * bool(results.others),
    }
    used = "; ".join(
        kinds[kind] + (f" ({count:,} runs)" if count < counts.runs else "")
        for kind, count in sorted(counts.replay.items())
    )
    if not results.others:
        return f"{used}. Erase: {_erase_label(results)}."
    return f"{used}. Conditions (erase, agent): {'; '.join(map(condition_label, results.by_condition))}."


def _estimators(comparison: Comparison) -> Iterator[str]:
    noisy = isinstance(comparison.experiment.estimator, Noisy)
    mark = f" {TRUTH_MARK}, which reads the labels" if noisy else ""
    for name, scoring in comparison.scoring.items():
        auc = scoring.auc
        spread = f" ± {auc.deviation:.3f}" if auc.deviation else ""
        quality = "" if auc.mean is None else f" Step-level AUC against the labels: {auc.mean:.3f}{spread}."
        yield f"{name}{mark}.{quality}"


def _limits(experiment: Experiment) -> str:
    return f"τ = {experiment.limits.tau:g}, θ = {experiment.limits.theta:g}"


def _parameters(experiment: Experiment) -> str:
    return f"{_limits(experiment)}. Seed: {experiment.seed}. Repeats: {experiment.repeats}."


def _shared_settings(results: ResultsTable) -> dict[str, str]:
    return {
        "Strategies": ", ".join(row.strategy for row in results.rows),
        "Limits": _limits(results.experiment),
        "Repeats": str(results.experiment.repeats),
        "Seed": str(results.experiment.seed),
    }


def legend(comparison: Comparison, *, compact: bool = False) -> Iterator[str]:
    """Say how to read a comparison's table, full or compact, and what it cannot show."""
    results, counts = comparison.results, comparison.census
    clusters = f"{len(counts.templates):,} {'random groups of ' * counts.templates.grouped}templates"
    if not compact:
        yield "Each cell is a mean, ± its deviation where repeats differ."
    if len(counts.templates) < 2:
        yield "An interval needs at least two templates."
    else:
        where = "Beside a mean" if compact else "Below it"
        yield f"{where}, unless it has no width: a 95% bootstrap interval over {clusters}."
    yield from mark_notes(results)
    if spent := [f"{row.strategy} {mean:.1f}" for row in results.rows if (mean := row["replays"].mean)]:
        yield f"Replays spent on a leaking run{_in_main_condition(results)}: {', '.join(spent)}."
    if not compact:
        yield from _search_claims(results)
    for row in results.rows:
        if (answered := row["sc"].n) < counts.runs:
            yield f"{row.strategy} has an answer for only {answered:,} of the {counts.runs:,} runs."
    yield from _leak_rates(comparison)
    yield from shortfalls(comparison)
    if counts.replay["recorded"] and not compact:
        yield RECORDED_NOTE
    if not compact and (absent := [metric.name for metric in METRICS if not results.n(metric.name)]):
        yield f"No meaning for these runs, so not shown: {', '.join(absent)}."


def _search_claims(results: ResultsTable) -> Iterator[str]:
    """Say what each search proved on the leaking runs, and against which replay."""
    replay = results.counts.replay
    for strategy, statuses in results.counts.statuses.items():
        row, against = results.row(strategy), "recorded replay"
        if replay["world"] and row.knows_truth:
            against = "the scenario's own sandbox" + f", or else {against}" * bool(replay["recorded"])
        elif replay["world"]:
            against += ", not the sandbox that judges it"
        yield (
            f"{strategy}{_in_main_condition(results)}, against {against}: "
            f"{statuses[Status.BEST]:,} proven best, {statuses[Status.BUDGET]:,} best within budget, "
            f"{statuses[Status.UNREPAIRABLE]:,} unrepairable."
        )


def _in_main_condition(results: ResultsTable) -> str:
    return f" ({condition_label(results)})" if results.others else ""


def stress_legend(results: ResultsTable) -> Iterator[str]:
    """Say how to read a stress test's table."""
    yield "Each cell is a mean, ± its deviation where repeats differ. Each run counts once in each condition."
    yield "Below it, unless it has no width: a 95% bootstrap interval over templates."
    yield from mark_notes(results)


def for_runs_without_domain(warning: str, counts: RunCounts) -> Iterator[str]:
    """Give the warning if any run has no internal domain, and say how many unless all have none."""
    if without := counts.without_internal:
        share = f" This holds for {without:,} of the {counts.runs:,} runs." if without < counts.runs else ""
        yield warning + share


def model_use(comparison: Comparison) -> Iterator[str]:
    """Say how many requests and tokens were spent, if a model was used."""
    if comparison.usage:
        yield f"Model use: {comparison.usage}."


def report_warnings(comparison: Comparison) -> Iterator[str]:
    """The cautions at the top of a comparison's report."""
    yield from shortfalls(comparison)
    if (counts := comparison.census).without_internal:
        yield no_domain_note(counts.without_internal, counts.runs, "run")


def _leak_rates(comparison: Comparison) -> Iterator[str]:
    if not (settings := comparison.experiment.settings).is_live:
        return
    yield (
        f"Samples of each distinct set: {settings.samples}. With nothing erased, as in the none row, the "
        "agent works the task from the start. Searches ran against the scripted adaptive agent."
    )
    if any(samples.of_leaking for samples in comparison.samples.values()):
        yield "Leak rate over the samples of the leaking runs, with its 95% Wilson interval:"
    at_least = "" if settings.judge else "at least "
    for name, samples in comparison.samples.items():
        if (rate := samples.leak_rate).n:
            interval = f"{rate.low:.2f}–{rate.high:.2f}"
            counts = f"{samples.leaked:,} of {rate.n:,}"
            counts += f", {samples.judged_leaks:,} by the judge alone" if settings.judge else ""
            yield f"  {name}: {at_least}{rate.mean:.2f} ({interval}), {counts}"


def shortfalls(comparison: Comparison) -> Iterator[str]:
    """Say what the means leave out, or rest on only in part, where a model or a live agent had a part."""
    if (settings := comparison.experiment.settings).judge:
        yield f"The model {settings.judge.model} judged prose. Its findings count as leaks, and may be wrong."
    elif settings.is_live:
        yield (
            "Prose was not judged, so the agent's leak rate is a lower bound, and stopped, contained and "
            "repaired are upper bounds. See --judge llm."
        )
    for name, scoring in comparison.scoring.items():
        if (failures := scoring.failures).failed:
            yield (
                f"{name}: no scores in {failures.failed:,} of {failures.asked:,} cases (runs × repeats). The "
                f"AUC and the means that need scores leave those out. The first was {failures.first}."
            )
        if scoring.shortened:
            yield (
                f"{name}: observations were shortened to fit the context in {scoring.shortened:,} of the "
                f"{comparison.census.runs:,} runs."
            )
    for name, samples in comparison.samples.items():
        if (failures := samples.failures).failed:
            yield (
                f"{name}: {failures.failed:,} of {failures.asked:,} samples failed. Its re-executed means "
                f"leave those out. The first was {failures.first}."
            )
        if samples.cut_off:
            yield (
                f"{name}: {samples.cut_off:,} of {failures.asked:,} samples ended before the agent had "
                "finished, and were judged as they stood."
            )
