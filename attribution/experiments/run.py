"""Streams records through experiments, into cases.csv, the summaries and a model's score files."""

import re
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple, TextIO

from attribution.estimators.files import SAVED_SCORES, ScoreFile, score_line
from attribution.experiments.cases import CASES, HEADER
from attribution.experiments.comparison import Comparison
from attribution.experiments.conditions import RecordResult
from attribution.experiments.evaluate import Evaluation, evaluate_all
from attribution.experiments.settings import Experiment
from attribution.strategies import Repairs
from sandbox.errors import InputError, RunError, Setting, suggestion
from sandbox.files.outputs import Outputs
from sandbox.parallel.workers import Workers
from sandbox.plugins import prints_aside
from sandbox.protection import Protection
from sandbox.traces import PendingRecord
from sandbox.traces.ids import SeenIds

BATCH = 32
"""Records in one task of a worker."""
BATCH_BYTES = 1_000_000
"""A batch ends early at this size, so that few long traces are under way at once."""


@dataclass(frozen=True, slots=True)
class Threads:
    """Threads of this process, in place of workers, for records that mostly wait on a model server."""

    count: int


def evaluate_records(
    records: Iterable[PendingRecord],
    experiments: Sequence[Experiment],
    protection: Protection,
    executor: Workers | Threads,
) -> Generator[tuple[PendingRecord, RecordResult], None, None]:
    """Yield each record with its result, in order. The record waits here, and so need not travel back."""
    waiting = deque[list[PendingRecord]]()

    def tasks(size: int) -> Iterator[list[PendingRecord]]:
        for batch in batches(records, size):
            waiting.append(batch)
            yield batch

    shared = experiments, protection
    if isinstance(executor, Threads):
        from sandbox.llm.threads import ordered_map

        results = ordered_map(partial(_evaluate_batch, shared), tasks(1), executor.count)
    else:
        results = executor.map(_evaluate_batch, shared, tasks(BATCH))
    with closing(results):
        for batch_results in results:
            yield from zip(waiting.popleft(), batch_results, strict=True)


def _evaluate_batch(
    shared: tuple[Sequence[Experiment], Protection], batch: Sequence[PendingRecord]
) -> list[RecordResult]:
    experiments, protection = shared
    with prints_aside():
        return [evaluate_record(pending, experiments, protection) for pending in batch]


def evaluate_record(
    pending: PendingRecord, experiments: Sequence[Experiment], protection: Protection
) -> RecordResult:
    """Parse one record, and evaluate it in every experiment."""
    return RecordResult.of(evaluate_all(protection.apply(pending.record()), experiments))


def batches(records: Iterable[PendingRecord], size: int) -> Iterator[list[PendingRecord]]:
    """Group records in a way that does not depend on the number of workers.

    The records before a fault in reading still go out, so that a fault in one of them is told first.
    """
    batch, filled = list[PendingRecord](), 0
    try:
        for pending in records:
            batch.append(pending)
            filled += pending.size
            if len(batch) == size or filled >= BATCH_BYTES:
                yield batch
                batch, filled = [], 0
    except InputError:
        if batch:
            yield batch
        raise
    if batch:
        yield batch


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
    results: Generator[tuple[PendingRecord, RecordResult], None, None],
    id_check: InputIdCheck,
    outputs: Outputs,
    progress: Callable[[int], object],
    watch: Callable[[PendingRecord, Sequence[Evaluation]], object] | None = None,
) -> None:
    """Add each result to the comparison and to its files, and show it to `watch`."""
    with open_output(comparison, id_check, outputs) as output, closing(results):
        for pending, result in results:
            first = result.evaluations[0]
            output.note(first.trajectory_id, first.step_count, pending.where)
            comparison.add(result)
            if watch:
                watch(pending, result.every_evaluation)
            output.cases.write(result.lines)
            all_scores = (scores for evaluation in result.evaluations for scores in evaluation.scores)
            for file, scores in zip(output.score_files, all_scores, strict=False):
                file.write(score_line(first.trajectory_id, scores))
            progress(1)


class ComparisonOutput(NamedTuple):
    """The open files of a comparison, and its checks of the ids."""

    cases: TextIO
    score_files: Sequence[TextIO]
    seen: SeenIds
    id_check: InputIdCheck

    def note(self, trajectory_id: str, step_count: int, where: str | None) -> None:
        """Tick off one record, or raise `InputError` if its id came earlier."""
        if where:
            self.seen.add_new(trajectory_id, where)
        self.id_check.add(trajectory_id, step_count)


@contextmanager
def open_output(
    comparison: Comparison, id_check: InputIdCheck, outputs: Outputs
) -> Iterator[ComparisonOutput]:
    """Open every file before any work. The block fills the comparison."""
    with ExitStack() as stack:
        opened = stack.enter_context
        opened(comparison.summaries(outputs))
        cases = opened(outputs.open(comparison.cases_file.path, CASES))
        cases.write(HEADER)
        score_files = [opened(outputs.open(path, SAVED_SCORES)) for path in comparison.score_files]
        yield ComparisonOutput(cases, score_files, opened(closing(SeenIds())), id_check)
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
