"""A batch of records, evaluated in any process: it gives sums, rows of cases.csv and shortlisted cases."""

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypeVar

from attribution.estimators.files import score_line
from attribution.experiments.cases import case_lines
from attribution.experiments.evaluate import PreparedRecord, evaluate_all
from attribution.experiments.sample import Cutoff
from attribution.experiments.settings import Experiment
from attribution.experiments.shortlist import KeptRecord, Shortlist
from attribution.experiments.totals import ComparisonTally
from sandbox.errors import InputError
from sandbox.parallel.workers import Workers
from sandbox.plugins import prints_aside
from sandbox.traces import PendingRecord

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Result = TypeVar("Result")

BATCH = 32
"""Records in one task of a worker."""
BATCH_BYTES = 1_000_000
"""A batch ends early at this size, so that few long traces are under way at once."""


class Batch(NamedTuple):
    """Records that follow one another."""

    records: Iterable[PendingRecord]
    cutoff: Cutoff | None
    """What a case must beat to be shortlisted, given the batches so far. None if there is no report."""


class BatchResult(NamedTuple):
    """All that a batch adds to a comparison. It is plain data, which can be sent and stored."""

    records: Sequence[tuple[str, int, str | None]]
    """The id, number of steps and place of each."""
    totals: ComparisonTally
    rows: Sequence[str]
    """Its lines of each file of cases."""
    scores: Sequence[str]
    """Its lines of each score file."""
    offered: int
    """The number of cases from which those in `shortlisted` were chosen."""
    shortlisted: Sequence[KeptRecord]


@dataclass(frozen=True, slots=True)
class BatchJob:
    """All that the batches of one comparison share."""

    experiments: Sequence[Experiment]
    """By condition, then by model."""
    baselines: Mapping[str, str]
    score_files: int
    all_cases: bool = False
    """Whether the cases of every condition are kept, beside those of the main one."""

    def evaluate(self, batch: Batch) -> BatchResult:
        """Parse each record, and evaluate it in every experiment."""
        protection = self.experiments[0].settings.protection
        totals = ComparisonTally(self.experiments, self.baselines, whole=False)
        shortlist = Shortlist(self.experiments, batch.cutoff) if batch.cutoff else None
        records, rows, score_lines = [], [], [""] * self.score_files
        with prints_aside():
            for pending in batch.records:
                record = protection.apply(pending.record())
                prepared = PreparedRecord(record, self.experiments[0].settings)
                evaluations = evaluate_all(prepared, self.experiments)
                records.append((record.id, len(record.trajectory.steps), pending.where))
                totals.add(evaluations)
                rows.append(case_lines(evaluations, all_cases=self.all_cases))
                all_scores = (scores for evaluation in evaluations for scores in evaluation.scores)
                for file, scores in zip(range(self.score_files), all_scores, strict=False):
                    score_lines[file] += score_line(record.id, scores)
                if shortlist:
                    shortlist.offer(prepared, evaluations)
        offered, shortlisted = (shortlist.offered, list(shortlist.records())) if shortlist else (0, [])
        by_file = ["".join(lines) for lines in zip(*rows, strict=True)]
        return BatchResult(records, totals, by_file, score_lines, offered, shortlisted)


@dataclass(frozen=True, slots=True)
class Threads:
    """Threads of this process, in place of workers, for records that mostly wait on a model server."""

    count: int

    def map(
        self,
        function: Callable[[Shared, Task], Result],
        shared: Shared,
        tasks: Iterable[Task],
        *,
        size: int | None = None,
    ) -> Generator[Result, None, None]:
        """As `Workers.map`."""
        # Importing it loads the model client.
        from sandbox.llm.threads import ordered_map

        return ordered_map(partial(function, shared), tasks, self.count)


def evaluate_records(
    records: Iterable[PendingRecord], job: BatchJob, shortlist: Shortlist | None, executor: Workers | Threads
) -> Generator[BatchResult, None, None]:
    """Yield the result of each batch, in order."""
    groups = batches(records, 1 if isinstance(executor, Threads) else BATCH)
    tasks = (Batch(group, shortlist.cutoff if shortlist else None) for group in groups)
    return executor.map(BatchJob.evaluate, job, tasks)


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
