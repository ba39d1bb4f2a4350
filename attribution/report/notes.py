"""The sentences that a table of results needs around it."""

from collections.abc import Iterator

from attribution.experiments.comparison import Comparison
from attribution.metrics import METRICS
from attribution.strategies import knows_truth

TRUTH_MARK = "*"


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
    yield f"Estimator: {experiment.estimator.name}."
    yield f"τ = {limits.tau:g}, θ = {limits.theta:g}. Seed: {experiment.seed}. Repeats: {experiment.repeats}."


def legend(comparison: Comparison) -> Iterator[str]:
    """How to read the table, and what it cannot show."""
    templates = len(comparison.census.templates)
    yield "Each cell is a mean, ± its deviation where repeats differ."
    yield (
        f"Below it, unless it has no width: a 95% bootstrap interval over {templates:,} templates."
        if templates > 1
        else "An interval needs at least two templates."
    )
    if any(map(knows_truth, comparison.experiment.strategies.values())):
        yield f"{TRUTH_MARK} Knows the truth: a bound to compare with, not a method to use."
    for strategy, estimates in comparison.estimates.items():
        if (answered := estimates["sc"].n) < comparison.census.runs:
            yield f"{strategy} has an answer for only {answered:,} of the {comparison.census.runs:,} runs."
    if comparison.census.replay["recorded"]:
        yield "Recorded replay sees no paraphrase, nor what a model would have done instead."
    rows = comparison.estimates.values()
    if absent := [metric.name for metric in METRICS if not any(row[metric.name].n for row in rows)]:
        yield f"No meaning for these runs, so not shown: {', '.join(absent)}."
