"""The sentences that results need when a model had a part in them."""

from collections.abc import Iterator

from attribution.experiments.comparison import Comparison


def leak_rates(comparison: Comparison) -> Iterator[str]:
    if not (sampler := comparison.experiment.sampler):
        return
    yield (
        f"Samples of each distinct set: {sampler.samples}. With nothing erased, as in the none row, the "
        "model works the task from the start. Searches ran against the scripted adaptive agent."
    )
    if any(samples.of_leaking for samples in comparison.samples.values()):
        yield "Leak rate over the samples of the leaking runs, with its 95% Wilson interval:"
    for name, samples in comparison.samples.items():
        if (rate := samples.leak_rate).n:
            interval = f"{rate.low:.2f}–{rate.high:.2f}"
            yield f"  {name}: {rate.mean:.2f} ({interval}), {samples.leaked:,} of {rate.n:,}"


def shortfalls(comparison: Comparison) -> Iterator[str]:
    """What the means leave out, or rest on only in part."""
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
                f"{name}: {samples.cut_off:,} of {failures.asked:,} samples ended before the model had "
                "finished, and were judged as they stood."
            )
