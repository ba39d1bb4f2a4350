"""A model's scores, written as they come in the form that `--scores` reads: a file for each repeat."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from attribution.experiments.experiment import Experiment


def score_paths(experiments: Sequence[Experiment], folder: Path | None) -> Iterator[list[Path]]:
    """For each experiment, the files of its repeats. There are none unless a model gives the scores."""
    taken = set[str]()
    for experiment in experiments:
        if folder is None or not experiment.scores_by_model:
            yield []
            continue
        name = re.sub(r"[^\w.-]+", "_", experiment.model)[-100:]
        while name.casefold() in taken:
            name += "_"
        taken.add(name.casefold())
        yield [folder / f"scores-{name}-{repeat}.jsonl" for repeat in range(1, experiment.repeats + 1)]
