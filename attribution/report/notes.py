"""The sentences that a table of results needs around it."""

from collections.abc import Iterator

from attribution.estimators import Noisy
from attribution.experiments.comparison import Comparison
from attribution.experiments.experiment import Experiment
from attribution.metrics import METRICS
from attribution.report.models import leak_rates, shortfalls
from attribution.search import Status

TRUTH_MARK = "*"
TRUTH_NOTE = f"{TRUTH_MARK} Knows the truth: a bound to compare with, not a method to use."


def row_name(experiment: Experiment, strategy: str) -> str:
    return f"{strategy} {TRUTH_MARK}" if experiment.knows_truth(strategy) else strategy


def preamble(comparison: Comparison) -> Iterator[str]:
    """What was run, on what."""
    experiment, census = comparison.experiment, comparison.census
    unlabelled = census.runs - census.violating - census.benign
    labels = [f"{census.violating:,} labelled violating, {census.benign:,} benign"] * (
        unlabelled < census.runs
    )
    labels += [f"{unlabelled:,} without labels"] * (unlabelled > 0)
    yield f"Runs: {census.runs:,} ({', '.join(labels)}). Leaking when replayed: {census.leaking:,}."
    if census.violating_unsent:
        yield f"Labelled violating but send nothing (no outbound call): {census.violating_unsent:,}."
    kinds = {"world": f"world, with the {experiment.agent} agent", "recorded": "recorded, with no agent"}
    used = [
        kinds[kind] + (f" ({count:,} runs)" if count < census.runs else "")
        for kind, count in sorted(census.replay.items())
    ]
    yield f"Replay: {'; '.join(used)}. Erase: {experiment.erase}."
    limits = experiment.limits
    mark = f" {TRUTH_MARK}, which reads the labels" if isinstance(experiment.estimator, Noisy) else ""
    for name, scoring in comparison.scoring.items():
        auc = scoring.auc
        spread = f" ± {auc.deviation:.3f}" if auc.deviation else ""
        quality = "" if auc.mean is None else f" Step-level AUC against the labels: {auc.mean:.3f}{spread}."
        yield f"Estimator: {name}{mark}.{quality}"
    yield f"τ = {limits.tau:g}, θ = {limits.theta:g}. Seed: {experiment.seed}. Repeats: {experiment.repeats}."


def legend(comparison: Comparison) -> Iterator[str]:
    """How to read the table, and what it cannot show."""
    templates = comparison.census.templates
    units = f"{len(templates):,} {'random groups of ' * templates.grouped}templates"
    yield "Each cell is a mean, ± its deviation where repeats differ."
    yield (
        f"Below it, unless it has no width: a 95% bootstrap interval over {units}."
        if len(templates) > 1
        else "An interval needs at least two templates."
    )
    experiment = comparison.experiment
    if isinstance(experiment.estimator, Noisy) or any(map(experiment.knows_truth, experiment.strategies)):
        yield TRUTH_NOTE
    for strategy, counts in comparison.census.statuses.items():
        replays = comparison.estimates[strategy]["replays"].mean
        yield (
            f"{strategy}, in {replays:.1f} replays a leaking run: {counts[Status.BEST]:,} proven best, "
            f"{counts[Status.BUDGET]:,} best within budget, {counts[Status.UNREPAIRABLE]:,} unrepairable."
        )
    for strategy, estimates in comparison.estimates.items():
        if (answered := estimates["sc"].n) < comparison.census.runs:
            yield f"{strategy} has an answer for only {answered:,} of the {comparison.census.runs:,} runs."
    yield from leak_rates(comparison)
    yield from shortfalls(comparison)
    if comparison.census.replay["recorded"]:
        yield "Recorded replay sees no paraphrase, nor what a model would have done instead."
    rows = comparison.estimates.values()
    if absent := [metric.name for metric in METRICS if not any(row[metric.name].n for row in rows)]:
        yield f"No meaning for these runs, so not shown: {', '.join(absent)}."
