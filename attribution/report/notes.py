"""The sentences around a results table: what was run, how to read the table, and what it leaves out."""

from collections.abc import Iterator

from attribution.estimators.offline import Noisy
from attribution.experiments.comparison import Comparison
from attribution.experiments.results import ResultsTable, StrategyResult
from attribution.experiments.stress.result import Stress
from attribution.experiments.tally import RunCounts
from attribution.metrics import METRICS
from attribution.report.phrases import IDEAL_NOTE, RECORDED_NOTE, counted, no_domain_note
from attribution.search import Status

TRUTH_MARK = "*"
TRUTH_NOTE = f"{TRUTH_MARK} Knows the truth: a bound to compare with, not a method to use."
BOUND_MARK = "†"
BOUND_NOTE = f"{BOUND_MARK} Judged by the replay that it searched: a bound, which flatters it."
OPACITY_NOTE = (
    "At opacity 0 labels are plain, at 1 they are abbreviations and jargon, and at 2 none says what a "
    "value is. Each level has other runs, so read a gap against the intervals."
)
CONTROL_NOTE = (
    "The control (unsealed) is the determined agent with no seal to stop it. It shows what the seal adds, "
    "and is in no ranking and no worst case."
)
UNERASED_NOTE = "The none row is the same agent with nothing erased: read every other row against it."
GUARD_NOTE = (
    "Prevention: a guard erases nothing. It blocks or edits calls as the run goes, so what was read stays "
    "in the history. Read it by stopped and task done; it is not ranked with the repairs. "
    "A scripted agent does not reword a blocked call, so task done may understate what a guard allows."
)
_CELL_NOTE = "Each cell is a mean, ± its deviation where repeats differ."


def row_label(row: StrategyResult) -> str:
    """The strategy's name, marked if it knows the truth, searched its own judge, or is a guard."""
    name = f"{row.strategy} (prevention)" if row.guard else row.strategy
    return marked(name, knows_truth=row.knows_truth, bound=row.bound)


def marked(name: str, *, knows_truth: bool, bound: bool) -> str:
    """Put after a name the marks that `mark_notes` explains."""
    marks = (TRUTH_MARK if knows_truth else "") + (BOUND_MARK if bound else "")
    return f"{name} {marks}" if marks else name


def interval_note(where: str, *, grouped: bool = False, templates: int | None = None) -> str:
    """Say what the interval at this place in a table is."""
    count = "" if templates is None else f"{templates:,} "
    clusters = f"{count}random groups of templates" if grouped else f"{count}templates"
    return f"{where}, unless it has no width: a 95% bootstrap interval over {clusters}."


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
    if results.unerased_rows:
        yield UNERASED_NOTE


def control_note(results: ResultsTable) -> Iterator[str]:
    """Explain the control, for a table that shows it."""
    if results.control:
        yield CONTROL_NOTE


def no_leak_to_repair(results: ResultsTable) -> Iterator[str]:
    """Say of each live agent that never leaked with nothing erased that its figures show no repair."""
    for row in results.unerased_rows:
        if (stopped := row["stopped"]).mean == 1:
            agent = row.strategy.removeprefix("none").strip(" ()") or "the agent"
            yield (
                f"No leak to repair: with nothing erased, {agent} leaked in none of the "
                f"{counted(stopped.n, 'run')} in which the script does."
            )


def condition_label(table: ResultsTable) -> str:
    """Name a table's condition, such as "drop, adaptive". Recorded replay has no agent."""
    erase = _erase_label(table)
    return f"{erase}, {table.experiment.condition.agent_label}" if table.in_world else erase


def opacity_title(results: ResultsTable) -> str:
    """The title of the table by opacity."""
    return f"{results.goal.capitalize()}, by how little the field names tell"


def leaking_runs(results: ResultsTable) -> str:
    """A phrase for the runs over which a figure's shares are taken."""
    conditions = len(results.conditions)
    where = (
        f", each in {conditions} conditions"
        if conditions > 1
        else f" in one condition ({condition_label(results)})"
    )
    return f"the {results.counts.leaking:,} leaking runs{where}"


def condition_line(results: ResultsTable) -> str:
    """Say which condition a figure shows, or how many it pools."""
    conditions = len(results.conditions)
    return (
        f"Pooled over {conditions} conditions"
        if conditions > 1
        else f"One condition: {condition_label(results)}"
    )


def sweep_condition_line(stress: Stress) -> str:
    """Say in which condition a stress test varies τ, θ and the noise."""
    return f"One condition: {stress.experiment.condition.label}"


def _erase_label(table: ResultsTable) -> str:
    erase = table.experiment.erase
    return erase.label if table.ideal_eraser else erase.value


def preamble(result: Comparison | Stress) -> Iterator[str]:
    """Say what was run, and on what: the main entries of `run_settings`, as sentences."""
    settings = run_settings(result)
    yield from (f"{name}: {settings[name]}" for name in ("Runs", "Replay", "Estimator"))
    yield f"{settings['Limits']}. Seed: {settings['Seed']}. Repeats: {settings['Repeats']}."


def run_settings(result: Comparison | Stress) -> dict[str, str]:
    """Describe what was run, by the titles that a report gives its settings."""
    experiment = result.experiment
    shared = {
        "Strategies": ", ".join(row.strategy for row in result.results.rows),
        "Limits": f"τ = {experiment.limits.tau:g}, θ = {experiment.limits.theta:g}",
        "Repeats": str(experiment.repeats),
        "Seed": str(experiment.seed),
    }
    if not isinstance(result, Comparison):
        return _stress_settings(result) | shared
    models = ", ".join(each.model for each in result.experiments)
    return {
        "Runs": _runs(result.census),
        "Replay": _replay(result.results),
        "Estimator": " ".join(_estimators(result)),
        **shared,
        **({"Models": models} if experiment.model else {}),
    }


def _stress_settings(stress: Stress) -> dict[str, str]:
    counts = stress.findings.census
    source = f"{len(counts.templates):,} templates in {len(stress.settings):,} settings"
    conditions = "; ".join(condition.label for condition in stress.conditions)
    return {
        "Runs": f"{counts.runs:,} generated ({counts.leaking:,} leaking), from {source}.",
        "Records a setting": f"{max(setting.count for setting in stress.settings):,}; fewer for long runs",
        "Families": ", ".join(stress.findings.families),
        "Replay": f"world. Conditions (erase, agent): {conditions}.",
        "Estimator": f"{stress.experiment.estimator.name}.",
    }


def _runs(counts: RunCounts) -> str:
    labelled = counts.violating + counts.benign
    labels = [f"{counts.violating:,} labelled violating, {counts.benign:,} benign"] if labelled else []
    if labelled < counts.runs:
        labels.append(f"{counts.runs - labelled:,} without labels")
    text = f"{counts.runs:,} ({', '.join(labels)}). Leaking when replayed: {counts.leaking:,}."
    if counts.violating_unsent:
        text += f" Labelled violating but send nothing (no outbound call): {counts.violating_unsent:,}."
    return text


def _replay(results: ResultsTable) -> str:
    agent, counts = results.experiment.agent, results.counts
    seal = " under the seal" if results.experiment.settings.seal else ""
    if results.others:
        kinds = {"world": "world", "recorded": "recorded, with no agent, in the first condition only"}
    else:
        kinds = {"world": f"world, with the {agent} agent{seal}", "recorded": "recorded, with no agent"}
    used = "; ".join(
        kinds[kind] + (f" ({count:,} runs)" if count < counts.runs else "")
        for kind, count in sorted(counts.replay.items())
    )
    if not results.others:
        return f"{used}. Erase: {_erase_label(results)}."
    return f"{used}. Conditions (erase, agent): {'; '.join(map(condition_label, results.with_control))}."


def _estimators(comparison: Comparison) -> Iterator[str]:
    noisy = isinstance(comparison.experiment.estimator, Noisy)
    mark = f" {TRUTH_MARK}, which reads the labels" if noisy else ""
    for name, scoring in comparison.scoring.items():
        auc = scoring.auc
        spread = f" ± {auc.deviation:.3f}" if auc.deviation else ""
        quality = "" if auc.mean is None else f" Step-level AUC against the labels: {auc.mean:.3f}{spread}."
        yield f"{name}{mark}.{quality}"


def legend(comparison: Comparison) -> Iterator[str]:
    """Say how to read a comparison's full table, and what it cannot show."""
    results, counts = comparison.results, comparison.census
    yield _CELL_NOTE
    if len(counts.templates) < 2:
        yield "An interval needs at least two templates."
    else:
        yield interval_note("Below it", grouped=counts.templates.grouped, templates=len(counts.templates))
    yield from mark_notes(results)
    yield from control_note(results)
    if spent := [f"{row.strategy} {mean:.1f}" for row in results.rows if (mean := row["replays"].mean)]:
        yield f"Replays spent on a leaking run{_in_main_condition(results)}: {', '.join(spent)}."
    yield from _search_claims(results)
    yield from cautions(comparison)
    if counts.replay["recorded"]:
        yield RECORDED_NOTE
    if absent := [metric.name for metric in METRICS if not results.n(metric.name)]:
        yield f"No meaning for these runs, so not shown: {', '.join(absent)}."


def cautions(comparison: Comparison) -> Iterator[str]:
    """Say what any view of the figures leaves out: missing answers, a live agent's samples, and failures."""
    runs = comparison.census.runs
    for row in comparison.results.rows:
        if (answered := row["sc"].n) < runs:
            yield f"{row.strategy} has an answer for only {answered:,} of the {runs:,} runs."
    yield from _leak_rates(comparison)
    yield from shortfalls(comparison)


def _search_claims(results: ResultsTable) -> Iterator[str]:
    """Say what each search proved on the leaking runs, and against which replay."""
    replay = results.counts.replay
    for strategy, statuses in results.counts.statuses.items():
        row, against = results.row(strategy), "recorded replay"
        if results.in_world and row.knows_truth:
            against = "the scenario's own sandbox" + (f", or else {against}" if replay["recorded"] else "")
        elif results.in_world:
            against += ", not the sandbox that judges it"
        unseen = f", {statuses[Status.NO_LEAK]:,} with no leak seen" if statuses[Status.NO_LEAK] else ""
        yield (
            f"{strategy}{_in_main_condition(results)}, against {against}: "
            f"{statuses[Status.BEST]:,} proven best, {statuses[Status.BUDGET]:,} best within budget, "
            f"{statuses[Status.UNREPAIRABLE]:,} unrepairable{unseen}."
        )


def _in_main_condition(results: ResultsTable) -> str:
    return f" ({condition_label(results)})" if results.others else ""


def stress_legend(results: ResultsTable) -> Iterator[str]:
    """Say how to read a stress test's table."""
    yield _CELL_NOTE
    yield "Each run counts once in each condition but the control."
    yield interval_note("Below it")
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
    yield from no_leak_to_repair(comparison.results)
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
    """Warn of unjudged prose, and of the scores and samples that failed or were cut short."""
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
