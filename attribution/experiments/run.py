"""Adds the results of a comparison's batches to its totals, its shortlist and its files."""

import re
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import chain
from pathlib import Path

from attribution.estimators.files import SAVED_SCORES, ScoreFile
from attribution.experiments.batch import BatchResult
from attribution.experiments.comparison import Comparison
from attribution.experiments.settings import Experiment
from attribution.experiments.shortlist import Shortlist
from attribution.strategies import Repairs
from sandbox.errors import InputError, RunError, Setting, suggestion
from sandbox.files.outputs import Outputs
from sandbox.traces.ids import SeenIds


class InputIdCheck:
    """Checks that score and repair files speak of the same trajectories as the records do."""

    def __init__(self, scores: Sequence[ScoreFile], repairs: Sequence[Repairs]) -> None:
        self._scores, self._repairs = scores, repairs
        self._unmet = {key: stored.where for file in scores for key, stored in file.entries.items()}
        self._unmet |= {key: lines[0].where for file in repairs for key, lines in file.lines.items()}
        self._padded: list[list[str]] = [[] for _ in scores]
        self._runs = 0

    def add(self, trajectory_id: str, step_count: int) -> None:
        """Tick off one record."""
        self._runs += 1
        self._unmet.pop(trajectory_id, None)
        for file, padded in zip(self._scores, self._padded, strict=True):
            if (stored := file.entries.get(trajectory_id)) and stored.surplus_zeros(step_count):
                padded.append(trajectory_id)

    def refuse_unknown_ids(self) -> None:
        """Raise if a file names an id that no record had. Call it once the records have ended."""
        if self._unmet:
            unknown, where = next(iter(self._unmet.items()))
            named = chain(*(file.entries for file in self._scores), *(file.lines for file in self._repairs))
            met = (key for key in named if key not in self._unmet)
            advice = suggestion(unknown, met) or " Is this the file for these trajectories?"
            raise InputError(f'{where}: no trajectory has the id "{unknown}".{advice}')

    def warnings(self) -> Iterator[str]:
        """Yield a warning for each file that had surplus scores, or lacked some ids."""
        for scores, padded in zip(self._scores, self._padded, strict=True):
            if padded:
                more = f" and {len(padded) - 3} more" if len(padded) > 3 else ""
                yield f"{scores.path}: dropped surplus trailing zeros for {', '.join(padded[:3])}{more}."
        for repairs in self._repairs:
            if missing := self._runs - len(repairs.lines):
                yield (
                    f"{repairs.path}: no line for {missing} of the {self._runs} trajectories, "
                    "so nothing is erased from those."
                )


def score_paths(experiments: Sequence[Experiment], folder: Path | None) -> list[Path]:
    """Name a score file for each experiment and repeat, in that order, if models give the scores."""
    if folder is None or not experiments[0].scores_by_model:
        return []
    paths, taken = list[Path](), set[str]()
    for experiment in experiments:
        name = re.sub(r"[^\w.-]+", "_", experiment.model)[-100:]
        while name.casefold() in taken:
            name += "_"
        taken.add(name.casefold())
        paths += (folder / f"scores-{name}-{repeat}.jsonl" for repeat in range(1, experiment.repeats + 1))
    return paths


def fill_comparison(
    comparison: Comparison,
    results: Generator[BatchResult, None, None],
    shortlist: Shortlist | None,
    id_check: InputIdCheck,
    outputs: Outputs,
    progress: Callable[[int], object],
) -> None:
    """Add each batch's result, in order. Every file is opened before the first is asked for."""
    with ExitStack() as stack:
        opened = stack.enter_context
        if not comparison.cases_file.is_temporary:
            opened(comparison.summaries(outputs))
        case_files = [opened(each.open(outputs)) for each in comparison.case_files]
        score_files = [opened(outputs.open(path, SAVED_SCORES)) for path in comparison.score_files]
        seen = opened(closing(SeenIds()))
        for result in opened(closing(results)):
            for trajectory_id, step_count, where in result.records:
                if where:
                    seen.add_new(trajectory_id, where)
                id_check.add(trajectory_id, step_count)
            comparison.totals.merge(result.totals)
            # A part of a folder of shards may hold no record.
            for file, lines in zip(case_files, result.rows, strict=False):
                file.write(lines)
            for file, lines in zip(score_files, result.scores, strict=True):
                file.write(lines)
            if shortlist:
                shortlist.merge(result.offered, result.shortlisted)
            progress(len(result.records))
        if not comparison.census.runs:
            raise InputError("There are no records to compare. Was an iterator already used up?")
        id_check.refuse_unknown_ids()
        if failure := total_failure(comparison):
            raise failure


def total_failure(comparison: Comparison) -> RunError | None:
    """Give an error if a model or an agent has failed on every record so far."""
    stages = {
        "No trajectory could be scored": [scoring.failures for scoring in comparison.scoring.values()],
        "No sample could be re-executed": [samples.failures for samples in comparison.samples.values()],
    }
    for fault, counts in stages.items():
        first = next((count.first for count in counts if count.failed), "")
        if first and all(count.failed == count.asked for count in counts):
            # The cause is worded once, with its flag, for the score files that store it.
            cause = Setting(first.replace("--context ", "context="), first)
            advice = "Try another model, or other settings" if comparison.usage else "Mend the agent"
            return RunError.naming("{}. The first was {}. {}.", fault, cause, advice)
    return None
